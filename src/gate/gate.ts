import { CountersignError } from '../core/errors.js';
import { aBoolean, anything, aString, checkOptions } from '../core/options.js';
import type { Refusal } from '../core/result.js';
import { revoke } from './approvals/always-allow.js';
import { answer, mayAnswer, resolve } from './approvals/answer.js';
import { ask } from './approvals/ask.js';
import { BAD_PAGE, isPageSize, list } from './approvals/list.js';
import { revert } from './approvals/revert.js';
import { proposalView, revealedReviewOf, reviewOf } from './approvals/views.js';
import { guarded } from './boundary.js';
import type { AnyHandler } from './call.js';
import { createContext } from './context.js';
import { openConversation } from './conversation.js';
import type { GateEvent } from './events.js';
import type { ApplyOptions, Gate, InScope, ProposalResult } from './gate-api.js';
import { ConversationHandle } from './handle.js';
import { checkGateOptions, type GateOptions } from './options.js';
import { runCall } from './pipeline.js';
import { type LoadedProposal, loadProposal } from './settle.js';
import type { Retry } from './state/ledger.js';
import type { StoredProposal } from './state/proposal-row.js';
import { type TracedCall, traced } from './telemetry.js';
import { upkeepNow } from './upkeep/schedule.js';

/**
 * Creates a gate.
 * @throws `invalid_option` for options that are not valid, and `root_mismatch` where policy and workspace disagree.
 * @example
 * const gate = createGate({ policy, workspace: nodeWorkspace(root), approver: terminalApprover() });
 * await gate.conversation({ mode: 'work' }).run({ kind: 'shell', command: 'npm test' }, runCommand);
 */
export function createGate<Modes extends string = string>(options: GateOptions<Modes>): Gate<Modes> {
  checkGateOptions(options);
  const parts = createContext(options);

  /** Runs a step on a proposal as it stands now. */
  const withProposal = <T extends { readonly ok: boolean }>(
    id: string,
    { scope = '' }: InScope,
    step: (proposal: StoredProposal) => Promise<T | Retry> | T,
  ): Promise<T | Refusal> =>
    guarded<T | Refusal>(parts, async () => {
      const loaded = await loadProposal(parts, scope, id);
      return loaded.ok ? step(loaded.proposal) : loaded;
    });

  /** Runs a step that gives a stored proposal, and gives the public view of that proposal. */
  const givingProposal = (step: () => Promise<LoadedProposal>): ProposalResult =>
    guarded(parts, async () => {
      const loaded = await step();
      return loaded.ok ? { ok: true, proposal: proposalView(parts, loaded.proposal) } : loaded;
    });

  /** Like `givingProposal`, for a person's answer, which gets a span. */
  const answering = (name: TracedCall['name'], scope: string, step: () => Promise<LoadedProposal>): ProposalResult =>
    traced(options.telemetry, { name, scope }, () => givingProposal(step));

  const gate: Gate = {
    conversation: (given) => openConversation(new ConversationHandle(parts, given)),

    list: (query = {}) => guarded(parts, () => list(parts, query)),
    get: (id, { scope = '' } = {}) => givingProposal(() => loadProposal(parts, scope, id)),
    review: (id, given = {}) =>
      withProposal(id, given, async (proposal) =>
        given.reveal ? revealedReviewOf(parts, proposal, given.by) : reviewOf(parts, proposal),
      ),
    mayAnswer: (id, given = {} as never) => withProposal(id, given, (proposal) => mayAnswer(parts, proposal, given.by)),
    subscribe: (listener, { scope = '' } = {}) => parts.ledger.feed.listen(scope, undefined, listener).stop,
    consume: async (name, handler, given) =>
      (await import('./consume/consume.js')).consume(parts, name, handler, given),
    deliveries: (query = {}) =>
      guarded(parts, async () => (await import('./consume/operator.js')).listDeliveries(parts.ledger, query)),
    skipDelivery: (delivery = {} as never) =>
      guarded(parts, async () => (await import('./consume/operator.js')).skipDelivery(parts.ledger, delivery)),

    ask: (id, { scope = '', approver = options.approver } = {}) =>
      givingProposal(async () => {
        const fix = 'Pass one here or to createGate.';
        if (!approver) throw new CountersignError('invalid_option', 'approver', 'there is nobody to ask', fix);
        const loaded = await loadProposal(parts, scope, id);
        return loaded.ok ? ask(parts, loaded.proposal, approver) : loaded;
      }),
    // A caller in plain JavaScript may leave the answer out, and then gets a refusal that names the missing field.
    approve: (id, { scope = '', by, digest, always } = {} as never) =>
      answering('approve', scope, () => answer(parts, scope, id, { decision: 'approve', by, digest, always })),
    reject: (id, { scope = '', by, reason } = {} as never) =>
      answering('reject', scope, () => answer(parts, scope, id, { decision: 'reject', by, reason })),
    amend: (id, { scope = '', by, digest, action } = {} as never) =>
      answering('amend', scope, () => answer(parts, scope, id, { decision: 'amend', by, digest, action })),
    resolve: (id, { scope = '', by, outcome } = {} as never) =>
      answering('resolve', scope, () => resolve(parts, scope, id, { by, outcome })),

    apply: ((proposalId: string, second?: AnyHandler | ApplyOptions, third?: ApplyOptions) => {
      const [handler, given = {}] = typeof second === 'function' ? [second, third] : [undefined, second ?? third];
      const { scope = '', signal, context } = given;
      return runCall({ gate: parts, scope, options: {}, handler, context, signal, proposalId });
    }) as Gate['apply'],
    revert: (id, given = {}) =>
      traced(options.telemetry, { name: 'revert', scope: given.scope ?? '' }, () =>
        withProposal(id, given, (proposal) => revert(parts, proposal, given.by)),
      ),

    replay: (candidate, given = {}) =>
      guarded(parts, async () => {
        const { replay } = await import('./replay/replay.js');
        return replay(parts.ledger, candidate, given, parts.ledger.clock.now());
      }),

    erase: (given = {} as never) => guarded(parts, async () => (await import('./erase.js')).erase(parts, given)),

    upkeep: () => guarded(parts, () => upkeepNow(parts).then(() => ({ ok: true }) as const)),

    grants: ({ scope = '' } = {}) => guarded(parts, async () => ({ ok: true, grants: await parts.grants.list(scope) })),
    revoke: (id, { scope = '', by } = {}) => guarded(parts, () => revoke(parts, scope, id, by)),
    audit: (query = {}) =>
      guarded(parts, async () => {
        checkOptions('audit', query, { scope: aString, after: anything, newestFirst: aBoolean, limit: anything });
        const { scope = '', after, newestFirst, limit = 100 } = query;
        if (!isPageSize(limit)) return BAD_PAGE;
        const records = await parts.ledger.records(scope, { after, newestFirst, limit });
        return { ok: true, events: records as unknown as GateEvent[] } as const;
      }),
  };
  return Object.freeze(gate);
}
