import { digestOf } from '../../core/digest.js';
import type { Json } from '../../core/json.js';
import { type Refusal, type RefusalCode, refuse } from '../../core/result.js';
import { type Detail, detailsOf } from '../../proposals/describe.js';
import type { Approval, PersonStep, ProposedAction, Status, Terms, UsedGrant } from '../../proposals/proposal.js';
import { ERASED_TITLE } from '../store/chain.js';
import type { Stored } from './ledger.js';

/** An action that carries a secret, with the salt of its digests. */
export interface ExactAction {
  readonly salt: string;
  readonly action: ProposedAction;
}

/** What is stored of a proposal. */
export interface ProposalData {
  readonly terms: Terms;
  readonly digest: string;
  /** The digest of the redacted action alone. It finds an earlier run of the same action whose outcome is unknown. */
  readonly actionKey: string;
  readonly approvals: readonly Approval[];
  /** What a changed policy has come to demand while it waited, besides `terms.approvers`. */
  readonly addedApprovers?: Terms['approvers'] | undefined;
  /** Why that policy asks, in redacted sentences for a reviewer. */
  readonly addedReasons?: readonly string[] | undefined;
  /** When the last reminder was recorded. */
  readonly remindedAt?: number | undefined;
  /** The roles to which an escalation has been recorded. */
  readonly escalatedTo?: readonly string[] | undefined;
  /** Set if a grant that was given while it waited took the place of an approval. */
  readonly granted?: true | undefined;
  readonly allowedBy?: readonly UsedGrant[] | undefined;
  readonly answer?: PersonStep | undefined;
  /** The time of its latest step. */
  readonly changedAt?: number | undefined;
  /** Set if it ran and its result reports a failure, such as "exited with code 3". */
  readonly failure?: string | undefined;
  /** Set if its handler gave no result of the tool's. */
  readonly isUnconfirmed?: true | undefined;
  /** The exact action, while the proposal is open and `terms.secret` is set: sealed, or as it is in a memory store. */
  readonly exact?: string | ExactAction | undefined;
  /** The conversation's context, if it is plain JSON and holds no secret. */
  readonly context?: Json | undefined;
  /** Whether its outcome may be asked for again, under its call id or as a consent. */
  readonly repeatable: boolean;
  readonly toolCallId?: string | undefined;
  /** The revert window of the gate that made it. It holds whichever gate closes the proposal. */
  readonly keepMs: number;
  /** Why it did not run, or failed. */
  readonly refusal?: Refusal | undefined;
  /** What its handler gave, redacted. */
  readonly value?: Json | undefined;
  /** Set where `value` is not the result itself: it is `encoded`, as JSON lacks some of its types, or was `dropped`. */
  readonly valueForm?: 'encoded' | 'dropped' | undefined;
  /** What undoes an edit: sealed if there is a key. */
  readonly checkpoint?: Json | undefined;
  /** The folders that an edit made, which its revert removes. */
  readonly createdFolders?: readonly string[] | undefined;
  /** When the revert window closes. */
  readonly keptUntil?: number | undefined;
  /** For a proposal that waits, if the gate has telemetry: the span that made it. */
  readonly trace?: string | undefined;
  readonly supersededBy?: string | undefined;
  /** For a confined command: the proposal of its changes, whose outcome is the command's too. */
  readonly continuedBy?: string | undefined;
  /** For a consent: the proposal that followed it. There is only ever one. */
  readonly followedBy?: string | undefined;
  /** Takes the place of `terms.action` once that is dropped. */
  readonly details?: readonly Detail[] | undefined;
}

export type StoredProposal = Stored<ProposalData, Status>;

export const isOpen = (status: Status): boolean => status === 'pending' || status === 'approved';
export const isUnderWay = (status: Status): boolean => status === 'running' || status === 'reverting';

/** Whether a person was asked, when it was proposed or since. */
export const hasAsked = ({ terms, addedApprovers }: ProposalData): boolean =>
  addedApprovers !== undefined || terms.reasons.some(({ verdict }) => verdict === 'ask');

/** The "always allow" offers that still stand. No grant takes the place of approvers whom a rule demands. */
export const standingOffers = ({ terms, addedApprovers }: ProposalData): Terms['offers'] =>
  addedApprovers ? [] : terms.offers;

/** Whether an open proposal is past its deadline. The test is negated, so that a broken clock expires it too. */
export const hasExpired = ({ status, data }: StoredProposal, now: number): boolean =>
  isOpen(status) && !(now < data.terms.expiresAt);

const DECISIONS: Partial<Record<Status, PersonStep['decision']>> = {
  pending: 'approved',
  approved: 'approved',
  rejected: 'rejected',
  superseded: 'amended',
  cancelled: 'withdrawn',
  reverted: 'reverted',
};

