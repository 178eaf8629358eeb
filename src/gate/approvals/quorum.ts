import { foldName } from '../../policy/paths.js';
import type { Approvers } from '../../policy/rule.js';
import type { Approval, Terms } from '../../proposals/proposal.js';

/** What decides whose approval a proposal takes. */
export type Demands = Pick<Terms, 'approvers' | 'requester' | 'createdAt' | 'amends'>;

/** What a proposal demanded when it was made, and what the policy has added since. */
export const demandsOf = ({
  terms,
  addedApprovers,
}: {
  terms: Demands;
  addedApprovers?: readonly Approvers[] | undefined;
}): Demands => (addedApprovers ? { ...terms, approvers: [...terms.approvers, ...addedApprovers] } : terms);

/** When the wait for an answer began. An amendment goes on with it, or whoever it was escalated to could not approve their own. */
export const waitingSince = ({ amends, createdAt }: Demands): number => amends?.createdAt ?? createdAt;

/** Two spellings of a name never make two people. */
export const samePerson = (a: string, b: string | undefined): boolean =>
  b !== undefined && foldName(a.trim()) === foldName(b.trim());

/** Whether an approval counts towards one demand. */
function counts({ by, at, roles = [] }: Approval, { named, role, escalate }: Approvers, terms: Demands): boolean {
  if (samePerson(by, terms.requester)) return false;
  if (escalate && at >= waitingSince(terms) + escalate.afterMs && roles.includes(escalate.role)) return true;
  return (named?.includes(by) ?? true) && (role === undefined || roles.includes(role));
}

/** The demands that an approval counts towards. */
export const servedBy = (approval: Approval, terms: Demands): Approvers[] =>
  terms.approvers.filter((demand) => counts(approval, demand, terms));

/** Whether an approval counts for anything. Where no rule demands approvers, anyone's does. */
export const isValid = (approval: Approval, terms: Demands): boolean =>
  terms.approvers.length === 0 || servedBy(approval, terms).length > 0;

/** The roles on which these demands depend. */
export const rolesIn = (approvers: readonly Approvers[]): string[] =>
  approvers.flatMap(({ named, role, escalate }) => [role, (named || role) && escalate?.role].flatMap((it) => it ?? []));

/** The demands that the approvals, which are of distinct people, do not meet yet. */
export const unmetDemands = (approvals: readonly Approval[], terms: Demands): Approvers[] =>
  terms.approvers.filter((demand) => approvals.filter((it) => counts(it, demand, terms)).length < (demand.count ?? 1));

/** Whether the approvals meet every demand. There must be at least one in any case. */
export const isQuorate = (approvals: readonly Approval[], terms: Demands): boolean =>
  approvals.length > 0 && unmetDemands(approvals, terms).length === 0;
