import { refuse } from '../../core/result.js';
import type { Approver } from '../options.js';
import type { Runtime } from '../runtime.js';
import { type HeldProposal, whyClosed } from '../state/proposals.js';
import { type Answered, answerSchema, close, resolve } from './answer.js';
import { PENDING } from './apply.js';
import { awaitAnswer, changed, requestFor } from './run.js';
import { load } from './settle.js';
import { reviewOf } from './views.js';

const NOT_CONFIRMED = refuse('cancelled', 'The approval was not confirmed, so it was withdrawn and nothing ran.');

/** Has an approval that was never applied confirmed. That adds no authority, so only a no is recorded. */
async function confirm(runtime: Runtime, held: HeldProposal, approver: Approver): Promise<Answered> {
  const reviewed = reviewOf(runtime, held);
  if (!reviewed.ok) return reviewed;
  const stop = new AbortController();
  let reply: { readonly given?: Awaited<ReturnType<Approver>> } | undefined;
  const asking = (async () => {
    reply = { given: await approver(requestFor(runtime, held, reviewed.review, stop.signal)) };
  })().catch(() => {
    reply = {};
  });
  try {
    let now: Answered = { ok: true, held };
    do now = await changed(runtime, now.held, undefined, asking);
    while (now.ok && now.held.status === 'approved' && !reply);
    if (!now.ok || now.held.status !== 'approved') return now;
    if (reply?.given?.decision === 'defer') return PENDING;
    const { data: answer } = answerSchema.safeParse(reply?.given);
    if (answer?.decision === 'approve' && answer.digest === held.data.digest) return now;
    return await (answer?.decision === 'reject'
      ? resolve(runtime, held.scope, held.id, { by: answer.by, outcome: 'cancelled' })
      : close(runtime, held, 'cancelled', NOT_CONFIRMED));
  } finally {
    stop.abort();
  }
}

/** Puts an open proposal to an approver, and follows amendments. Gives the one that is approved, or why none is. */
export async function ask(runtime: Runtime, held: HeldProposal, approver: Approver): Promise<Answered> {
  let now: Answered = { ok: true, held };
  if (held.status === 'approved') now = await confirm(runtime, held, approver);
  else if (held.status === 'pending') now = await awaitAnswer(runtime, held, { approver, wait: false });
  if (!now.ok || now.held.status === 'approved') return now;
  const { status, scope, data } = now.held;
  if (status === 'pending') return PENDING;
  if (data.supersededBy === undefined || now.held === held) return whyClosed(now.held);
  const next = await load(runtime, scope, data.supersededBy);
  return next.ok && next.held.status !== 'approved' ? ask(runtime, next.held, approver) : next;
}
