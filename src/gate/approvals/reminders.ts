import type { ProposalData } from '../state/proposal-row.js';
import { demandsOf, unmetDemands, waitingSince } from './quorum.js';

/** A reminder, or an escalation to a role, that is yet to be recorded. */
export interface Notice {
  readonly at: number;
  readonly role?: string;
}

/**
 * The next reminder and the escalation of each demand that a pending proposal does not meet yet. Reminders keep to
 * multiples of their interval, and those that were missed become one.
 */
export function comingNotices(data: ProposalData): Notice[] {
  const { approvals, remindedAt, escalatedTo } = data;
  const terms = demandsOf(data);
  const { createdAt } = terms;
  const notices: Notice[] = [];
  for (const { remindEveryMs: every, escalate } of unmetDemands(approvals, terms)) {
    if (every)
      notices.push({ at: createdAt + (Math.floor(((remindedAt ?? createdAt) - createdAt) / every) + 1) * every });
    if (escalate && !escalatedTo?.includes(escalate.role))
      notices.push({ at: waitingSince(terms) + escalate.afterMs, role: escalate.role });
  }
  return notices;
}
