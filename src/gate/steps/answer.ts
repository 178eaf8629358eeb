import * as z from 'zod';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import { showPlace } from '../../policy/problem.js';
import type { Always, Answer } from '../options.js';
import { forStorage, type Runtime } from '../runtime.js';
import { type Granting, granting } from '../state/grants.js';
import { attempt, RETRY, type Retry } from '../state/ledger.js';
import { CANCELLED, checkIntact, type HeldProposal, isOpen, move, whyClosed } from '../state/proposals.js';
import { courtOf } from './apply.js';
import { draftOf, proposalOf } from './draft.js';
import { takeAction, takeLook } from './intake.js';
import { proposedEvent } from './propose.js';
import { isQuorate, mayApprove, samePerson } from './quorum.js';
import { load } from './settle.js';

/** What a person found out about a proposal whose outcome was unknown, or `cancelled` to withdraw an open one. */
export type Resolution = 'applied' | 'failed' | 'cancelled';

export type Answered = Result<{ readonly held: HeldProposal }>;
type Step = Promise<Answered | Retry>;

const wellFormed = z.string().refine((text) => text.isWellFormed(), 'must be well-formed text');
export const personSchema = wellFormed.max(256).refine((name) => name.trim() !== '', 'must name a person');
const by = personSchema;
const always = z.strictObject({ offer: z.string(), lasts: z.enum(['conversation', 'saved']) });

/** The shape of an answer, wherever it comes from. */
export const answerSchema = z.discriminatedUnion('decision', [
  z.strictObject({ decision: z.literal('approve'), by, digest: z.string(), always: always.optional() }),
  z.strictObject({ decision: z.literal('reject'), by, reason: z.string().max(10_000).optional() }),
  z.strictObject({ decision: z.literal('amend'), by, digest: z.string(), action: z.unknown() }),
]);
const resolutionSchema = z.strictObject({ by, outcome: z.enum(['applied', 'failed', 'cancelled']) });

const WRONG_DIGEST = refuse(
  'digest_mismatch',
  'The digest is not that of this proposal, so the answer was for something else. Review it again.',
);
const done = (held: HeldProposal | undefined): Answered | Retry => (held ? { ok: true, held } : RETRY);

function malformed(schema: z.ZodType, value: unknown): Refusal | undefined {
  const issue = schema.safeParse(value).error?.issues[0];
  return (
    issue &&
    refuse(
      'invalid',
      `The answer is not valid (${issue.path.length > 0 ? `${showPlace(issue.path)}: ` : ''}${issue.message}).`,
    )
  );
}

/** The first full answer stands. What the policy alone approved can still be answered. */
function tooLate(held: HeldProposal): Refusal | undefined {
  const { approvals } = held.data;
  if (held.status === 'pending' || (held.status === 'approved' && approvals.length === 0)) return undefined;
  if (['expired', 'cancelled', 'superseded', 'rejected'].includes(held.status)) return whyClosed(held);
  const how =
    approvals.length > 0 ? `approved by ${approvals.map((it) => it.by).join(' and ')}` : 'allowed by the policy';
  const withdraw = held.status === 'approved' ? ' Until it starts, it can be resolved as cancelled.' : '';
  return refuse('already_answered', `This was already ${how}.${withdraw}`);
}

async function takeOffer(
  runtime: Runtime,
  held: HeldProposal,
  by: string,
  { offer, lasts }: Always,
): Promise<Result<Granting> | Retry> {
  const chosen = held.data.terms.offers.find(({ id }) => id === offer);
  if (chosen === undefined) return refuse('invalid', 'That offer was not made for this proposal.');
  const seated = await courtOf(runtime, held);
  if (seated === RETRY || !seated.ok) return seated;
  // A child is never looser than its parent, so a grant for a child has to cover the whole family.
  const conversation = lasts === 'saved' ? undefined : seated.court.seat.lineage.at(-1)?.id;
  return { ok: true, ...granting(runtime, held, { label: chosen.label, rules: chosen.rules, conversation, by }) };
}

async function approve(runtime: Runtime, held: HeldProposal, answer: Extract<Answer, { decision: 'approve' }>): Step {
  const { approvers, requester } = held.data.terms;
  if (!mayApprove(answer.by, approvers, requester)) {
    const why = samePerson(answer.by, requester)
      ? 'asked for this, so someone else must approve it'
      : 'is not among those who may approve this';
    return refuse('not_an_approver', `${answer.by} ${why}.`);
  }
  if (held.data.approvals.some((given) => samePerson(given.by, answer.by))) {
    return refuse('already_answered', `${answer.by} has already approved this, and it needs someone else too.`);
  }
  const grant = answer.always && (await takeOffer(runtime, held, answer.by, answer.always));
  if (grant === RETRY || (grant && !grant.ok)) return grant;
  const approvals = [...held.data.approvals, { by: answer.by, at: runtime.clock.now() }];
  const status = isQuorate(approvals, approvers, requester) ? 'approved' : 'pending';
  const type = status === 'approved' ? status : 'answered';
  return done(
    await move(runtime, held, status, {
      type,
      by: answer.by,
      data: { approvals },
      put: grant && [grant.row],
      events: grant && [grant.event],
    }),
  );
}

