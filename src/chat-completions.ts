/**
 * Runs a model on an OpenAI-compatible server, with no framework.
 * @module
 */

export { type ConnectModelOptions, connectModel, type ModelConnection } from './adapters/chat-completions/connect.js';
export type { Conversed, ConverseOptions, ModelTool } from './adapters/chat-completions/converse.js';
export type { ModelRefusal } from './adapters/chat-completions/protocol.js';
