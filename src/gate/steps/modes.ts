import { type Refusal, type Result, refuse } from '../../core/result.js';
import { conversationEvent, type HeldConversation } from '../state/conversations.js';
import { RETRY, type Retry, revise } from '../state/ledger.js';
import type { Court } from './assess.js';

/** Changes a conversation's mode on the host's word. */
export async function setMode(
  { runtime, engine, seat }: Court,
  mode: string,
  by: string | undefined,
): Promise<Result | Retry> {
  const [own] = seat.lineage;
  const next = revise(own, { data: { ...own.data, mode: engine.mode(mode).name, askedIn: undefined } });
  const events = [conversationEvent(runtime, next, 'mode_changed', by)];
  return (await runtime.ledger.commit(seat.scope, { put: [next], events })) ? { ok: true } : RETRY;
}

/** Uses up a turn's one request for another mode. Gives the row that records it, or the reason not to ask. */
export function spendModeRequest(
  { engine, seat }: Court,
  mode: string,
  turn: string | undefined,
): HeldConversation[] | Refusal {
  const [own, parent] = seat.lineage;
  if (!engine.modes.has(mode) || mode === seat.mode)
    return refuse('invalid', `The mode is ${seat.mode}, and cannot be switched to ${mode}.`);
  if (parent)
    return refuse('denied', 'A subagent cannot change its mode. Report what you need to the agent that started you.');
  // A handle that has started no turn cannot tell a new one from the last.
  if (own.data.askedIn !== undefined && (turn === undefined || own.data.askedIn === turn)) {
    return refuse('denied', `You already asked to switch mode in this turn. Go on in ${seat.mode} mode.`);
  }
  return [revise(own, { data: { ...own.data, askedIn: turn ?? '' } })];
}
