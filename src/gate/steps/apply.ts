import { type Refusal, type Result, refuse } from '../../core/result.js';
import type { PlannedFile } from '../../proposals/files/plan.js';
import type { ModeAction, ProposedAction } from '../../proposals/proposal.js';
import type { Runtime } from '../runtime.js';
import { withCheckpoint } from '../state/checkpoints.js';
import { conversationEvent, getConversation, seatOf } from '../state/conversations.js';
import { saveConsent } from '../state/grants.js';
import { RETRY, type Retry, revise } from '../state/ledger.js';
import { CANCELLED, checkIntact, EXPIRED, exactOf, type HeldProposal, move, whyClosed } from '../state/proposals.js';
import { assess, Court, inDoubt } from './assess.js';
import { checkBound, checkEdit } from './check-files.js';
import { concealFor, denial, effectsDigest } from './draft.js';
import { type Claim, checkWork, execute, type Outcome, type Work } from './execute.js';
import { PASSING } from './propose.js';
import { isQuorate } from './quorum.js';
import { statusNow } from './settle.js';

export const PENDING = refuse(
  'pending',
  "This is waiting for a person's approval, and has not run. Do not send it again.",
);
const CHANGED = refuse(
  'effects_changed',
  'What this would do has changed since it was proposed, so nothing ran. Propose it again.',
);

/** The policy as it binds a stored proposal's conversation now. */
export async function courtOf(
  runtime: Runtime,
  held: HeldProposal,
  context?: unknown,
): Promise<Result<{ court: Court }> | Retry> {
  const { terms } = held.data;
  const caller = {
    requester: terms.requester,
    context: context ?? runtime.unstored.contexts.get(terms.contextOf ?? '')?.value ?? held.data.context,
  };
  const seated = await seatOf(runtime, await getConversation(runtime, held.scope, terms.conversation), caller);
  return seated === RETRY || !seated.ok ? seated : { ok: true, court: new Court(runtime, seated.seat) };
}

/** Judges a stored action afresh, and checks it against the disk as it is now. */
async function recheck(
  court: Court,
  held: HeldProposal,
  signal: AbortSignal | undefined,
): Promise<Result<Omit<Claim, 'held'>>> {
  const { runtime } = court;
  const { terms, approvals, actionKey } = held.data;
  const exact = exactOf(runtime, held);
  if (!exact.ok) return exact;
  const { action } = exact;
  const assessed = await assess(court, action, signal, { answered: approvals.length > 0, bound: terms.bound });
  if (!assessed.ok) return assessed;
  const { effects, verdict, approvers } = assessed.judgement;
  if (verdict === 'deny') return refuse('denied', denial(court, assessed).message);
  const cwdOf = (it: ProposedAction): unknown => 'cwd' in it && it.cwd;
  if (cwdOf(assessed.action) !== cwdOf(action) || effectsDigest(effects, exact.salt) !== terms.exactEffects)
    return CHANGED;

  // The stored status counts for nothing here: only approvals do. What was demanded then is still demanded now.
  const asks =
    verdict === 'ask' ||
    terms.reasons.some((reason) => reason.verdict === 'ask') ||
    (await inDoubt(runtime, held.scope, actionKey)) !== undefined;
  if (asks && !isQuorate(approvals, [...terms.approvers, ...approvers], terms.requester)) {
    return refuse(
      'needs_approval',
      'This now needs an approval that it does not have, so nothing ran. Propose it again.',
    );
  }

  const unbound = await checkBound(court, action, effects, terms, signal);
  if (unbound) return unbound;
  let planned: readonly PlannedFile[] = [];
  if (action.kind === 'edit') {
    const plan = await checkEdit(court, action, effects, { phase: 'write', consent: terms.after?.stage, signal });
    if (!plan.ok) return plan;
    planned = plan.files;
    const shown = terms.files;
    const same =
      planned.length === shown.length &&
      planned.every((file, i) => (['path', 'base', 'result'] as const).every((key) => file[key] === shown[i]?.[key]));
    if (!same) return CHANGED;
  }
  return { ok: true, action, effects, planned, echoes: terms.secret ? concealFor(court, action).echoes : undefined };
}

/** Claims and applies a mode switch in one write. It was asked from one mode, and holds for no other. */
async function switchMode(
  { runtime, engine, seat }: Court,
  held: HeldProposal,
  { mode }: ModeAction,
): Promise<Outcome | Retry> {
  if (seat.mode !== held.data.terms.mode || !engine.modes.has(mode)) {
    return refused(runtime, held, refuse('stale', `The mode is now ${seat.mode}, so this request no longer holds.`));
  }
  const [own] = seat.lineage;
  const next = revise(own, { data: { ...own.data, mode } });
  const events = [conversationEvent(runtime, next, 'mode_changed', held.data.approvals.at(-1)?.by)];
  return (await move(runtime, held, 'applied', { put: [next], events, data: { value: mode } }))
    ? { ok: true, value: mode }
    : RETRY;
}

/** Ends a proposal that a recheck turned down, unless the cause may pass. */
async function refused(runtime: Runtime, held: HeldProposal, refusal: Refusal): Promise<Refusal | Retry> {
  if (PASSING.includes(refusal.code)) return refusal;
  // If another process claimed it meanwhile, the recheck may have seen that process's work, and this write fails.
  return (await move(runtime, held, refusal.code === 'expired' ? 'expired' : 'refused', { refusal })) ? refusal : RETRY;
}

/** Rechecks an approved proposal, claims it, and only then acts. `RETRY` means that nothing ran. */
export async function apply(
  runtime: Runtime,
  held: HeldProposal,
  work: Work,
  context?: unknown,
): Promise<Outcome | Retry> {
  if (held.status !== 'approved') return held.status === 'pending' ? PENDING : whyClosed(held);
  const { terms } = held.data;
  const damaged = checkIntact(held);
  if (damaged) return damaged;
  checkWork(runtime, terms.kind, work);
  const seated = await courtOf(runtime, held, context);
  if (seated === RETRY || !seated.ok) return seated;
  const { court } = seated;
  // Another gate on the same store may well have the right root, so the proposal stays as it is.
  if (court.engine.paths.root !== terms.root)
    return refuse('effects_changed', 'This was proposed for another project, so nothing ran.');
  // Predicates would judge it as another call than it is, and might let through what they would have denied.
  if (terms.contextOf !== undefined && court.seat.context === undefined) {
    return refuse('invalid', "The conversation's context could not be stored, so nothing ran. Pass it to gate.apply.");
  }
  const checked = await recheck(court, held, work.signal);
  if (!checked.ok) return refused(runtime, held, checked);
  if (work.signal?.aborted) return CANCELLED;
  if (statusNow(runtime, held) === 'expired') return refused(runtime, held, EXPIRED);
  if (checked.action.kind === 'mode') return switchMode(court, held, checked.action);
  // Saved with the claim, so that an approval which is withdrawn leaves nothing behind.
  const saved = checked.action.kind === 'consent' ? await saveConsent(court, held) : undefined;
  const claimed = await move(runtime, withCheckpoint(runtime, held, checked.planned), 'running', {
    expect: court.seat.lineage,
    put: saved && [saved.row],
    events: saved && [saved.event],
  });
  return claimed ? execute(court, { ...checked, held: claimed }, work) : RETRY;
}
