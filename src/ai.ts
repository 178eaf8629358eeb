export { type Guard, type GuardedTools, guardTools, type ResumeMessage } from './adapters/ai/guard.js';
export { ToolRefusal } from './adapters/ai/guard-tool.js';
export type { Message } from './adapters/ai/history.js';
export type { GuardOptions } from './adapters/shared/options.js';
