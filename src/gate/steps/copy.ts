import { canonicalJson } from '../../core/canonical.js';
import { messageOf } from '../../core/errors.js';
import { isPlainObject } from '../../core/json.js';
import { type Result, refuse } from '../../core/result.js';
import { invalidAction } from '../../policy/action-schema.js';

const MAX_CHARACTERS = 64 * 1024 * 1024;
const MAX_VALUES = 4_000_000;
// Below what a digest takes, since a proposal holds its action a few levels down.
const MAX_DEPTH = 128;

const TOO_LARGE = refuse(
  'too_large',
  'The action holds more than 64 MiB of text or 4,000,000 values. Split it into smaller ones.',
);
const TOO_DEEP = invalidAction(`it is circular or nested more than ${MAX_DEPTH} deep`);
const NOT_JSON = invalidAction('it is not plain JSON');

/**
 * Gives a frozen copy of plain JSON, reading each value once, and stops as soon as a limit is passed. Keys keep their
 * order, as a reviewer reads an input best the way it was written.
 */
export function frozenCopy<T>(given: unknown): Result<{ readonly value: T }> {
  let characters = 0;
  let values = 0;

  function copyText(text: string): string {
    characters += text.length;
    if (characters > MAX_CHARACTERS) throw TOO_LARGE;
    if (!text.isWellFormed()) throw NOT_JSON;
    return text;
  }

  function copy(value: unknown, depth: number): unknown {
    if (++values > MAX_VALUES) throw TOO_LARGE;
    if (typeof value === 'string') return copyText(value);
    // JSON has no negative zero.
    if (value === 0) return 0;
    if (value === null || typeof value === 'boolean' || Number.isFinite(value)) return value;
    if (depth > MAX_DEPTH) throw TOO_DEEP;
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      for (const item of value) items.push(copy(item, depth + 1));
      return Object.freeze(items);
    }
    if (!isPlainObject(value)) throw NOT_JSON;
    const fields: Record<string, unknown> = {};
    for (const key of Object.keys(value)) {
      const field = value[key];
      if (field === undefined) continue;
      // Assigning to this key would set the prototype.
      if (key === '__proto__') Object.defineProperty(fields, key, { value: copy(field, depth + 1), enumerable: true });
      else fields[copyText(key)] = copy(field, depth + 1);
    }
    return Object.freeze(fields);
  }

  try {
    return { ok: true, value: copy(given, 0) as T };
  } catch (fault) {
    if (fault === TOO_LARGE) return TOO_LARGE;
    if (fault === TOO_DEEP) return TOO_DEEP;
    return fault === NOT_JSON ? whyNotJson(given) : invalidAction(messageOf(fault));
  }
}

/** Serialising names the place and the kind of the fault. */
function whyNotJson(value: unknown): typeof NOT_JSON {
  try {
    canonicalJson(value);
    return NOT_JSON;
  } catch (error) {
    return invalidAction(messageOf(error));
  }
}
