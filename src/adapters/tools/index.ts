export type { GatedCall } from '../shared/call.js';
export { type FetchToolOptions, fetchTool } from './fetch.js';
export { fileTools } from './files.js';
export { type Guidance, loadGuidance } from './guidance.js';
export { type ConnectModelOptions, connectModel, type ModelConnection } from './model/connect.js';
export type { Conversed, ConverseOptions, ModelTool } from './model/converse.js';
export type { ModelRefusal } from './model/protocol.js';
export type { ReadyTool, ReadyTools } from './ready-tool.js';
export { type FetchResult, type FetchRunner, runFetch } from './run-fetch.js';
