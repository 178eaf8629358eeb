import { type Refusal, type RefusalCode, type Result, refuse } from '../../core/result.js';
import { shorten } from '../../proposals/describe.js';
import type { Terms } from '../../proposals/proposal.js';
import type { Peeked, ProposeOptions } from '../conversation-api.js';
import type { EventEntry } from '../events.js';
import { forStorage } from '../runtime.js';
import { type CallData, fingerprint, getCall, type HeldCall, isRepeat, newCall, type Request } from '../state/calls.js';
import { withCheckpoint } from '../state/checkpoints.js';
import { type Held, RETRY, type Retry, revise } from '../state/ledger.js';
import { CANCELLED, checkIntact, eventOf, getProposal, type HeldProposal } from '../state/proposals.js';
import { type Court, decidingRules } from './assess.js';
import { concealFor, type Draft, draftOf, proposalOf, type Turned } from './draft.js';
import type { Intake } from './intake.js';
import { load } from './settle.js';

/** How to propose. */
export interface ProposeStep extends Omit<ProposeOptions, 'files'> {
  /** Store what the policy allows as already claimed, since the caller runs it at once. */
  readonly claim?: boolean;
  /** Counts a call that is no repeat against its budgets, or refuses it. */
  readonly admit?: () => Refusal | undefined;
  /** Gives the rows that must change together with the proposal's own, or the reason not to make it. */
  readonly along?: (() => readonly Held<unknown>[] | Refusal) | undefined;
}

/** A stored proposal. It comes with its draft where this call made it. */
export interface Proposed {
  readonly held: HeldProposal;
  readonly draft?: Draft;
}

/** Refusals that say nothing about the request itself, so that a repeat of the call deserves another try. */
export const PASSING: readonly RefusalCode[] = ['cancelled', 'unsaved', 'io_failed', 'store_failed'];

/** The event that a new proposal calls for. */
export function proposedEvent({ runtime, seat }: Court, held: HeldProposal, { verdict, reasons }: Draft): EventEntry {
  return eventOf(runtime, held, 'proposed', { verdict, mode: seat.mode, rules: decidingRules(reasons, verdict) });
}

async function repeat(court: Court, call: HeldCall, request: Request): Promise<Result<Proposed>> {
  const { proposal, refusal } = call.data;
  if (!isRepeat(court.runtime, call, request))
    return refuse(
      'call_id_reused',
      'This call id was already used for another action, so nothing ran. Make a new call.',
    );
  if (refusal) return refusal;
  const loaded = await load(court.runtime, call.scope, proposal ?? '');
  return loaded.ok
    ? loaded
    : refuse(
        'already_applied',
        'This call was dealt with long ago, and its outcome is no longer kept. It does not run again.',
      );
}

/** The proposal that a used call id holds for a request, or else whether the request would ask. Writes nothing. */
export async function peek(
  court: Court,
  intake: Intake,
  callId: string,
  ask: boolean | undefined,
): Promise<Result<Omit<Peeked, 'proposal'> & { readonly held: HeldProposal | undefined }>> {
  const { asked, action, bound } = intake;
  const call = await getCall(court.runtime, court.seat, callId);
  if (!call) {
    const draft = await draftOf(court, action, { bound, ask });
    return { ok: true, used: false, asks: draft.ok && draft.verdict === 'ask', held: undefined };
  }
  const found = await repeat(court, call, { asked, shown: concealFor(court, asked).shown, after: undefined, bound });
  return { ok: true, used: true, asks: false, held: found.ok ? found.held : undefined };
}

/** Takes up the consent that a proposal follows. One consent leads to one proposal. */
async function follow(
  { runtime, seat }: Court,
  id: string,
): Promise<Result<{ held: HeldProposal; after: Terms['after'] }>> {
  const held = await getProposal(runtime, seat.scope, id);
  const action = held?.data.terms.action;
  const usable =
    held?.status === 'applied' &&
    held.owner === seat.id &&
    held.data.followedBy === undefined &&
    runtime.clock.now() < held.data.terms.expiresAt;
  if (!usable || action?.kind !== 'consent') {
    return refuse(
      'needs_approval',
      'This must follow a consent that was given in this conversation, and is neither used nor expired. Ask for it again.',
    );
  }
  return (
    checkIntact(held) ?? {
      ok: true,
      held,
      after: { id, digest: held.data.digest, stage: action.stage, files: action.files ?? [] },
    }
  );
}

/** Judges a request and stores it as a proposal, or gives what was stored for its call id before. */
export async function propose(court: Court, intake: Intake, step: ProposeStep): Promise<Result<Proposed> | Retry> {
  const { runtime, seat } = court;
  const { callId, ask, reason, signal } = step;
  const { bound } = intake;
  const call = callId === undefined ? undefined : await getCall(runtime, seat, callId);
  const request = (): Request => ({
    asked: intake.asked,
    shown: concealFor(court, intake.asked).shown,
    after: step.after,
    bound,
  });
  if (call) return repeat(court, call, request());
  const unaffordable = step.admit?.();
  if (unaffordable) return unaffordable;
  const callRow = (outcome: Pick<CallData, 'proposal' | 'refusal'>): HeldCall[] =>
    callId === undefined
      ? []
      : [newCall(runtime, seat, callId, Object.assign(fingerprint(runtime, request()), outcome))];
  const turnAway = async ({ code, message, event }: Turned): Promise<Refusal | Retry> => {
    const put = PASSING.includes(code)
      ? []
      : callRow({ refusal: refuse(code, shorten(forStorage(runtime, message), 4000)) });
    const recorded =
      (put.length === 0 && !event) || (await runtime.ledger.commit(seat.scope, { put, events: event && [event] }));
    return recorded ? refuse(code, message) : RETRY;
  };

  const along = step.along?.() ?? [];
  if ('ok' in along) return turnAway(along);
  const consent = step.after === undefined ? undefined : await follow(court, step.after);
  if (consent && !consent.ok) return turnAway(consent);
  const draft = await draftOf(court, intake.action, { after: consent?.after, bound, ask, reason, signal });
  if (!draft.ok) return turnAway(draft);
  if (signal?.aborted) return CANCELLED;

  const status = draft.verdict === 'ask' ? 'pending' : step.claim ? 'running' : 'approved';
  const made = proposalOf(court, draft, status, { repeatable: callId !== undefined });
  const held = status === 'running' ? withCheckpoint(runtime, made, draft.planned) : made;
  const used = consent ? [revise(consent.held, { data: { ...consent.held.data, followedBy: held.id } })] : [];
  const put = [held, ...callRow({ proposal: held.id }), ...used, ...along];
  // The verdict holds only for the modes that it was reached in.
  const expect = seat.lineage.filter(({ id }) => !along.some((row) => row.id === id));
  return (await runtime.ledger.commit(seat.scope, { put, expect, events: [proposedEvent(court, held, draft)] }))
    ? { ok: true, held, draft }
    : RETRY;
}
