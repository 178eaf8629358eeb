import type { RunContext } from '@openai/agents';
import type { Refusal } from '../../core/result.js';
import type { Conversation } from '../../gate/conversation-api.js';
import type { Proposal } from '../../proposals/proposal.js';
import { Continuation } from '../shared/continuation.js';

/** A call that a run was paused for. */
export interface PausedCall {
  readonly callId: string;
  readonly proposal?: Proposal | undefined;
}

/** The latest pause that each run of this process has resumed from. */
const resumed = new WeakMap<RunContext, { continuation: Continuation; callIds: readonly string[] }>();

/** Notes that a run resumes from these calls. */
export function markResuming(chat: Conversation, context: RunContext, calls: readonly PausedCall[]): Continuation {
  // A call id may come again in a later run, so a pause is known by its proposals.
  const continuation = new Continuation(
    chat,
    calls.flatMap(({ proposal }) => proposal?.id ?? []),
  );
  resumed.set(context, { continuation, callIds: calls.map(({ callId }) => callId) });
  return continuation;
}

/** The continuation that a resumed call belongs to. The host may have resumed it without `guard.resume`. */
export function continuationOf(chat: Conversation, context: RunContext, call: PausedCall): Continuation {
  const known = resumed.get(context);
  return known?.callIds.includes(call.callId) ? known.continuation : markResuming(chat, context, [call]);
}

/** Refuses a new call of a resumed run, if another run has gone on from the same pause. */
export function refusalOfNewCall(context: RunContext, callId: string): Promise<Refusal | undefined> | undefined {
  const known = resumed.get(context);
  return known && !known.callIds.includes(callId) ? known.continuation.refusal() : undefined;
}

export const continuationIn = (context: RunContext): Continuation | undefined => resumed.get(context)?.continuation;

const uncounted = new WeakMap<object, number>();

/**
 * A number that grows with each answer of the model. The SDK's count of requests is the only sign of one, and a model
 * that reports no usage, as scripted ones often do, leaves that count as it is. So those answers are counted here.
 */
export function answersIn({ usage }: RunContext): number {
  if (!uncounted.has(usage)) {
    uncounted.set(usage, 0);
    const { add } = usage;
    const value: typeof add = (more) => {
      if (!more.requests) uncounted.set(usage, (uncounted.get(usage) ?? 0) + 1);
      add.call(usage, more);
    };
    Object.defineProperty(usage, 'add', { value, configurable: true, writable: true });
  }
  return usage.requests + (uncounted.get(usage) ?? 0);
}

/** For each run of `advance`, the function that saves what it has done so far. */
export const progressSavers = new WeakMap<RunContext, () => Promise<void>>();

/** Call it when the SDK asks whether a tool is enabled, which it does before each request to the model. */
export function beforeModel(context: RunContext): Promise<void> | undefined {
  continuationIn(context)?.stopIfCutShort();
  return progressSavers.get(context)?.();
}
