import type { Action } from '../../core/action.js';
import { digestOf } from '../../core/digest.js';
import type { Conversation } from '../../gate/conversation-api.js';
import type { Proposal } from '../../proposals/proposal.js';

/*
 * The gate takes a call id to mean one call for good, while some models name every call `call_0`. So a call is filed
 * under the model's id if that is free, and otherwise under the next of a numbered series for that id and action.
 * A resumed call is the newest of its series: at worst, an old history then sets off an identical action that has its
 * own approval, once.
 */

/** Where the gate keeps a call. */
export interface Filed {
  /** What `run` takes. */
  readonly callId?: string | undefined;
  /** Absent where the call has nothing to wait for; `run` then runs or refuses it. */
  readonly proposal?: Proposal | undefined;
}

const isOpen = ({ status }: Proposal): boolean => status === 'pending' || status === 'approved';

/** How far each series is known to have got. All before that place is closed for good, so it is not read again. */
const reached = new WeakMap<Conversation, Map<string, number>>();

/** The call ids of a series, from the newest that is known. A place is noted once the next one is asked for. */
function* seriesOf(chat: Conversation, action: Action, id: string): Generator<string, never> {
  yield id;
  const series = `${id} ${digestOf(action)}`;
  const places = reached.get(chat) ?? new Map<string, number>();
  reached.set(chat, places);
  for (let place = places.get(series) ?? 1; ; place++) {
    yield `${series} ${place}`;
    places.set(series, place);
  }
}

/**
 * Proposes a call that the model has only just made, if it has to wait. It never gets the outcome of an earlier call
 * with the same id. One that runs or is refused at once cannot come back, and so needs no id.
 */
export async function fileNewCall(chat: Conversation, action: Action, id: string, ask = false): Promise<Filed> {
  for (const series = seriesOf(chat, action, id); ; ) {
    const callId = series.next().value;
    const found = await chat.peek(action, { callId, ask });
    if (!found.ok) return {};
    if (found.proposal && isOpen(found.proposal)) return { callId, proposal: found.proposal };
    if (found.used) continue;
    // With `ask`, whatever is not refused waits.
    if (!found.asks && !ask) return {};
    const asked = await chat.propose(action, { callId, ask });
    if (asked.ok) return { callId, proposal: asked.proposal };
    if (asked.code !== 'call_id_reused') return { callId };
  }
}

/** Finds a call that comes back from a framework's stored state. With other arguments than before, it is refused. */
export async function findCall(chat: Conversation, action: Action, id: string): Promise<Filed> {
  const series = seriesOf(chat, action, id);
  const first = await chat.propose(action, { callId: series.next().value });
  let found: Filed = { callId: id, proposal: first.ok ? first.proposal : undefined };
  while (!(found.proposal && isOpen(found.proposal))) {
    const callId = series.next().value;
    const stored = await chat.peek(action, { callId });
    if (!stored.ok || !stored.used) break;
    if (stored.proposal) found = { callId, proposal: stored.proposal };
  }
  return found;
}
