import { type Refusal, type RefusalCode, refuse } from '../../core/result.js';
import type { Conversation, RunOptions, RunResult } from '../../gate/conversation-api.js';
import { resumingOf } from '../../gate/resuming.js';
import type { Proposal } from '../../proposals/proposal.js';
import type { GatedCall } from './call.js';
import { type StoredCall, WITHOUT_ASKING } from './call-id.js';

/*
 * A framework's "approved" flag carries no digest and no name, and often comes back from a browser. So it only wakes
 * the run. What counts as an approval is the answer that is recorded at the gate, and nothing else.
 */

/** The refusal for a call that cannot pause, or that was resumed before it was answered. */
export const UNAPPROVED = refuse(
  'needs_approval',
  'This needs an approval, and none is recorded with the gate, so nothing ran. Tell the user.',
);

const CHANGES_UNAPPROVED = refuse(
  'needs_approval',
  'The command ran in the sandbox. Its changes need an approval, and none is recorded with the gate, so they were not applied. Tell the user.',
);

const ASKS_NOW = refuse(
  'needs_approval',
  'Since this call was made, it has come to need an approval, so nothing ran. Make the same call again to ask for one.',
);

const STILL_OPEN: readonly RefusalCode[] = ['pending', 'store_failed', 'roles_unavailable', 'over_budget'];

/**
 * Whether a call's proposal is still open: an approver has lost their role, say, or the store failed, or the turn is over.
 * The gate's own `needs_approval` ends a proposal, so that code alone does not tell.
 */
export const isStillOpen = (outcome: RunResult | Refusal): boolean =>
  outcome === UNAPPROVED || outcome === CHANGES_UNAPPROVED || (!outcome.ok && STILL_OPEN.includes(outcome.code));

/** For a step that has no way to refuse: without its result, the run must stay as it is and be tried again. */
export function orThrow<Fields extends { readonly ok: true }>(result: Fields | Refusal): Fields {
  if (result.ok) return result;
  throw Object.assign(new Error(result.message), { code: result.code });
}

/** Whether a tool's own predicate requires approval. A throw, or any result but `false`, means that it does. */
export async function toolRequiresApproval(predicate: () => unknown): Promise<boolean> {
  try {
    return (await predicate()) !== false;
  } catch {
    return true;
  }
}

/** The approval state of a call. If it neither waits nor is refused, the framework may run it. */
export interface ApprovalState {
  /** Its latest proposal, whatever the status. */
  readonly proposal?: Proposal;
  /** The proposal, if a person has yet to answer it. */
  readonly waiting?: Proposal;
  /** Why it will never run, for the model. */
  readonly refusal?: string | undefined;
}

/** The approval state of a stored call. If the tool itself requires approval, the policy's `allow` is not enough. */
export function approvalStateOf({ proposal }: StoredCall, asks: boolean): ApprovalState {
  if (proposal === undefined) return {};
  const { status, approvals, message } = proposal;
  if (status === 'pending' || (asks && status === 'approved' && approvals.length === 0))
    return { proposal, waiting: proposal };
  return ['rejected', 'expired', 'cancelled'].includes(status) ? { proposal, refusal: message } : { proposal };
}

/**
 * The approval state of a call whose run is about to go on. A confined command that was approved beforehand is run here,
 * while the framework can still stay paused for its changes.
 */
export async function approvalStateOnResume(
  call: GatedCall,
  stored: StoredCall,
  asks: boolean,
): Promise<ApprovalState> {
  const state = approvalStateOf(stored, asks);
  const { callId, proposal } = stored;
  if (!call.confined || proposal === undefined) return state;
  // For changes that were turned down, a repeat runs nothing, and its refusal includes what the command printed.
  const isDue = proposal.kind === 'changes' ? state.refusal !== undefined : proposal.status === 'approved';
  if (!isDue) return state;
  const outcome = await call.run({ ...WITHOUT_ASKING, callId });
  if ('proposal' in outcome) return { proposal: outcome.proposal, waiting: outcome.proposal };
  return outcome.ok || state.refusal === undefined ? { proposal } : { proposal, refusal: outcome.message };
}

/**
 * Runs a call at a point where the framework can no longer pause.
 * @param allowedIn - Its conversation, if it would have paused had the call asked a moment ago. A repeat of the call then
 * will, so this one must leave neither a request nor an amount behind.
 */
export async function runNow<Value>(
  call: GatedCall<Value>,
  options: RunOptions,
  allowedIn?: Conversation,
): Promise<RunResult<Value>> {
  const outcome = await call.run(options);
  if (!outcome.ok && allowedIn && options.reservation) await resumingOf(allowedIn).release(options.reservation);
  if (outcome.ok || outcome.code !== 'pending') return outcome;
  if (outcome.proposal.kind === 'changes') return CHANGES_UNAPPROVED;
  if (allowedIn === undefined) return UNAPPROVED;
  await resumingOf(allowedIn).withdraw(outcome.proposal.id, ASKS_NOW);
  return ASKS_NOW;
}
