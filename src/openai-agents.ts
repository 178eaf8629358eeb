/**
 * Guards the tools of the OpenAI Agents SDK.
 * @module
 */

export type { AdvanceOptions, SdkResult } from './adapters/openai-agents/advance.js';
export { type Guard, type GuardedTool, guardTools } from './adapters/openai-agents/guard.js';
export { mcpTools } from './adapters/openai-agents/mcp.js';
export { workspaceEditor } from './adapters/openai-agents/patch-tool.js';
export type { Advanced, AdvanceInput, HistoryStore } from './adapters/shared/advance.js';
export { type Answered, type ConsumeAnswersOptions, consumeAnswers } from './adapters/shared/consume-answers.js';
export type { GuardOptions } from './adapters/shared/options.js';
export { proposalIdOf } from './adapters/shared/proposal-id.js';
