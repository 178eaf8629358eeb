import type { Action } from '../../core/action.js';
import { bytesOf } from '../../core/bytes.js';
import { isPlainObject } from '../../core/json.js';
import type { Refusal } from '../../core/result.js';
import type { Conversation, RunOptions, RunResult } from '../../gate/conversation-api.js';
import type { HandlerCall } from '../../gate/options.js';

/** What an adapter knows of a tool's results, for the rules that remember. */
export type ResultTraits = Pick<RunOptions, 'openWorld' | 'resultOf'>;

/** Whether an MCP tool with these annotations reaches the outside world. By the protocol, it does unless it says not. */
export const isOpenWorld = (annotations: unknown): boolean => Object(annotations).openWorldHint !== false;

/** One of a model's tool calls, as the gate sees it. */
export interface GatedCall<Value = unknown> extends Pick<ResultTraits, 'openWorld'> {
  /** What is judged, and shown to a person. */
  readonly action: Action;
  /** Set for a command that the gate's sandbox runs. What there is to ask about is known only once it has run. */
  readonly confined?: boolean | undefined;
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
  traits: ResultTraits = {},
): GatedCall<Value> {
  const action = { kind: 'tool', name, input } as const;
  return {
    action,
    openWorld: traits.openWorld,
    run: (options) =>
      chat.run(action, (stored, call) => execute(structuredClone(stored.input), call), { ...options, ...traits }),
  };
}

/** A JSON replacer for values that `JSON.stringify` would otherwise leave empty, turn into `null`, or throw on. */
function jsonReplacer(_key: string, item: unknown): unknown {
  if (typeof item === 'bigint' || (typeof item === 'number' && !Number.isFinite(item))) return `${item}`;
  if (typeof item !== 'object' || item === null) return item;
  if (item instanceof Map || item instanceof Set || item instanceof Headers || item instanceof URLSearchParams)
    return [...item];
  if (item instanceof Error) return { ...item, name: item.name, message: item.message };
  if (item instanceof ArrayBuffer || item instanceof DataView) return [...bytesOf(item)];
  return item instanceof RegExp ? `${item}` : item;
}

/** A result as JSON for a model. For one that has no such form, it is a sentence that says so. */
export function valueJson(value: unknown): string | undefined {
  try {
    return JSON.stringify(value, jsonReplacer);
  } catch {
    return JSON.stringify('It ran, so do not repeat it, but its result is withheld: it is circular or too large.');
  }
}

/** Copies plain JSON, and gives `undefined` for anything else. The depth stops it on a cycle. */
function copyOfJson(value: unknown, depth = 0): unknown {
  if (typeof value !== 'object' || value === null)
    return value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)
      ? value
      : undefined;
  if (depth > 20 || 'toJSON' in value || !(Array.isArray(value) || isPlainObject(value))) return undefined;
  const copy = (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
  for (const key of Object.keys(copy)) {
    copy[key] = copyOfJson(copy[key], depth + 1);
    if (copy[key] === undefined) return undefined;
  }
  return copy;
}

/** A result as plain data for a model. Most results are that already, and copying them is far quicker than parsing. */
export const valueData = (value: unknown): unknown => copyOfJson(value) ?? JSON.parse(valueJson(value) ?? 'null');

/** A value as text for a model. */
function valueText(value: unknown): string {
  return typeof value === 'string' ? value : (valueJson(value) ?? '');
}

/** An outcome as text for a model: the refusal, or the value after any note of an amendment. */
export function outcomeText(outcome: RunResult | Refusal): string {
  if (!outcome.ok) return outcome.message;
  return outcome.note === undefined ? valueText(outcome.value) : `${outcome.note}\n\n${valueText(outcome.value)}`;
}
