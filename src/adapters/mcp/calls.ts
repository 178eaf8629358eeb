import type { Action } from '../../core/action.js';
import { sha256 } from '../../core/digest.js';
import type { Conversation, RunResult } from '../../gate/conversation-api.js';
import { encodeBlobs } from './blobs.js';
import type { Fields } from './fields.js';

/** The key in `_meta` that carries a waiting call's id, to the client and back. */
const CALL_ID = 'countersign/callId';

const MAX_WAITING = 1000;
const NOT_RUN = "This needs a person's approval, and has not run.";
const NOT_APPLIED = "The command ran in the sandbox. Its changes need a person's approval, and are not applied yet.";
const AGAIN = 'Tell the user, and once they have answered, make exactly the same call again.';

/** Returns a message if the files that a call would change have changed since the call was first made. */
export type Recheck = () => string | undefined;

/** What must be remembered about a waiting call until it is repeated. */
export interface WaitingCall {
  readonly callId: string;
  readonly recheck?: Recheck | undefined;
}

/*
 * MCP has no call ids, so a waiting call is known by its action: a model's repeat of it takes up the answer. This is
 * kept for the process, since over HTTP each request may get a server of its own.
 */
const waiting = new Map<string, WaitingCall>();

/** Runs a call under the id that the client gave, or that of the same call if it is waiting, or else a new one. */
export async function resumable<Value>(
  chat: Conversation,
  action: Action,
  given: Partial<WaitingCall>,
  run: (waitingCall: WaitingCall) => Promise<RunResult<Value>>,
): Promise<RunResult<Value> & { readonly callId: string }> {
  const keyOf = (): string => sha256(JSON.stringify([chat.scope, chat.id, action], inKeyOrder));
  const known = waiting.size > 0 ? waiting.get(keyOf()) : undefined;
  const waitingCall =
    known && (given.callId ?? known.callId) === known.callId
      ? known
      : { callId: given.callId ?? crypto.randomUUID(), recheck: given.recheck };
  const outcome = await run(waitingCall);
  if (!outcome.ok && outcome.code === 'pending') waiting.set(keyOf(), waitingCall);
  else if (waitingCall === known) waiting.delete(keyOf());
  if (waiting.size > MAX_WAITING) waiting.delete(waiting.keys().next().value as string);
  return { ...outcome, callId: waitingCall.callId };
}

function inKeyOrder(_: string, value: unknown): unknown {
  const isRecord = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isRecord ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** The call id in a request's `_meta`. */
export function callIdIn(params: Fields): string | undefined {
  const id = params._meta?.[CALL_ID];
  return typeof id === 'string' ? id : undefined;
}

/** A server's answer to a call, if it is the tool's result, and not a request for input or the handle of a task. */
export function finalResult(result: Fields | undefined): { readonly result: Fields } | undefined {
  const isFinal = result && (result.resultType ?? 'complete') === 'complete' && result.task === undefined;
  return isFinal ? { result } : undefined;
}

/** A tool result that tells the model why nothing ran. */
export function errorResult(text: string): Fields {
  return { content: [{ type: 'text', text }], isError: true };
}

/** An outcome as a tool result. */
export function toolResult(outcome: RunResult<Fields> & { readonly callId: string }): Fields {
  if (!outcome.ok) {
    if (outcome.code !== 'pending') return errorResult(outcome.message);
    const state = outcome.proposal.kind === 'changes' ? NOT_APPLIED : NOT_RUN;
    return { ...errorResult(`${state} ${AGAIN}`), _meta: { [CALL_ID]: outcome.callId } };
  }
  const { note } = outcome;
  const value = encodeBlobs(outcome.value);
  return note ? { ...value, content: [{ type: 'text', text: note }, ...(value.content ?? [])] } : value;
}
