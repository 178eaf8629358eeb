import { canonicalJson } from '../../core/canonical.js';
import { messageOf } from '../../core/errors.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import type { Approvers } from '../../policy/rule.js';
import type { Approval } from '../../proposals/proposal.js';
import { reasonsFor } from '../../proposals/words/reasons.js';
import type { Checked } from '../call.js';
import type { GateContext } from '../context.js';
import { callHook } from '../kinds/file-checks.js';
import type { AnswerRights } from '../options.js';
import { RETRY, type Retry } from '../state/ledger.js';
import { CANCELLED, type StoredProposal } from '../state/proposal-row.js';
import { shownSentence } from '../steps/explain.js';
import { type Demands, demandsOf, isQuorate, isValid, rolesIn, samePerson, servedBy } from './quorum.js';

const NEEDS_APPROVAL = refuse(
  'needs_approval',
  'This now needs an approval that it does not have, so nothing ran. Propose it again.',
);
const POLICY_CHANGED = 'The policy has changed since this was proposed, and demands an approval that it does not have.';
const unavailable = (why: string): Refusal =>
  refuse(
    'roles_unavailable',
    `The approvers' roles could not be looked up (${why}), so nothing was done. The request is still open.`,
  );

/** The approvals with the roles that their people have now. The host is asked only if a demand depends on a role. */
async function withCurrentRoles(
  { options: { rolesOf }, ledger }: GateContext,
  scope: string,
  approvals: readonly Approval[],
  demands: readonly Approvers[],
  signal?: AbortSignal,
): Promise<Result<{ readonly approvals: readonly Approval[] }>> {
  const relevant = [...new Set(rolesIn(demands))];
  if (relevant.length === 0 || approvals.length === 0) return { ok: true, approvals };
  if (rolesOf === undefined) return unavailable('this gate was created without rolesOf');
  const lookUp = async ({ by, at }: Approval): Promise<Approval> => {
    const roles = await callHook(ledger.clock, signal, () => rolesOf({ by, scope }));
    // A string has `includes` too, and would match part of a name.
    if (!Array.isArray(roles)) throw new Error('rolesOf must give an array of role names');
    return { by, at, roles: relevant.filter((role) => roles.includes(role)) };
  };
  try {
    return { ok: true, approvals: await Promise.all(approvals.map(lookUp)) };
  } catch (error) {
    return signal?.aborted ? CANCELLED : unavailable(messageOf(error));
  }
}

/** Says whose approval counted for more before their roles were looked up again, if anyone's did. */
function lostRoles(before: readonly Approval[], now: readonly Approval[], terms: Demands): string | undefined {
  const lost = before.filter((old, at) => {
    const served = servedBy(now[at] as Approval, terms);
    return servedBy(old, terms).some((demand) => !served.includes(demand));
  });
  const sentences = lost.map(({ by }) => `${by} no longer has the role with which they approved this.`);
  return sentences.join(' ') || undefined;
}

function notAnApprover(by: string, { approvers, requester }: Demands): Refusal {
  if (samePerson(by, requester))
    return refuse('not_an_approver', `${by} asked for this, so someone else must approve it.`);
  const roles = [...new Set(approvers.flatMap(({ role }) => role ?? []))];
  const needed = roles.length > 0 ? ` It needs the role ${roles.join(' or ')}.` : '';
  return refuse('not_an_approver', `${by} is not among those who may approve this.${needed}`);
}

/** The approvals of a proposal once a person has added theirs. */
export interface Recount {
  readonly approvals: readonly Approval[];
  /** Says who has lost a role since they approved. */
  readonly message: string | undefined;
}