/** What a person did who took a proposal from one status to another. A revert counts only once it has succeeded. */
export const decisionOf = (from: Status, to: Status): PersonStep['decision'] | undefined =>
  from === 'unknown' && (to === 'applied' || to === 'failed') ? 'resolved' : DECISIONS[to];

/** What is kept of a proposal after its revert window: the review, without the exact action, result or checkpoint. */
export function withoutContents(proposal: StoredProposal): StoredProposal {
  const { terms, digest, actionKey, approvals, addedApprovers, addedReasons, refusal, supersededBy } = proposal.data;
  const { allowedBy, answer, changedAt, failure, isUnconfirmed, continuedBy } = proposal.data;
  const ending = { allowedBy, answer, changedAt, failure, isUnconfirmed, continuedBy };
  const details = terms.action && detailsOf(terms.action, terms);
  const kept = {
    digest,
    actionKey,
    approvals,
    addedApprovers,
    addedReasons,
    refusal,
    supersededBy,
    details,
    repeatable: false,
    keepMs: 0,
  };
  return { ...proposal, data: { ...kept, ...ending, terms: { ...terms, action: undefined } }, due: null, spare: true };
}

/** Whether `gate.erase` has emptied a proposal. Nothing of its conversation may then be written back. */
export const isErased = ({ data: { terms } }: StoredProposal): boolean =>
  terms.title === ERASED_TITLE && terms.action === undefined;

export const ERASED_REASON = 'The reason was erased.';

/** A refusal without its message, which may quote an input or a result. */
export const erasedRefusal = (refusal: Refusal | undefined): Refusal | undefined =>
  refusal && refuse(refusal.code, ERASED_REASON);

/** A proposal as it stands at some time, whether or not the store says so yet. The result is never written. */
export function asOf(proposal: StoredProposal, now: number): StoredProposal {
  const { status, due, data, foreign } = proposal;
  if (foreign || isUnderWay(status)) return proposal;
  if (hasExpired(proposal, now)) return { ...proposal, status: 'expired', data: { ...data, refusal: EXPIRED } };
  return !isOpen(status) && due !== null && due <= now ? withoutContents(proposal) : proposal;
}

/** Refusals that say nothing about the request itself, so that a repeat of the call deserves another try. */
export const TRANSIENT: readonly RefusalCode[] = [
  'cancelled',
  'unsaved',
  'io_failed',
  'store_failed',
  'roles_unavailable',
];

export const NOT_FOUND = refuse(
  'not_found',
  'There is no such proposal in this scope. Check the id, and pass the scope of its conversation.',
);
export const PENDING = refuse(
  'pending',
  "This is waiting for a person's approval, and has not run. Do not send it again.",
);
export const EXPIRED = refuse(
  'expired',
  'Nobody approved and applied this in time, so nothing ran. Propose it again if it is still needed.',
);
export const CANCELLED = refuse('cancelled', 'This was cancelled, and nothing ran.');
export const CHANGED = refuse(
  'effects_changed',
  'What this would do has changed since it was proposed, so nothing ran. Propose it again.',
);
export const UNKNOWN = refuse(
  'unknown',
  'This started, but its end was not seen, so it may or may not have taken effect. Do not repeat it: check the state, and tell the user. Until they resolve it as applied or failed, the same action needs approval in every mode.',
);

/** Why a proposal that is no longer open cannot be answered or applied. */
export function whyClosed({ status, data }: StoredProposal): Refusal {
  if (status === 'superseded')
    return refuse('superseded', `A person amended this. The proposal ${data.supersededBy} took its place.`);
  if (isUnderWay(status)) return refuse('already_applied', 'This is already under way, and runs only once.');
  const reverted = status === 'reverted' ? ', then reverted' : '';
  return data.refusal ?? refuse('already_applied', `This was already applied${reverted}, and runs only once.`);
}

/** Refuses a stored proposal that does not match its digest, or that this gate may not trust. */
export function checkIntact(proposal: StoredProposal): Refusal | undefined {
  const { terms, digest } = proposal.data;
  if (!proposal.trusted) {
    const cause = proposal.foreign ? 'was altered, or is signed with a key that this gate lacks' : 'is not signed';
    return refuse('digest_mismatch', `The stored proposal ${cause}, so nothing was done.`);
  }
  // Once its action is dropped, its digest cannot be checked. Nothing can run from it either.
  const isHistory = terms.action === undefined && !isOpen(proposal.status);
  const inPlace = terms.id === proposal.id && terms.scope === proposal.scope;
  if (inPlace && (isHistory || digestOf(terms) === digest)) return undefined;
  return refuse(
    'digest_mismatch',
    'The stored proposal is not what was proposed, so nothing was done. Propose it again.',
  );
}
