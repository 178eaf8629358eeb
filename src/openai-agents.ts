export { type Guard, type GuardedTool, guardTools } from './adapters/openai-agents/guard.js';
export { workspaceEditor } from './adapters/openai-agents/patch-tool.js';
export type { GuardOptions } from './adapters/shared/options.js';