/** Adds a person's approval to the earlier ones that still count. Nothing is written. */
export async function addApproval(
  gate: GateContext,
  { scope, data }: StoredProposal,
  by: string,
): Promise<Result<Recount>> {
  const terms = demandsOf(data);
  const given = [...data.approvals, { by, at: gate.ledger.clock.now() }];
  const current = await withCurrentRoles(gate, scope, given, terms.approvers);
  if (!current.ok) return current;
  const own = current.approvals.at(-1) as Approval;
  if (!isValid(own, terms)) return notAnApprover(by, terms);
  // A person may approve again if that counts for more, because they have gained a role or the request has escalated.
  const earlier = data.approvals.find((approval) => samePerson(approval.by, by));
  if (earlier && servedBy(own, terms).every((demand) => servedBy(earlier, terms).includes(demand)))
    return refuse('already_answered', `${by} has already approved this, and it needs someone else too.`);
  const others = current.approvals.filter((approval) => !samePerson(approval.by, by) && isValid(approval, terms));
  return { ok: true, approvals: [...others, own], message: lostRoles(data.approvals, current.approvals, terms) };
}

/** Refuses a person who may not approve a proposal, whether or not they have already. */
export async function checkApprover(
  gate: GateContext,
  { scope, data }: StoredProposal,
  by: string,
): Promise<Refusal | undefined> {
  const terms = demandsOf(data);
  const current = await withCurrentRoles(gate, scope, [{ by, at: gate.ledger.clock.now() }], terms.approvers);
  if (!current.ok) return current;
  return isValid(current.approvals[0] as Approval, terms) ? undefined : notAnApprover(by, terms);
}

/** Refuses a person who may neither reject nor withdraw a proposal. The requester always may. */
export async function checkMayStop(
  gate: GateContext,
  proposal: StoredProposal,
  by: string,
): Promise<Refusal | undefined> {
  return samePerson(by, proposal.data.terms.requester) ? undefined : checkApprover(gate, proposal, by);
}

/** Which answers the rules let a person give. */
export async function rightsOf(gate: GateContext, proposal: StoredProposal, by: string): Promise<Result<AnswerRights>> {
  const added = await addApproval(gate, proposal, by);
  if (added.ok) return { ok: true, approve: true, amend: true, reject: true };
  if (added.code === 'roles_unavailable') return added;
  const isApprover = added.code === 'already_answered';
  const reject = isApprover || samePerson(by, proposal.data.terms.requester);
  return { ok: true, approve: false, amend: isApprover, reject, message: added.message };
}

/**
 * Checks that the approvals of an approved proposal meet what was demanded then and what is demanded now. If they
 * no longer do because someone has lost a role or the policy has changed, the proposal is pending again, and the call
 * must start again.
 */
export async function checkApprovals(
  gate: GateContext,
  proposal: StoredProposal,
  now?: Pick<Checked, 'judgement' | 'echoes'>,
  signal?: AbortSignal,
): Promise<Refusal | Retry | undefined> {
  const { data } = proposal;
  const [terms, stored] = [demandsOf(data), data.approvals];
  const known = terms.approvers.map((demand) => canonicalJson(demand));
  const added = now?.judgement.approvers.filter((demand) => !known.includes(canonicalJson(demand))) ?? [];
  const approvers = [...terms.approvers, ...added];
  const current = await withCurrentRoles(gate, proposal.scope, stored, approvers, signal);
  if (!current.ok) return current;
  if (isQuorate(current.approvals, { ...terms, approvers })) return undefined;
  let message = lostRoles(stored, current.approvals, terms);
  let { addedApprovers, addedReasons } = data;
  if (now && isQuorate(current.approvals, terms)) {
    // Under the same policy, more is demanded for a reason that the card does not give, such as a total that has grown.
    if (data.terms.policy === gate.engine().digest) return NEEDS_APPROVAL;
    message = POLICY_CHANGED;
    addedApprovers = [...(addedApprovers ?? []), ...added];
    const reasons = reasonsFor(now.judgement).map((text) => shownSentence(gate.redactors.storage, text, now.echoes));
    addedReasons = [...(addedReasons ?? [message]), ...reasons];
  }
  if (message === undefined) return NEEDS_APPROVAL;
  const approvals = current.approvals.filter((approval) => isValid(approval, demandsOf({ ...data, addedApprovers })));
  const step = { event: { type: 'reopened', message }, data: { approvals, addedApprovers, addedReasons } } as const;
  await gate.proposals.move(proposal, 'pending', step);
  return RETRY;
}
