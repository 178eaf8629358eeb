import { MINUTE, type Runtime } from '../runtime.js';
import { getConversation, type HeldConversation, IDLE_MS } from '../state/conversations.js';
import { type Held, revise } from '../state/ledger.js';
import type { HeldProposal } from '../state/proposals.js';
import { settle } from './settle.js';

const BATCH = 100;

/** Call ids, sightings and grants last as long as their conversation does. */
async function keepOrDrop(runtime: Runtime, held: Held<unknown>): Promise<unknown> {
  const owner = await getConversation(runtime, held.scope, held.owner);
  const live = owner?.status === 'live' && owner.due !== null;
  return runtime.ledger.commit(
    held.scope,
    live ? { put: [revise(held, { due: runtime.clock.now() + IDLE_MS })] } : { remove: [held] },
  );
}

/** An idle conversation ends, so that dropping its call ids can never let one of them run again. */
function end(runtime: Runtime, held: HeldConversation): Promise<unknown> {
  return runtime.ledger.commit(held.scope, { put: [revise(held, { status: 'cancelled', due: null, spare: true })] });
}

const CHORES = {
  proposal: (runtime: Runtime, held: Held<unknown>) => settle(runtime, held as HeldProposal),
  conversation: (runtime: Runtime, held: Held<unknown>) => end(runtime, held as HeldConversation),
  call: keepOrDrop,
  sighting: keepOrDrop,
  grant: keepOrDrop,
} as const;

/**
 * Does what time has made due, in every scope. It rides on ordinary calls, once a minute and a batch at a time, so a
 * gate has no timer of its own and suits a serverless host. The first time, it also mends edits that a crash cut off.
 */
export async function upkeep(runtime: Runtime): Promise<void> {
  const { ledger, clock } = runtime;
  const now = clock.now();
  const first = runtime.nextUpkeep === 0;
  runtime.nextUpkeep = now + MINUTE;
  for (const kept of Object.values(runtime.unstored)) {
    for (const [id, { expiresAt }] of kept) if (expiresAt <= now) kept.delete(id);
  }
  if (first && runtime.options.workspace) {
    for (const held of await ledger.all<HeldProposal>({ kind: 'proposal', status: ['running', 'reverting'] }))
      await settle(runtime, held);
  }
  for (const [kind, chore] of Object.entries(CHORES)) {
    const due = await ledger.list({ kind, dueBy: now, limit: BATCH });
    const ours = due.filter(({ foreign }) => !foreign);
    let progress = false;
    for (const held of ours) progress = (await chore(runtime, held)) !== held || progress;
    if (progress && due.length === BATCH) runtime.nextUpkeep = now;
  }
}
