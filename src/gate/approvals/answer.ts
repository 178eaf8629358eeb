import * as z from 'zod/mini';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import { parseWith } from '../../core/schema.js';
import { showPlace } from '../../policy/problem.js';
import { conversationOf, type GateContext } from '../context.js';
import type { Answer, AnswerRights } from '../options.js';
import { commitCall, stepWith } from '../replay/keep.js';
import type { Resolution } from '../results.js';
import { confinementOfAmendment } from '../sandbox/confinement.js';
import { type LoadedProposal, loadProposal } from '../settle.js';
import { attempt, RETRY, type Retry, stops } from '../state/ledger.js';
import { CANCELLED, checkIntact, isOpen, type StoredProposal, whyClosed } from '../state/proposal-row.js';
import { judge } from '../steps/judge.js';
import { newProposal, proposedEvent } from '../steps/terms.js';
import { textUpTo } from '../text-schema.js';
import { releaseCovered, takeOffer } from './always-allow.js';
import { checkStillHidden, refusalOfAmendment, takeAmendment } from './amendment.js';
import { demandsOf, isQuorate } from './quorum.js';
import { addApproval, checkApprovals, checkApprover, checkMayStop, rightsOf } from './roles.js';

type Step = Promise<LoadedProposal | Retry>;

const wellFormed = z.string().check(z.refine((text) => text.isWellFormed(), 'must be well-formed text'));
export const personSchema = wellFormed.check(
  z.maxLength(256),
  z.refine((name) => name.trim() !== '', 'must name a person'),
);
const by = personSchema;

/** The shape of an answer, wherever it comes from. */
export const answerSchema = z.lazy(() =>
  z.discriminatedUnion('decision', [
    z.strictObject({
      decision: z.literal('approve'),
      by,
      digest: z.string(),
      always: z.optional(z.strictObject({ offer: z.string(), lasts: z.enum(['conversation', 'saved']) })),
    }),
    z.strictObject({ decision: z.literal('reject'), by, reason: z.optional(textUpTo(10_000)) }),
    z.strictObject({ decision: z.literal('amend'), by, digest: z.string(), action: z.unknown() }),
  ]),
);
const resolutionSchema = z.lazy(() => z.strictObject({ by, outcome: z.enum(['applied', 'failed', 'cancelled']) }));

const WRONG_DIGEST = refuse(
  'digest_mismatch',
  'The digest is not that of this proposal, so the answer was for something else. Review it again.',
);
const done = (proposal: StoredProposal | undefined): LoadedProposal | Retry =>
  proposal ? { ok: true, proposal } : RETRY;

function malformed(schema: z.ZodMiniType, value: unknown): Refusal | undefined {
  const issue = parseWith(schema, value).error?.issues[0];
  return (
    issue &&
    refuse(
      'invalid',
      `The answer is not valid (${issue.path.length > 0 ? `${showPlace(issue.path)}: ` : ''}${issue.message}).`,
    )
  );
}

/** The first complete answer stands. A proposal that only the policy approved can still be answered. */
function tooLate(proposal: StoredProposal): Refusal | undefined {
  const { approvals } = proposal.data;
  if (proposal.status === 'pending' || (proposal.status === 'approved' && approvals.length === 0)) return undefined;
  if (['expired', 'cancelled', 'superseded', 'rejected'].includes(proposal.status)) return whyClosed(proposal);
  const how =
    approvals.length > 0 ? `approved by ${approvals.map((it) => it.by).join(' and ')}` : 'allowed by the policy';
  const withdraw = proposal.status === 'approved' ? ' Until it starts, it can be resolved as cancelled.' : '';
  return refuse('already_answered', `This was already ${how}.${withdraw}`);
}

async function approve(
  gate: GateContext,
  proposal: StoredProposal,
  answer: Extract<Answer, { decision: 'approve' }>,
): Step {
  const added = await addApproval(gate, proposal, answer.by);
  if (!added.ok) return added;
  const { approvals, message } = added;
  const taken = answer.always && (await takeOffer(gate, proposal, answer.by, answer.always));
  if (taken && stops(taken)) return taken;
  const status = isQuorate(approvals, demandsOf(proposal.data)) ? 'approved' : 'pending';
  const event = { type: status === 'approved' ? status : 'answered', message } as const;
  const step = { event, by: answer.by, data: { approvals }, writes: taken?.writes };
  const answered = await gate.proposals.move(proposal, status, step);
  // The answer is recorded whatever happens here. At worst, the other proposals still wait for a person.
  if (answered && taken) await releaseCovered(gate, proposal.scope, taken.grant).catch(() => {});
  return done(answered);
}

