/**
 * Guards the tools of a LangChain agent.
 * @module
 */

export { type AdvanceOptions, advance, type GuardedAgent, type ThreadConfig } from './adapters/langchain/advance.js';
export {
  type GuardMiddlewareOptions,
  guardMiddleware,
  type ProposalInterrupt,
  waitingProposals,
} from './adapters/langchain/middleware.js';
export type { Advanced, AdvanceInput } from './adapters/shared/advance.js';
export { type Answered, type ConsumeAnswersOptions, consumeAnswers } from './adapters/shared/consume-answers.js';
export type { GuardOptions } from './adapters/shared/options.js';
export { proposalIdOf } from './adapters/shared/proposal-id.js';
