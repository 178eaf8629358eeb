import { digestOf } from '../../core/digest.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import type { PlannedFile } from '../../proposals/files/plan.js';
import type { ProposedAction, Terms } from '../../proposals/proposal.js';
import { checkApprovals } from '../approvals/roles.js';
import type { CallContext, Checked, Cleared } from '../call.js';
import { conversationOf } from '../context.js';
import type { ConversationState } from '../conversation-state.js';
import { checkBound } from '../kinds/file-checks.js';
import { kindOf } from '../kinds/index.js';
import { checkConfinement } from '../sandbox/confinement.js';
import { closeProposal } from '../settle.js';
import { RETRY, type Retry, stops } from '../state/ledger.js';
import {
  CANCELLED,
  CHANGED,
  checkIntact,
  EXPIRED,
  hasAsked,
  hasExpired,
  type StoredProposal,
  standingOffers,
  TRANSIENT,
} from '../state/proposal-row.js';
import { assess } from './assess.js';
import { remotesOf } from './briefing.js';
import { concealAction, denial } from './explain.js';
import { doubtAbout } from './judge.js';
import { hasSameEffects } from './same-effects.js';

const OTHER_PROJECT = refuse('effects_changed', 'This was proposed for another project, so nothing ran.');
const NO_CONTEXT = refuse(
  'invalid',
  "The conversation's context could not be stored, so nothing ran. Pass it to gate.apply.",
);

const folderOf = (action: ProposedAction): unknown => 'cwd' in action && action.cwd;

const areSameFiles = (planned: readonly PlannedFile[], shown: Terms['files']): boolean =>
  planned.length === shown.length &&
  planned.every((file, at) => (['path', 'base', 'result'] as const).every((key) => file[key] === shown[at]?.[key]));

/** Judges a stored action afresh, and checks it against the disk as it is now. */
async function checkAgain(
  { gate, signal, options: { reservation } }: CallContext,
  conversation: ConversationState,
  proposal: StoredProposal,
): Promise<Result<Checked> | Retry> {
  const { terms, approvals, actionKey, granted } = proposal.data;
  const redactor = gate.redactors.storage;
  const exact = gate.proposals.unstored.actionOf(proposal);
  if (!exact.ok) return exact;
  const { action } = exact;
  const answered = approvals.length > 0;
  const assessed = await assess(gate, conversation, action, { signal, answered, bound: terms.bound, reservation });
  if (!assessed.ok) return assessed;
  const { judgement } = assessed;
  if (judgement.verdict === 'deny') return refuse('denied', denial(gate, assessed).message);
  const echoes = terms.secret ? concealAction(redactor, conversation.engine, action).echoes : undefined;
  const checked = { ok: true, conversation, action, judgement, planned: [], echoes } as const;
  // Held changes cannot change, since their own digest binds them.
  const isSame = action.kind === 'changes' || hasSameEffects(gate.secrets.storageByPattern, checked, terms, exact.salt);
  if (!isSame || folderOf(assessed.action) !== folderOf(action)) return CHANGED;
  // The card named a branch and a host, which the command's text does not fix.
  const remotes = terms.briefing?.remotes;
  if (remotes && digestOf(remotes) !== digestOf((await remotesOf(gate, judgement.effects)) ?? [])) return CHANGED;

  // The stored status counts for nothing here: only approvals do. What was demanded then is still demanded now, unless
  // a grant could answer it, and has.
  const askedThen = hasAsked(proposal.data) && !(granted && standingOffers(proposal.data).length > 0);
  const asks =
    judgement.verdict === 'ask' ||
    askedThen ||
    (await doubtAbout(gate, checked, { actionKey, holdsSecret: terms.secret !== undefined })) !== undefined;
  const lacking = asks && (await checkApprovals(gate, proposal, checked, signal));
  if (lacking) return lacking;

  const outdated = await checkBound(gate, checked, terms, signal);
  if (outdated) return outdated;
  const plan = await kindOf(action.kind).check?.(gate, checked, {
    phase: 'write',
    consent: terms.after?.stage,
    signal,
  });
  if (plan === undefined) return checked;
  if (!plan.ok) return plan;
  return action.kind === 'changes' || areSameFiles(plan.files, terms.files)
    ? { ...checked, planned: plan.files }
    : CHANGED;
}

/** Ends an approved proposal that may not run, unless the cause may pass. */
export async function refuseApproved(
  { gate, handle }: CallContext,
  proposal: StoredProposal,
  refusal: Refusal,
): Promise<Refusal | Retry> {
  // An aborted `run` withdraws its proposal, while an aborted `gate.apply` leaves the approval standing.
  if (refusal.code === 'cancelled' && handle) await closeProposal(gate, proposal, 'cancelled', CANCELLED);
  if (TRANSIENT.includes(refusal.code)) return refusal;
  // If another process has claimed it meanwhile, the recheck may have seen that process's work. This write then fails.
  const status = refusal.code === 'expired' ? 'expired' : 'refused';
  return (await gate.proposals.move(proposal, status, { refusal })) ? refusal : RETRY;
}

/** Checks that an approved proposal is intact, is still approved enough, and still does what was shown. */
export async function recheck(call: CallContext, proposal: StoredProposal): Promise<Cleared | Refusal | Retry> {
  const { gate } = call;
  const { terms } = proposal.data;
  const damaged = checkIntact(proposal);
  if (damaged) return damaged;
  kindOf(terms.kind).checkCanRun(gate, terms.kind, call.handler);
  const unconfinable = checkConfinement(call, terms);
  if (unconfinable) return unconfinable;
  const loaded = await conversationOf(gate, proposal, call.context);
  if (stops(loaded))
    return loaded !== RETRY && loaded.code === 'cancelled' ? refuseApproved(call, proposal, loaded) : loaded;
  const { conversation } = loaded;
  // Another gate on the same store may well have the right root, so the proposal stays as it is.
  if (conversation.engine.paths.root !== terms.root) return OTHER_PROJECT;
  // Without its context, predicates would judge another call than this one, and might allow what they would deny.
  if (terms.contextOf !== undefined && conversation.context === undefined) return NO_CONTEXT;
  const checked = await checkAgain(call, conversation, proposal);
  if (checked === RETRY) return RETRY;
  if (!checked.ok) return refuseApproved(call, proposal, checked);
  if (call.signal?.aborted) return refuseApproved(call, proposal, CANCELLED);
  if (hasExpired(proposal, gate.ledger.clock.now())) return refuseApproved(call, proposal, EXPIRED);
  return { ok: true, checked, proposal };
}
