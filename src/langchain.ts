export {
  type GuardMiddlewareOptions,
  guardMiddleware,
  type ProposalInterrupt,
  waitingProposals,
} from './adapters/langchain/middleware.js';
export type { GuardOptions } from './adapters/shared/options.js';
