import { CountersignError } from '../core/errors.js';
import { builtInRules } from './built-in.js';
import { buildRuleSet, type RedactorOptions } from './rule-set.js';
import { type RuleSet, Scanner } from './scanner.js';
import {
  type RedactedText,
  type RedactedValue,
  type TextRedactors,
  type ValueOptions,
  valueRedactor,
} from './value.js';

export type { RedactorOptions };

/** Removes secrets. Calls are independent of each other. */
export interface Redactor {
  /** Redacts a text. The result has the same lines and line endings, so line numbers still hold. */
  text(text: string): RedactedText;
  /**
   * Returns a redacted copy of a structured value, or the same value if nothing was found. The original is not changed.
   * Throws `not_redactable` if it cannot read all of the value, or cannot make a working copy.
   *
   * It reads objects, arrays, maps, sets, errors and their causes, `URL`, `Headers`, bytes and keys, and keeps cycles.
   * Streams, responses, blobs and promises are refused.
   *
   * | A value that holds a secret | What it becomes |
   * |---|---|
   * | JSON or JSON Lines as text | Keeps its structure and layout. A secret number becomes a string |
   * | Bytes that are UTF-8 text | The same type, with markers |
   * | Other bytes, MCP's base64 blobs included | The same type and length. The secret is overwritten by its marker if that fits, and by `*` |
   * | Keys or set items that become equal | Numbered, as in `[redacted:jwt] (2)` |
   * | An instance with `toJSON` | Its redacted JSON form |
   * | Another instance | A copy of the same class, whose getters of private fields give redacted values. Refused if one of its methods needs private fields |
   */
  value<T>(value: T, options?: ValueOptions): RedactedValue<T>;
  /**
   * A stream whose output is exactly what `text` returns for the whole input, however the input is split into chunks.
   *
   * It holds back only what could still be part of a secret: an unfinished word or row, the lines after a secret's name
   * or a credential's id, the data of a Kubernetes manifest, and lines that look like key data.
   */
  stream(): TransformStream<string, string>;
}

function checkText(text: unknown, place: string): void {
  if (typeof text === 'string') return;
  const fix = 'Decode bytes first, and pass other values to `value`.';
  throw new CountersignError('invalid_option', place, `expected a string, got ${typeof text}`, fix);
}

function redactText(rules: RuleSet, text: string): RedactedText {
  checkText(text, 'text');
  const scanner = new Scanner(rules);
  return { text: scanner.push(text, true), findings: scanner.findings };
}

function redactStream(rules: RuleSet): TransformStream<string, string> {
  const scanner = new Scanner(rules);
  let gathered = '';
  return new TransformStream({
    transform(chunk, output) {
      checkText(chunk, 'chunk');
      gathered += chunk;
      // Held-back text is rescanned with each chunk, so tiny chunks are combined while a long secret is held back.
      if (scanner.held > Math.max(4096, gathered.length * 64)) return;
      const text = scanner.push(gathered, false);
      gathered = '';
      if (text) output.enqueue(text);
    },
    flush(output) {
      const text = scanner.push(gathered, true);
      if (text) output.enqueue(text);
    },
  });
}

const ownTexts = /* @__PURE__ */ new WeakMap<Redactor, TextRedactors>();

/**
 * The text functions of a redactor that `createRedactor` made. Unlike a custom one's, its findings describe all that it
 * changes.
 */
export const textsOf = (redactor: Redactor): TextRedactors | undefined => ownTexts.get(redactor);

/**
 * Creates a redactor for the built-in kinds and the host's own. Throws `invalid_option` for a bad option.
 * @example
 * ```ts
 * import { createRedactor } from 'countersign';
 *
 * const redactor = createRedactor({ env: process.env, rules: [{ kind: 'acme-key', pattern: /acme_[a-z0-9]{20}/ }] });
 * redactor.value({ argv: ['login', '--password', 'hunter22'] }).value;
 * ```
 */
export function createRedactor(options?: RedactorOptions): Redactor {
  const own = options && buildRuleSet(options);
  // The built-in rules are indexed when the first text comes, so that making a gate does not wait for it.
  const rules = (): RuleSet => own || builtInRules();
  const text = (input: string): RedactedText => redactText(rules(), input);
  const texts = { all: text, known: (input: string) => redactText({ ...rules(), knownOnly: true }, input) };
  const redactor: Redactor = { text, value: valueRedactor(texts), stream: () => redactStream(rules()) };
  ownTexts.set(redactor, texts);
  return redactor;
}

/**
 * Replaces each secret in a text with `[redacted:<kind>]`, and keeps its lines.
 *
 * The surer the name beside a value, the less the value has to look like a secret.
 *
 * | Name | What counts as a secret |
 * |---|---|
 * | `password`, `secret` | Any value of 4 or more characters |
 * | `api_key`, `accessToken`, `NPM_TOKEN`, `X-Auth-Token` | The same in a variable or flag. Elsewhere 6 characters with a digit or sign, or a word of 8 letters |
 * | `token`, `bot_token`, `SHOP_KEY` | A generated value, one like `Summer2024!`, or a word of 10 letters (16 under `_KEY`) |
 * | `key`, `auth`, `API_KEY_MAPS` | A generated value of 16 or more characters |
 *
 * A value that looks generated or made up also counts where a sentence calls it a secret, before or after it.
 * Expressions (`token = nextToken()`), `Bearer ${TOKEN}`, type annotations, placeholders, paths, base64 data and states
 * (`token: unavailable`) are left alone. Hashes and UUIDs stay unless they stand under a name such as `API_KEY`. A weak
 * token that is one word ending in `-ed`, `-ing`, `-able` or `-ible` reads as a state, except in a variable or flag.
 *
 * One secret is hidden up to 65,536 characters. Where two secrets share a word, and rarely in garbled text, a second pass
 * may hide more. A gate makes that pass on results.
 * @example
 * ```ts
 * import { redact } from 'countersign';
 *
 * redact('DB_PASSWORD=hunter22').text; // 'DB_PASSWORD=[redacted:secret-assignment]'
 * ```
 */
export function redact(text: string): RedactedText {
  return redactText(builtInRules(), text);
}
