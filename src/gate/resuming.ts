import { type Refusal, type Result, refuse } from '../core/result.js';
import type { Proposal } from '../proposals/proposal.js';
import { proposalView } from './approvals/views.js';
import { guarded } from './boundary.js';
import type { Conversation } from './conversation-api.js';
import type { ConversationHandle } from './handle.js';
import { closeProposal, latestOf, loadProposal } from './settle.js';
import type { Reservation } from './state/history.js';
import { RETRY } from './state/ledger.js';
import { hasAsked } from './state/proposal-row.js';

/** What the framework adapters need of a conversation to resume a run. It is not part of the public API. */
export interface Resuming {
  /** The latest proposal of a call that had to wait for a person. There is none for any other call. */
  findWaited(callId: string): Promise<Result<{ readonly proposal?: Proposal }>>;
  /** Takes the right to go on after these pauses. Of all the runs that resume from one of them, only one gets it. */
  continueFrom(pauses: readonly string[]): Promise<Result>;
  /** Cancels a request that no run will ever wait for. */
  withdraw(id: string, why: Refusal): Promise<Result>;
  /** Takes back what was counted for a call that then did not start. */
  release(reservation: Reservation): Promise<Result>;
}

export const RESUMING: unique symbol = Symbol('resuming');

export const resumingOf = (chat: Conversation): Resuming => (chat as unknown as { [RESUMING]: Resuming })[RESUMING];

const CONTINUED = refuse(
  'already_applied',
  'Another run has already gone on from this approval, and may have made this call, so nothing ran. Make no more calls now. Tell the user, who can ask again for anything that is missing.',
);

export function resuming(handle: ConversationHandle): Resuming {
  const { gate, scope } = handle;
  return {
    findWaited: (callId) =>
      guarded(gate, async () => {
        const id = (await gate.callIds.get(handle, callId))?.data.proposal;
        const first = id === undefined ? undefined : await loadProposal(gate, scope, id);
        const latest = first?.ok ? await latestOf(gate, first.proposal) : undefined;
        if (!latest?.ok) return { ok: true } as const;
        const { data } = latest.proposal;
        const hasWaited = data.terms.amends !== undefined || hasAsked(data);
        return { ok: true, ...(hasWaited && { proposal: proposalView(gate, latest.proposal, 'model') }) } as const;
      }),
    continueFrom: (pauses) =>
      guarded<Result>(gate, async () => {
        // The right is a call id, since that too can be used only once.
        const ids = [...new Set(pauses)].map((pause) => `\0continued ${pause}`);
        const request = { asked: null, shown: null, shownByPattern: () => null, after: undefined, bound: undefined };
        const put = ids.map((id) => gate.callIds.rowFor(handle, id, request, {}));
        if (await gate.ledger.commit(scope, { put })) return { ok: true };
        const used = await Promise.all(ids.map((id) => gate.callIds.get(handle, id)));
        return used.some(Boolean) ? CONTINUED : RETRY;
      }),
    withdraw: (id, why) => guarded(gate, () => closeProposal(gate, { scope, id }, 'cancelled', why)),
    release: (reservation) =>
      guarded(gate, () => gate.history.release(scope, reservation).then(() => ({ ok: true }) as const)),
  };
}
