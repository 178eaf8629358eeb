import type { Runtime } from '../runtime.js';
import { conversationEvent, getConversation, type HeldConversation } from '../state/conversations.js';
import { attempt, RETRY, revise } from '../state/ledger.js';
import { CANCELLED, type HeldProposal } from '../state/proposals.js';
import { close } from './answer.js';

/** Ends a conversation and its descendants. The first write alone stops them all, since every call reads its ancestors. */
export async function cancelConversation(
  runtime: Runtime,
  scope: string,
  id: string,
  by: string | undefined,
): Promise<void> {
  const { ledger } = runtime;
  try {
    await attempt(async () => {
      const held = await getConversation(runtime, scope, id);
      if (held?.status !== 'live') return true;
      const next = revise(held, { status: 'cancelled' });
      return (
        (await ledger.commit(scope, { put: [next], events: [conversationEvent(runtime, next, 'closed', by)] })) || RETRY
      );
    });
  } finally {
    for (const running of runtime.running) if (running.scope === scope && running.lineage.includes(id)) running.abort();
  }
  for (const held of await ledger.all<HeldProposal>({
    kind: 'proposal',
    scope,
    owner: id,
    status: ['pending', 'approved'],
  })) {
    await close(runtime, held, 'cancelled', CANCELLED);
  }
  for (const child of await ledger.all<HeldConversation>({ kind: 'conversation', scope, owner: id })) {
    await cancelConversation(runtime, scope, child.id, by);
  }
}
