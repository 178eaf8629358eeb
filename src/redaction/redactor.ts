import { AnchorIndex } from './anchors.js';
import { tokenRules } from './rules/tokens.js';
import { type RuleSet, Scanner } from './scanner.js';
import { type RedactedText, type RedactedValue, redactValue } from './value.js';

/** What a redactor hides besides the built-in kinds. */
export interface RedactorOptions {
  /** Exact values to hide. */
  readonly values?: readonly (string | undefined)[];
}

/** Removes secrets. It keeps no state between calls. */
export interface Redactor {
  /** Redacts a text. The result has the same lines and line endings, so line numbers still hold. */
  text(text: string): RedactedText;
  /** Redacts a structured value without changing it. Gives the very same value where nothing was found. */
  value<T>(value: T): RedactedValue<T>;
  /** A stream that gives exactly what `text` gives for the whole input, however that is cut into chunks. */
  stream(): TransformStream<string, string>;
}

/** Creates a redactor. */
export function createRedactor(_options: RedactorOptions = {}): Redactor {
  const rules: RuleSet = {
    index: new AnchorIndex(tokenRules()),
    patterns: [],
    earliestStart: (_, at) => at,
    isInMarker: () => false,
  };
  const text = (input: string): RedactedText => {
    const scanner = new Scanner(rules);
    return { text: scanner.push(input, true), findings: scanner.findings };
  };
  return {
    text,
    value: (value) => redactValue(value, text),
    stream() {
      const scanner = new Scanner(rules);
      return new TransformStream({
        transform: (chunk, output) => output.enqueue(scanner.push(chunk, false)),
        flush: (output) => output.enqueue(scanner.push('', true)),
      });
    },
  };
}

let standard: Redactor | undefined;

/** Replaces each secret in a text with `[redacted:<kind>]`. */
export function redact(text: string): RedactedText {
  standard ??= createRedactor();
  return standard.text(text);
}
