import { deepFreeze } from '../../core/json.js';
import { type Result, refuse } from '../../core/result.js';
import { detailsOf } from '../../proposals/describe.js';
import { previewFiles, proposedFile } from '../../proposals/preview.js';
import type { Proposal, ProposalSummary } from '../../proposals/proposal.js';
import { buildReview, type Review, type ReviewParts } from '../../proposals/review.js';
import { forDestination, type Runtime } from '../runtime.js';
import { hasCheckpoint } from '../state/checkpoints.js';
import { checkIntact, eventOf, exactOf, type HeldProposal, isOpen } from '../state/proposals.js';
import { planEdit } from './check-files.js';

function summaryOf({ id, scope, status, data }: HeldProposal): ProposalSummary {
  const { title, kind, stage, conversation, mode, requester, approvers, createdAt, expiresAt } = data.terms;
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
    approvers,
    approvals,
    createdAt,
    expiresAt,
    message: refusal?.message,
    supersededBy,
  };
}

/** A stored proposal as the gate gives it out. */
export function proposalView(
  runtime: Runtime,
  held: HeldProposal,
  destination: 'model' | 'reviewer' = 'reviewer',
): Proposal {
  const { action, effects, reasons, files } = held.data.terms;
  return deepFreeze(
    forDestination(runtime, destination, {
      ...summaryOf(held),
      action,
      effects,
      reasons,
      files: files.map(proposedFile),
    }),
  );
}

function storedParts(runtime: Runtime, held: HeldProposal): ReviewParts {
  const { status, data } = held;
  const { action, secret, effects, reasons, files, offers } = data.terms;
  const hidden =
    secret !== undefined || files.some(({ diff }) => diff.hunks.some(({ lines }) => lines.some((line) => line.hidden)));
  const details = action ? detailsOf(action) : (data.details ?? []);
  return {
    effects,
    reasons,
    files,
    offers,
    details,
    hidden,
    revertible: status === 'applied' && hasCheckpoint(runtime, held),
  };
}

/** The review of a stored proposal. One that is open and not what its digest says is not shown at all. */
export function reviewOf(runtime: Runtime, held: HeldProposal): Result<{ readonly review: Review }> {
  const damaged = isOpen(held.status) ? checkIntact(held) : undefined;
  if (damaged) return damaged;
  const stored = { summary: summaryOf(held), parts: storedParts(runtime, held) };
  const shown = forDestination(runtime, 'reviewer', stored);
  return {
    ok: true,
    review: deepFreeze(buildReview(shown.summary, { ...shown.parts, hidden: stored.parts.hidden || shown !== stored })),
  };
}

/** The review of an open proposal with its secrets shown. The audit trail records that they were. */
export async function revealedReviewOf(
  runtime: Runtime,
  held: HeldProposal,
  by: string | undefined,
): Promise<Result<{ readonly review: Review }>> {
  if (!isOpen(held.status)) return refuse('invalid', `This is ${held.status}, and its secrets are no longer kept.`);
  const exact = checkIntact(held) ?? exactOf(runtime, held);
  if (!exact.ok)
    return exact.code === 'expired'
      ? refuse('invalid', 'Only the process that proposed this holds its secret, as the gate has no key.')
      : exact;
  const { action } = exact;
  let { files } = held.data.terms;
  if (action.kind === 'edit') {
    // Untouched lines are never stored in clear, so they come from the disk.
    if (runtime.options.workspace === undefined)
      return refuse('invalid', 'Only a gate that has the files can reveal an edit.');
    const plan = await planEdit(runtime, runtime.engine().paths, action);
    if (!plan.ok) return plan;
    if (plan.files.some(({ path }, index) => path !== files[index]?.path))
      return refuse('stale', 'A path now leads somewhere else than when it was proposed.');
    files = previewFiles(plan.files);
  }
  await runtime.ledger.commit(held.scope, { events: [eventOf(runtime, held, 'revealed', { by })] });
  return {
    ok: true,
    review: deepFreeze(
      buildReview(summaryOf(held), { ...storedParts(runtime, held), details: detailsOf(action), files, hidden: false }),
    ),
  };
}
