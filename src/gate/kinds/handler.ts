import { onAbort } from '../../core/abort.js';
import { CountersignError, messageOf } from '../../core/errors.js';
import { refuse } from '../../core/result.js';
import type { Effect } from '../../policy/effect.js';
import type { ProposedAction } from '../../proposals/proposal.js';
import type { AnyHandler, CallContext, Claim } from '../call.js';
import type { HandlerCall } from '../options.js';
import { getConversation } from '../state/conversations.js';
import { CANCELLED, UNKNOWN } from '../state/proposal-row.js';
import type { ActionKind, Executed } from './kind.js';

const ABORTED = Symbol('aborted');
const STOPPED = refuse('cancelled', 'This was stopped before it ended. It only reads, so nothing was changed.');
const INTERRUPTED = refuse('failed', 'The process stopped while this was running. It only reads, so try it again.');

/** Thrown by an adapter's handler, before it has done anything, for an action that it cannot carry out, such as an amendment. */
export class CannotRun extends Error {}

function onlyReads(effect: Effect): boolean {
  if (effect.kind === 'run') return effect.status === 'understood';
  if (effect.kind === 'tool') return effect.declared;
  return effect.kind === 'net' ? !effect.changes : effect.kind === 'read';
}

/** Whether an action changes nothing, so that it is of no concern whether an interrupted run of it got to its end. */
export function changesNothing(kind: ProposedAction['kind'], effects: readonly Effect[]): boolean {
  return kind !== 'consent' && effects.length > 0 && effects.every(onlyReads);
}

/** Calls a handler, and stops waiting for it when the caller aborts or the conversation is cancelled. */
export async function callHandler({ gate, signal }: CallContext, claim: Claim, handler: AnyHandler): Promise<Executed> {
  if (signal?.aborted) return { outcome: CANCELLED, status: 'cancelled' };
  const { conversation, action, judgement } = claim.checked;
  // Node builds a controller's signal only when it is read, and most handlers never read it.
  const controller = new AbortController();
  let stopWaiting: (outcome: typeof ABORTED) => void = () => {};
  const abort = (): void => {
    controller.abort(signal?.reason);
    stopWaiting(ABORTED);
  };
  if (claim.lease) {
    claim.lease.onRenew = async () => {
      for (const { scope, id } of conversation.lineage)
        if ((await getConversation(gate.ledger, scope, id))?.status === 'cancelled') abort();
    };
  }
  const given: HandlerCall = {
    proposalId: claim.proposal?.id ?? '',
    get signal() {
      return controller.signal;
    },
    context: conversation.context,
    scope: conversation.scope,
    requester: conversation.requester,
  };
  const running = { conversation, abort };
  gate.running.add(running);
  const unlisten = onAbort(signal, abort);
  try {
    const value = await new Promise((resolve, reject) => {
      stopWaiting = resolve;
      Promise.resolve(handler(action, given)).then(resolve, reject);
    });
    if (value !== ABORTED) return { outcome: { ok: true, value } };
    return changesNothing(action.kind, judgement.effects)
      ? { outcome: STOPPED, status: 'cancelled' }
      : { outcome: UNKNOWN, status: 'unknown' };
  } catch (error) {
    if (error instanceof CannotRun) {
      const why = claim.proposal?.data.terms.amends
        ? 'a person amended this call, and their version cannot be used'
        : 'this call cannot be carried out as it was checked';
      return { outcome: refuse('invalid', `Nothing ran: ${why}. ${error.message}`), status: 'refused' };
    }
    return { outcome: refuse('failed', `It ran and failed: ${messageOf(error)}`) };
  } finally {
    gate.running.delete(running);
    unlisten();
  }
}

/** An action that the host's own function carries out: a tool call, a request, or a command outside the sandbox. */
export const handlerKind: ActionKind = {
  checkCanRun(_, kind, handler) {
    if (typeof handler === 'function') return;
    const fix = 'Pass the function that carries it out.';
    throw new CountersignError('no_handler', 'handler', `a ${kind} action needs a handler`, fix);
  },

  execute: (call, claim) => callHandler(call, claim, call.handler as AnyHandler),

  recover(_, { data: { terms } }, lapsed) {
    if (!lapsed) return undefined;
    return changesNothing(terms.kind, terms.effects)
      ? { status: 'failed', refusal: INTERRUPTED }
      : { status: 'unknown', refusal: UNKNOWN };
  },
};
