export type { GatedCall } from '../shared/call.js';
export { type FetchToolOptions, fetchTool } from './fetch.js';
export { fileTools } from './files.js';
export { type Guidance, loadGuidance } from './guidance.js';
export type { ReadyTool, ReadyTools } from './ready-tool.js';
export { type FetchResult, type FetchRunner, runFetch } from './run-fetch.js';
