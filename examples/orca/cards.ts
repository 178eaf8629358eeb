import type { Approver, Gate, Proposal, Status } from 'countersign';
import { type Outcome, refusal } from './project.js';

/** All the proposals in these states, newest first. */
export async function proposalsIn(gate: Gate, status: readonly Status[], cursor?: string): Promise<Proposal[]> {
  const page = await gate.list({ status, cursor });
  if (!page.ok) throw new Error(page.message);
  return [...page.proposals, ...(page.next ? await proposalsIn(gate, status, page.next) : [])];
}

/** Puts an open proposal to the user again, and applies it if they agree. */
export async function askAgain(gate: Gate, proposal: Proposal, approver: Approver): Promise<Outcome> {
  const { id } = proposal;
  const shown = await gate.review(id);
  if (!shown.ok) return shown;
  const reveal = () => gate.review(id, { reveal: true });
  const answer = await approver({ review: shown.review, proposal, reveal, signal: new AbortController().signal });
  if (answer.decision === 'reject') {
    const { by, reason } = answer;
    // One that was approved, and then held up by an unsaved buffer, can only be withdrawn.
    const rejected = await (proposal.status === 'approved'
      ? gate.resolve(id, { by, outcome: 'cancelled' })
      : gate.reject(id, { by, reason }));
    return rejected.ok ? refusal('rejected', `Rejected: ${proposal.title}`) : rejected;
  }
  if (answer.decision !== 'approve') return refusal('pending', `Still waiting: ${proposal.title}`);
  if (proposal.status === 'approved') return gate.apply(id);
  const approved = await gate.approve(id, { by: answer.by, digest: answer.digest });
  return approved.ok ? gate.apply(id) : approved;
}