async function amend(
  gate: GateContext,
  proposal: StoredProposal,
  answer: Extract<Answer, { decision: 'amend' }>,
): Step {
  const { terms } = proposal.data;
  const loaded = await conversationOf(gate, proposal);
  if (stops(loaded)) return loaded;
  const { conversation } = loaded;
  const request = takeAmendment(gate, conversation.engine, proposal, answer.action);
  if (!request.ok) return request;
  if (conversation.engine.paths.root !== terms.root)
    return refuse('invalid', 'This was proposed for another project. Amend it there.');
  const confinement = await confinementOfAmendment(gate, conversation, terms, request.action);
  if (typeof confinement === 'object') return confinement;
  const draft = await judge(gate, conversation.confinedAs(confinement), request.action, {
    after: terms.after,
    bound: terms.bound,
    unparsed: request.asked,
  });
  if (!draft.ok) return refusalOfAmendment(gate, draft);
  const uncovered = checkStillHidden(proposal, draft, request.kept);
  if (uncovered) return uncovered;
  const amends = { id: terms.id, by: answer.by, createdAt: terms.amends?.createdAt ?? terms.createdAt };
  const { repeatable, toolCallId } = proposal.data;
  const use = { waits: true, repeatable, toolCallId, contextOf: terms.contextOf, amends };
  // A server that still has the earlier policy knows nothing of what the changed one demands.
  const { addedApprovers, addedReasons } = proposal.data;
  const data =
    addedApprovers && terms.policy === conversation.engine.digest ? { addedApprovers, addedReasons } : undefined;
  const status = draft.verdict === 'ask' || data ? 'pending' : 'approved';
  const first = { event: proposedEvent(draft), data, writes: { expect: conversation.lineage } };
  const unsaved = newProposal(gate, draft, use);
  const stored = await commitCall(gate, { judged: draft }, async (kept) => {
    const { next, writes } = gate.proposals.prepare(unsaved, status, stepWith(first, kept));
    const step = { by: answer.by, data: { supersededBy: next.id }, writes };
    return (await gate.proposals.move(proposal, 'superseded', step)) && next;
  });
  return done(stored);
}

/** Records an answer. An amendment gives the new proposal; the others give the one that was answered. */
export async function answer(gate: GateContext, scope: string, id: string, given: Answer): Promise<LoadedProposal> {
  return (
    malformed(answerSchema, given) ??
    attempt(async () => {
      const loaded = await loadProposal(gate, scope, id);
      if (!loaded.ok) return loaded;
      const { proposal } = loaded;
      const late = tooLate(proposal);
      const damaged = checkIntact(proposal);
      // The answer is not too late if an earlier one no longer counts.
      if (late && !damaged && proposal.status === 'approved' && (await checkApprovals(gate, proposal)) === RETRY)
        return RETRY;
      if (late) return late;
      // A damaged proposal can still be rejected, but not by a gate that merely lacks the key.
      if (damaged && (given.decision !== 'reject' || proposal.foreign)) return damaged;
      if (given.decision === 'reject') {
        const barred = damaged ? undefined : await checkMayStop(gate, proposal, given.by);
        if (barred) return barred;
        const feedback = given.reason?.trim()
          ? `They said: ${given.reason.trim()}`
          : 'Do not try it again unless they ask for it.';
        return done(
          await gate.proposals.move(proposal, 'rejected', {
            by: given.by,
            refusal: refuse('rejected', `A person rejected this, and nothing ran. ${feedback}`),
          }),
        );
      }
      if (given.digest !== proposal.data.digest) return WRONG_DIGEST;
      if (given.decision === 'approve') return approve(gate, proposal, given);
      return (await checkApprover(gate, proposal, given.by)) ?? amend(gate, proposal, given);
    })
  );
}

/** Implements `gate.mayAnswer`. */
export async function mayAnswer(
  gate: GateContext,
  proposal: StoredProposal,
  by: string,
): Promise<Result<AnswerRights>> {
  return malformed(personSchema, by) ?? rightsOf(gate, proposal, by);
}

/** Settles an `unknown` proposal as a person found it, or withdraws an open one. */
export async function resolve(
  gate: GateContext,
  scope: string,
  id: string,
  given: { by: string; outcome: Resolution },
): Promise<LoadedProposal> {
  return (
    malformed(resolutionSchema, given) ??
    attempt(async () => {
      const loaded = await loadProposal(gate, scope, id);
      if (!loaded.ok) return loaded;
      const { proposal } = loaded;
      if (proposal.foreign) return checkIntact(proposal) as Refusal;
      if (given.outcome === 'cancelled' ? !isOpen(proposal.status) : proposal.status !== 'unknown') {
        return refuse(
          'invalid',
          `This is ${proposal.status}. Only an unknown proposal is resolved as applied or failed, and only an open one is cancelled.`,
        );
      }
      const isWithdrawal = given.outcome === 'cancelled' && !checkIntact(proposal);
      const barred = isWithdrawal && (await checkMayStop(gate, proposal, given.by));
      if (barred) return barred;
      const failed = refuse('failed', `This started, and ${given.by} found that it did not take effect.`);
      const refusal = { applied: undefined, failed, cancelled: CANCELLED }[given.outcome];
      return done(await gate.proposals.move(proposal, given.outcome, { by: given.by, refusal }));
    })
  );
}
