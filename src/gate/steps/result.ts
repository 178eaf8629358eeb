import { CountersignError, messageOf } from '../../core/errors.js';
import { isPlainObject, type Json } from '../../core/json.js';
import { type Result, refuse } from '../../core/result.js';
import type { Engine } from '../../policy/engine.js';
import type { ProposedAction } from '../../proposals/proposal.js';
import type { Redactor } from '../../redaction/redactor.js';
import type { ValueFinding, ValueOptions } from '../../redaction/value.js';
import { decodeResult, encodeResult } from './result-encoding.js';

/** What these steps need of a gate. */
interface ResultContext {
  readonly redactors: { readonly model: Redactor; readonly storage: Redactor };
  engine(): Engine;
}

/** What is stored of a result. */
interface StoredResult {
  readonly value?: Json | undefined;
  readonly valueForm?: 'encoded' | 'dropped' | undefined;
}

/** Whether a value, or plain data around it, holds something whose content comes later and so cannot be redacted. */
function holdsLazy(root: unknown): boolean {
  const found = new Set([root]);
  for (const value of found) {
    if (typeof value !== 'object' || value === null) continue;
    const isPlain = Array.isArray(value) || isPlainObject(value);
    if (Symbol.asyncIterator in value || (!isPlain && value instanceof ReadableStream)) return true;
    // A response or a blob, a promise, and an iterator.
    const { arrayBuffer, then, next } = value as Record<string, unknown>;
    if (typeof arrayBuffer === 'function' || typeof then === 'function' || typeof next === 'function') return true;
    const items = Array.isArray(value)
      ? value
      : value instanceof Map || value instanceof Set
        ? value.values()
        : isPlain
          ? Object.values(value)
          : [];
    for (const item of items) if (typeof item === 'object') found.add(item);
  }
  return false;
}

/** Where a tool's own result lies in what a handler gives: there itself, in an MCP reply, or in a LangChain message. */
const RESULT_PLACES = [
  '',
  'result.structuredContent.',
  'result.content.text.',
  'message.content.',
  'message.artifact.',
];

function optionsFor(gate: ResultContext, action: ProposedAction): ValueOptions | undefined {
  const fields = action.kind === 'tool' ? gate.engine().tools.get(action.name)?.publicFields : undefined;
  return fields && { publicFields: RESULT_PLACES.flatMap((place) => fields.map((field) => place + field)) };
}

/** Whether more of a word stands right before or after a secret. It counts as so where the path leads to no string. */
function isInsideWord(root: unknown, { path, start, end }: ValueFinding): boolean {
  const text = path.reduce((part, key) => (part as Record<PropertyKey, unknown> | undefined)?.[key], root);
  return typeof text !== 'string' || /\w/.test(text.charAt(start - 1)) || /[^\s"'`\\\x1b]/.test(text.charAt(end));
}

/**
 * Prepares a handler's result for the model. It is intact apart from its secrets, or it is refused.
 * @param echoes - Hides the secrets that the action itself carried.
 */
export function shapeResult(
  gate: ResultContext,
  action: ProposedAction,
  given: unknown,
  echoes: Redactor | undefined,
): Result<{ readonly value: unknown }> {
  const withheld = (why: string) =>
    refuse('failed', `It ran, so do not repeat it, but its result is withheld: ${why}.`);
  try {
    const options = optionsFor(gate, action);
    // Redaction comes first, since it stops at a value whose getters lead on for ever.
    const read = echoes ? echoes.value(given, options).value : given;
    const first = gate.redactors.model.value(read, options);
    // Where two secrets share a word, hiding one can bring the other to light.
    const mayShowMore = first.findings.some((finding) => isInsideWord(read, finding));
    const { value } = mayShowMore ? gate.redactors.model.value(first.value, options) : first;
    if (!holdsLazy(given)) return { ok: true, value };
    return withheld('the handler gave a stream, a response, a blob or a promise, which cannot be redacted');
  } catch (error) {
    return withheld(error instanceof CountersignError ? error.problem : `redacting it failed (${messageOf(error)})`);
  }
}

/** What to store of a shaped result, for a repeat of its call. */
export function storeResult(gate: ResultContext, action: ProposedAction, value: unknown): StoredResult {
  const { storage, model } = gate.redactors;
  if (value === undefined) return {};
  try {
    const { json, isPlain } = encodeResult(
      storage === model ? value : storage.value(value, optionsFor(gate, action)).value,
    );
    return isPlain ? { value: json } : { value: json, valueForm: 'encoded' };
  } catch {
    return { valueForm: 'dropped' };
  }
}

/** What a repeat of a call gives. */
export function restoreResult({ value, valueForm }: StoredResult): Result<{ readonly value: unknown }> {
  if (valueForm !== 'dropped') return { ok: true, value: valueForm === 'encoded' ? decodeResult(value) : value };
  const why = 'Its result was too large to keep, or not data, so it cannot be given again.';
  return refuse('already_applied', `This already ran, and runs only once. ${why}`);
}
