import type { Action } from '../../core/action.js';
import { digestOf } from '../../core/digest.js';
import type { Refusal } from '../../core/result.js';
import type { Conversation } from '../../gate/conversation-api.js';
import { PASSING } from '../../gate/steps/propose.js';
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
  readonly callId: string;
  /** Absent where the call was refused; `run` then gives the refusal. */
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

let aborted: AbortSignal | undefined;

/** Proposes with a signal that has already fired: what is stored or refused comes back, and no proposal is made. */
function peek(chat: Conversation, action: Action, callId: string): ReturnType<Conversation['propose']> {
  aborted ??= AbortSignal.abort();
  return chat.propose(action, { callId, signal: aborted });
}

/** Where an action is refused as things stand, gives a call id of no series that holds the refusal. */
async function refusedNow(chat: Conversation, action: Action): Promise<Filed | undefined> {
  const callId = crypto.randomUUID();
  const judged = await peek(chat, action, callId);
  return !judged.ok && judged.code === 'cancelled' ? undefined : { callId };
}

/** Whether a refusal says only that the call id is taken. */
const isTaken = ({ code }: Refusal): boolean => code === 'call_id_reused' || code === 'already_applied';

/** Proposes a call that the model has only just made. It never gets the outcome of an earlier call with the same id. */
export async function fileNewCall(chat: Conversation, action: Action, id: string, ask = false): Promise<Filed> {
  // Asked first, since a refusal under the model's id could not be told from one that an earlier call left there.
  let refused = await refusedNow(chat, action);
  const series = seriesOf(chat, action, id);
  while (!refused) {
    const callId = series.next().value;
    const asked = await chat.propose(action, { callId, ask });
    if (asked.ok && isOpen(asked.proposal)) return { callId, proposal: asked.proposal };
    if (asked.ok || isTaken(asked)) continue;
    refused = PASSING.includes(asked.code) ? { callId } : await refusedNow(chat, action);
  }
  return refused;
}

/** Finds a call that comes back from a framework's stored state. With other arguments than before, it is refused. */
export async function findCall(chat: Conversation, action: Action, id: string): Promise<Filed> {
  let found: Filed = { callId: id };
  const series = seriesOf(chat, action, id);
  while (!(found.proposal && isOpen(found.proposal))) {
    const callId = series.next().value;
    const stored = await (callId === id ? chat.propose(action, { callId }) : peek(chat, action, callId));
    if (stored.ok) found = { callId, proposal: stored.proposal };
    // Any other refusal ends the series, unless it is left over from a time when the action was refused.
    else if (!isTaken(stored) && (PASSING.includes(stored.code) || (await refusedNow(chat, action)))) break;
  }
  return found;
}
