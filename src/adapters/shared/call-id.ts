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
  readonly callId: string;
  /** Absent where the call was refused; `run` then gives the refusal. */
  readonly proposal?: Proposal | undefined;
}

const isOpen = ({ status }: Proposal): boolean => status === 'pending' || status === 'approved';
const numbered = (id: string, action: Action, place: number): string => `${id} ${digestOf(action)} ${place}`;

let aborted: AbortSignal | undefined;

/** Proposes with a signal that has already fired: what is stored or refused comes back, and no proposal is made. */
function peek(chat: Conversation, action: Action, callId: string): ReturnType<Conversation['propose']> {
  aborted ??= AbortSignal.abort();
  return chat.propose(action, { callId, signal: aborted });
}

/** Proposes a call that the model has only just made. It never gets the outcome of an earlier call with the same id. */
export async function fileNewCall(chat: Conversation, action: Action, id: string): Promise<Filed> {
  // A refusal is kept apart from the series, where it would answer for a later call after the mode or a file changed.
  const apart = crypto.randomUUID();
  const judged = await peek(chat, action, apart);
  if (judged.ok || judged.code !== 'cancelled') return { callId: apart };
  for (let place = 0, refusals = 0; refusals < 3; place++) {
    const callId = place === 0 ? id : numbered(id, action, place);
    const asked = await chat.propose(action, { callId });
    if (asked.ok && isOpen(asked.proposal)) return { callId, proposal: asked.proposal };
    // Any other refusal was left by a replay, or else the action stopped being acceptable a moment ago.
    if (!asked.ok && asked.code !== 'call_id_reused' && asked.code !== 'already_applied') refusals++;
  }
  return { callId: apart };
}

/** Finds a call that comes back from a framework's stored state. With other arguments than before, it is refused. */
export async function findCall(chat: Conversation, action: Action, id: string): Promise<Filed> {
  const first = await chat.propose(action, { callId: id });
  let found: Filed = { callId: id, proposal: first.ok ? first.proposal : undefined };
  if (!first.ok && first.code !== 'call_id_reused' && first.code !== 'already_applied') return found;
  for (let place = 1; !(found.proposal && isOpen(found.proposal)); place++) {
    const callId = numbered(id, action, place);
    const later = await peek(chat, action, callId);
    if (later.ok) found = { callId, proposal: later.proposal };
    else if (later.code !== 'already_applied') break;
  }
  return found;
}
