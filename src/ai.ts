/**
 * Guards the tools of the Vercel AI SDK.
 * @module
 */

export type { AdvanceOptions, RunSettings, SdkResult } from './adapters/ai/advance.js';
export { type Guard, type GuardedTools, type GuardSettings, guardTools } from './adapters/ai/guard.js';
export { ToolRefusal } from './adapters/ai/guard-tool.js';
export type { Message } from './adapters/ai/history.js';
export type { ResumeMessage } from './adapters/ai/pauses.js';
export type { Streamed, StreamOptions, StreamResult } from './adapters/ai/stream.js';
export type { ChatMessage, ProposalDescriptor } from './adapters/ai/ui-parts.js';
export type { Advanced, AdvanceInput, HistoryStore } from './adapters/shared/advance.js';
export { type Answered, type ConsumeAnswersOptions, consumeAnswers } from './adapters/shared/consume-answers.js';
export type { GuardOptions } from './adapters/shared/options.js';
export { proposalIdOf } from './adapters/shared/proposal-id.js';
