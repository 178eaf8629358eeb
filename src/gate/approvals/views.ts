import { deepFreeze } from '../../core/json.js';
import { type Result, refuse } from '../../core/result.js';
import { detailsOf } from '../../proposals/describe.js';
import { previewFiles, proposedFile } from '../../proposals/preview.js';
import type { Proposal, ProposalSummary } from '../../proposals/proposal.js';
import { buildReview, type Review, type ReviewParts } from '../../proposals/review.js';
import type { GateContext } from '../context.js';
import { revealChanges } from '../kinds/changes.js';
import { planEdit } from '../kinds/edit.js';
import { checkIntact, isOpen, type StoredProposal, standingOffers } from '../state/proposal-row.js';
import { demandsOf } from './quorum.js';

/** Takes what was redacted for storage, and redacts it for another destination too. */
function forDestination<T>({ redactors }: GateContext, destination: 'model' | 'reviewer', stored: T): T {
  return redactors[destination] === redactors.storage ? stored : redactors[destination].value(stored).value;
}

function summaryOf({ id, scope, status, data }: StoredProposal): ProposalSummary {
  const { title, kind, stage, conversation, mode, requester, createdAt, expiresAt } = data.terms;
  const { digest, approvals, refusal, supersededBy } = data;
  return {
    id,
    digest,
    status,
    title,
    kind,
    stage,
    scope,
    conversation,
    mode,
    requester,
    approvers: demandsOf(data).approvers,
    escalatedTo: data.escalatedTo,
    approvals,
    createdAt,
    expiresAt,
    message: refusal?.message,
    supersededBy,
  };
}

/** A stored proposal as the gate gives it out. */
export function proposalView(
  gate: GateContext,
  proposal: StoredProposal,
  destination: 'model' | 'reviewer' = 'reviewer',
): Proposal {
  const { action, effects, reasons, files } = proposal.data.terms;
  return deepFreeze(
    forDestination(gate, destination, {
      ...summaryOf(proposal),
      toolCallId: proposal.data.toolCallId,
      action,
      effects,
      reasons,
      files: files.map(proposedFile),
    }),
  );
}

function storedParts(gate: GateContext, proposal: StoredProposal): ReviewParts {
  const { status, data } = proposal;
  const { action, secret, effects, reasons, files, briefing, agents, amends } = data.terms;
  const { refusal, failure, isUnconfirmed, continuedBy, answer, changedAt, allowedBy } = data;
  const hidden =
    secret !== undefined || files.some(({ diff }) => diff.hunks.some(({ lines }) => lines.some((line) => line.hidden)));
  const details = action ? detailsOf(action, data.terms) : (data.details ?? []);
  return {
    action,
    briefing,
    agents,
    amends,
    refusal,
    failure,
    isUnconfirmed,
    continuedBy,
    answer,
    changedAt,
    allowedBy,
    effects,
    reasons,
    addedReasons: data.addedReasons,
    files,
    offers: standingOffers(data),
    details,
    hidden,
    revertible: status === 'applied' && gate.proposals.unstored.hasCheckpoint(proposal),
  };
}

/** The review of a stored proposal. An open one that does not match its digest is not shown at all. */
export function reviewOf(gate: GateContext, proposal: StoredProposal): Result<{ readonly review: Review }> {
  const damaged = isOpen(proposal.status) ? checkIntact(proposal) : undefined;
  if (damaged) return damaged;
  const stored = { summary: summaryOf(proposal), parts: storedParts(gate, proposal) };
  const shown = forDestination(gate, 'reviewer', stored);
  return {
    ok: true,
    review: deepFreeze(buildReview(shown.summary, { ...shown.parts, hidden: stored.parts.hidden || shown !== stored })),
  };
}

/** The review of an open proposal with its secrets shown. The audit trail records that they were. */
export async function revealedReviewOf(
  gate: GateContext,
  proposal: StoredProposal,
  by: string | undefined,
): Promise<Result<{ readonly review: Review }>> {
  if (!isOpen(proposal.status))
    return refuse('invalid', `This is ${proposal.status}, and its secrets are no longer kept.`);
  const exact = checkIntact(proposal) ?? gate.proposals.unstored.actionOf(proposal);
  if (!exact.ok)
    return exact.code === 'expired'
      ? refuse('invalid', 'Only the process that proposed this holds its secret, as the gate has no key.')
      : exact;
  const { action } = exact;
  let { files } = proposal.data.terms;
  if (action.kind === 'edit') {
    // Untouched lines are never stored in clear, so they come from the disk.
    if (gate.options.workspace === undefined)
      return refuse('invalid', 'Only a gate that has the files can reveal an edit.');
    const plan = await planEdit(gate, action);
    if (!plan.ok) return plan;
    if (plan.files.some(({ path }, index) => path !== files[index]?.path))
      return refuse('stale', 'A path now leads somewhere else than when it was proposed.');
    files = previewFiles(plan.files);
  } else if (action.kind === 'changes') {
    const revealed = await revealChanges(gate, action);
    if (!revealed.ok) return revealed;
    files = revealed.files;
  }
  await gate.ledger.commit(proposal.scope, { events: [gate.proposals.event(proposal, 'revealed', { by })] });
  return {
    ok: true,
    review: deepFreeze(
      buildReview(summaryOf(proposal), {
        ...storedParts(gate, proposal),
        details: detailsOf(action, proposal.data.terms),
        files,
        hidden: false,
      }),
    ),
  };
}
