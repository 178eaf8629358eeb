import type { Action } from '../../core/action.js';
import type { Refusal } from '../../core/result.js';
import type { Conversation, RunOptions, RunResult } from '../../gate/conversation-api.js';
import type { HandlerCall } from '../../gate/options.js';

/** One call of a model's, as the gate sees it. */
export interface GatedCall<Value = unknown> {
  /** What is judged, and shown to a person. */
  readonly action: Action;
  /** Takes the action through the gate. */
  run(options?: RunOptions): Promise<RunResult<Value>>;
}

/**
 * A call of one of the host's own tools. `execute` gets the stored input, which a person may have amended, as a copy
 * of its own: the gate's is frozen, and a tool written for a framework may well change its input.
 */
export function hostCall<Value>(
  chat: Conversation,
  name: string,
  input: unknown,
  execute: (input: unknown, call: HandlerCall) => Value | Promise<Value>,
): GatedCall<Value> {
  const action = { kind: 'tool', name, input } as const;
  return {
    action,
    run: (options) => chat.run(action, (stored, call) => execute(structuredClone(stored.input), call), options),
  };
}

/** A value as text for a model. */
export function valueText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}

/** An outcome as text for a model: the refusal, or the value after any note of an amendment. */
export function outcomeText(outcome: RunResult | Refusal): string {
  if (!outcome.ok) return outcome.message;
  return outcome.note === undefined ? valueText(outcome.value) : `${outcome.note}\n\n${valueText(outcome.value)}`;
}
