import { MARKERS } from '../marker.js';

/** How much of a value is judged. More would tell nothing new, and would cost time on hostile input. */
export const SAMPLE = 256;

/** Splits `apiKey`, `API_KEY` and `api-key` alike. */
export function wordsOf(text: string): string[] {
  return text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
}

/** Whether a text reads as words, such as an identifier, a path or a phrase, and not as generated characters. */
export function readsAsWords(text: string): boolean {
  if (/^(?:(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d{1,3})[_-]){5}/.test(text)) return true;
  const plain = text.replace(/base64|sha(?:1|256|512)|utf-?8|oauth2|x509|ed25519|pkcs\d+|(?<![a-z])v\d\b/gi, 'word');
  const words = wordsOf(plain);
  const letters = plain.replace(/[^a-z]/gi, '');
  const numbers = words.filter((word) => word < 'A').length;
  if (numbers > 1 || /\d{5}|[a-z]\d{2,}[a-z]/.test(plain) || letters.length < 2) return false;
  if (words.length > 2 && letters.length < (words.length - numbers) * 3.1) return false;
  // A one-letter prefix, as in `tString`.
  if (/^[a-z][A-Z][a-z]{4,8}$/.test(plain)) return true;
  const unspeakable = words.filter((word) => /^[^aeiouy\d]+$/i.test(word)).length;
  if (unspeakable > 1 && unspeakable * 4 > words.length && !/[\W_]/.test(plain)) return false;
  const vowels = letters.replace(/[^aeiouy]/gi, '').length;
  return vowels * 5 >= letters.length && !words.some((word) => /[^aeiouy]{6}/i.test(word));
}

/** Whether a text stands for a value that is filled in elsewhere, or is already masked. */
export function isPlaceholder(text: string): boolean {
  return (
    /^(?:\$[A-Z_][A-Z\d_]*|\$[a-z_][A-Za-z_]*|\$\d|\$env:\w+|\$\([a-zA-Z].*|%[A-Z_]+%|%(?:\(\w+\))?[a-z]|@\w+@|__\w+__)$/.test(
      text,
    ) ||
    /^(?:<[\w .:|/-]+(?:>\W*)?|\[[A-Za-z _:-]+\]?|\([a-z ]+\)?|[\W_]*|[a-z]+_|x+|X+|[0-]+)$/.test(text) ||
    /[$#]\{[\w.]+(?:[}(:[ ]|$)|\{\{\s*[\w.$-]|^\$?\{\{|<%|\{(?:[A-Za-z_][\w.]*|\d?)\}|\*{3}|•{3}|x{6}|X{6}|\.{3}|…/.test(
      text,
    )
  );
}

/** Words that describe a secret or say where one goes. A value made of these alone is not one. */
const DESCRIBING = new RegExp(
  '^(?:your|my|the|an?|some|this|here|goes|to|is|not?|of|or|new|old|current|insert|enter|put|replace|with|change|me|' +
    'changeme|example|sample|dummy|fake|mock|test|placeholder|redacted|hidden|masked|todo|foo|bar|baz|x+|api|apikey|' +
    'access|auth|refresh|client|private|app|user|db|keys?|tokens?|secrets?|pass|pwd|passwd|password|passphrase|value|' +
    'string|str|text|bytes|number|int|bool|boolean|object|any|unknown|null|nil|none|undefined|true|false|yes|on|off|' +
    'required|optional|empty|unset|set|invalid|missing|incorrect|expired|reset|enabled|disabled|bearer|basic|include|' +
    'omit|same|origin|credentials?|username|name|id)$',
  'i',
);

/** Whether a value only describes a secret, as `your-api-key-here` does, or repeats its name. */
export function describes(value: string, name: string): boolean {
  if (!/^[A-Za-z_. -]+$/.test(value)) return false;
  const lowerName = name.toLowerCase();
  return (
    /^(?:your|insert|replace|enter|example|dummy|fake)|[_ -]here$/i.test(value) ||
    wordsOf(value).every((word) => DESCRIBING.test(word) || lowerName.includes(word.toLowerCase()))
  );
}

/** Whether a value is long and irregular enough to have been generated. */
export function isGenerated(value: string): boolean {
  return /^[\w+/=.~%:|-]{16,}$/.test(value) && /[A-Za-z]/.test(value) && !readsAsWords(value);
}

/** Whether a value holds a marker and nothing else that could be a secret. A marker must not shield what follows it. */
export function isAlreadyRedacted(value: string): boolean {
  const parts = value.split(MARKERS);
  return (
    parts.length > 1 && !parts.some((part, index) => index % 2 === 0 && /^\w{8}/.test(part) && !readsAsWords(part))
  );
}