async function amend(runtime: Runtime, held: HeldProposal, answer: Extract<Answer, { decision: 'amend' }>): Step {
  const { terms } = held.data;
  const seated = await courtOf(runtime, held);
  if (seated === RETRY || !seated.ok) return seated;
  const { court } = seated;
  const intake =
    terms.action?.kind === 'read'
      ? takeLook(court.engine, { look: terms.action.look, ...answer.action })
      : takeAction(court.engine, answer.action);
  if (!intake.ok) return intake;
  // The handler that is waiting was chosen for the original, and must not be given something else.
  const nameOf = (action: typeof terms.action): unknown =>
    action?.kind === 'tool' ? action.name : action?.kind === 'read' && action.look?.as;
  if (intake.action.kind !== terms.kind || nameOf(intake.action) !== nameOf(terms.action)) {
    return refuse('invalid', 'An amendment keeps the kind of action, and the tool. Reject this instead.');
  }
  if (court.engine.paths.root !== terms.root)
    return refuse('invalid', 'This was proposed for another project. Amend it there.');
  const draft = await draftOf(court, intake.action, { after: terms.after, bound: terms.bound });
  if (!draft.ok) return refuse(draft.code, draft.message);
  const next = proposalOf(court, draft, draft.verdict === 'ask' ? 'pending' : 'approved', {
    repeatable: held.data.repeatable,
    contextOf: terms.contextOf,
  });
  const step = {
    by: answer.by,
    data: { supersededBy: next.id },
    put: [next],
    events: [proposedEvent(court, next, draft)],
    expect: court.seat.lineage,
  };
  return done((await move(runtime, held, 'superseded', step)) && next);
}

/** Records an answer. An amendment gives the new proposal; the others give the one that was answered. */
export async function answer(runtime: Runtime, scope: string, id: string, given: Answer): Promise<Answered> {
  return (
    malformed(answerSchema, given) ??
    attempt(async () => {
      const loaded = await load(runtime, scope, id);
      if (!loaded.ok) return loaded;
      const { held } = loaded;
      const late = tooLate(held);
      if (late) return late;
      const damaged = checkIntact(held);
      // A damaged proposal can still be rejected, but not by a gate that merely lacks the key.
      if (damaged && (given.decision !== 'reject' || held.foreign)) return damaged;
      if (given.decision === 'reject') {
        const feedback = given.reason?.trim()
          ? `They said: ${given.reason.trim()}`
          : 'Do not try it again unless they ask for it.';
        return done(
          await move(runtime, held, 'rejected', {
            by: given.by,
            refusal: refuse('rejected', `A person rejected this, and nothing ran. ${feedback}`),
          }),
        );
      }
      if (given.digest !== held.data.digest) return WRONG_DIGEST;
      return given.decision === 'approve' ? approve(runtime, held, given) : amend(runtime, held, given);
    })
  );
}

/** Settles an `unknown` proposal as a person found it, or withdraws an open one. */
export async function resolve(
  runtime: Runtime,
  scope: string,
  id: string,
  given: { by: string; outcome: Resolution },
): Promise<Answered> {
  return (
    malformed(resolutionSchema, given) ??
    attempt(async () => {
      const loaded = await load(runtime, scope, id);
      if (!loaded.ok) return loaded;
      const { held } = loaded;
      if (held.foreign) return checkIntact(held) as Refusal;
      if (given.outcome === 'cancelled' ? !isOpen(held.status) : held.status !== 'unknown') {
        return refuse(
          'invalid',
          `This is ${held.status}. Only an unknown proposal is resolved as applied or failed, and only an open one is cancelled.`,
        );
      }
      const failed = refuse(
        'failed',
        forStorage(runtime, `This started, and ${given.by} found that it did not take effect.`),
      );
      const refusal = { applied: undefined, failed, cancelled: CANCELLED }[given.outcome];
      return done(await move(runtime, held, given.outcome, { by: given.by, refusal }));
    })
  );
}

/** Ends a proposal that is still open, for a reason of the gate's own. Gives it as it then stands. */
export function close(
  runtime: Runtime,
  { scope, id }: HeldProposal,
  status: 'cancelled' | 'rejected',
  refusal: Refusal,
): Promise<Answered> {
  return attempt(async () => {
    const loaded = await load(runtime, scope, id);
    // An approver that fails does not undo the answer that someone else gave meanwhile.
    const closable =
      loaded.ok && (status === 'cancelled' ? isOpen(loaded.held.status) : loaded.held.status === 'pending');
    return closable ? done(await move(runtime, loaded.held, status, { refusal })) : loaded;
  });
}
