import { MARKERS } from '../marker.js';
import { readsAsWords, wordsOf } from './words.js';

/** How much of a value is examined. More would add nothing, and would be slow on hostile input. */
export const SAMPLE = 256;

/** A variable in the syntax of a shell or a build tool. */
const VARIABLE =
  /^(?:\$[A-Z_][A-Z\d_]*|\$[a-z_][A-Za-z_]*|\$\d|\$env:\w+|\$\([a-zA-Z].*|%[A-Z_]+%|(?:%(?:\(\w+\))?[a-z]:?)+|@\w+@|__\w+__)$/;
/** A blank to fill in, such as `<your key>`. */
const BLANK =
  /^(?:<[\w .:|/-]+(?:>\W*)?|\[[A-Za-z _:-]+\]?|\([a-z ]+\)?|[\W_]*|(?:[a-z]+_){1,3}|[a-z]+[_-]x{3,}|x+|X+|[0-]+)$/;
const MASK = /\*{3}|•{3}|x{6}|X{6}|\.{3}|…/;
/** A field of a template. It may be cut off, since a value without quotes ends at a blank. */
const FIELD = /[$#]\{[\w.#]+(?:[}(:[ ]|$)|\{\{\s*[\w.$-]+|^\$?\{\{|<%|\{(?:[A-Za-z_][\w.]*|\d?)\}/g;

/** Whether a text stands for a value that is filled in elsewhere, or is already masked. */
export function isPlaceholder(text: string): boolean {
  if (VARIABLE.test(text) || BLANK.test(text) || MASK.test(text)) return true;
  const rest = text.replace(FIELD, '');
  // ODBC puts a password in braces, and a generated one can hold them by chance.
  if (/^\{\w+\}$/.test(text)) return !isScrambled(text.slice(1, -1));
  return rest !== text && (/^[$#]?\{[{\w]{3}|\s/.test(text) || !isScrambled(rest));
}

/** Words that describe a secret or say where one goes. A value made of these alone is not one. */
const DESCRIBING = new RegExp(
  '^(?:your|my|the|an?|some|this|here|goes|to|is|not?|of|or|new|old|current|insert|enter|put|replace|with|change|me|' +
    'changeme|example|sample|dummy|fake|mock|test|placeholder|redacted|hidden|masked|sensitive|todo|foo|bar|baz|x+|api|apikey|' +
    'access|auth|refresh|client|private|app|user|db|keys?|tokens?|secrets?|pass|pwd|passwd|password|passphrase|value|' +
    'string|str|text|bytes|number|int|bool|boolean|object|any|unknown|null|nil|none|undefined|true|false|yes|on|off|' +
    'required|optional|empty|unset|set|invalid|missing|incorrect|expired|unavailable|reset|enabled|disabled|bearer|basic|include|' +
    'omit|inherit|same|origin|credentials?|username|name|id|default|read|write|identifier|punctuation|whitespace)$',
  'i',
);

/** Whether a value only describes a secret, as `your-api-key-here` does, or repeats its name. */
export function describes(value: string, name: string): boolean {
  if (!/^[A-Za-z_. -]+$/.test(value)) return false;
  const lowerName = name.toLowerCase();
  return (
    /^(?:your|insert|replace|enter|example|dummy|fake|some(?:pass|secret|token))|[_ -]here$/i.test(value) ||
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

/** A call, an index or a chain of members, from its start to its end. */
const WELL_FORMED =
  /^[!&*]?[A-Za-z_$][\w$]*(?:(?:\??\.[A-Za-z_$][\w$]*)+|[\w$.?]*(?:\(.*\)|\[.*\])|[\w$.?<([{]*[<([{])[;,]?$/;

/** Whether a value is a jumble of both cases, as a password from a generator is, whatever signs it holds. */
export function isScrambled(value: string): boolean {
  if (value.length < 8 || !/[a-z]/.test(value) || !/[A-Z]/.test(value)) return false;
  return !WELL_FORMED.test(value) && !readsAsWords(value);
}

/** Whether a value with blanks in it was generated from all of ASCII, as the salts of WordPress are. */
export function isJumble(value: string): boolean {
  return value.split(/[!@#%^&*~|]/).length > 4 && value.split(' ').length < value.length / 12 && isScrambled(value);
}

/** Whether a value without quotes is an expression. Generated characters can take that form, but do not read as words. */
export function isExpression(value: string): boolean {
  if (
    /^\(\[|^\$\w+(?:::|->)\S|^[a-z][\w$]*\.[a-z]{3}[A-Za-z]*\(|^[\w$.]+\((?:[a-z]{5,}$|[a-z]{3,}\.[a-z]{3})|^!!?[A-Z]?[a-z]+$/.test(
      value,
    )
  )
    return true;
  if (/^\[redacted:|^(?=[^!@%^]*[!@%^])[^"'`/]*[\w)][!@%^][A-Za-z\d]/.test(value)) return false;
  // No member is named by a long run of generated letters and digits, as the second half of a token is.
  if (/^[a-z\d]+\.[a-z\d]{16,}$/.test(value) && !readsAsWords(value)) return false;
  // A regular expression, a comparison, a literal in brackets, a negation, and a number in a list.
  const forms =
    /^\/[\w-]*[\^[(\\]|^\w{1,3}[=!]==?\w|^[[{(][\w\s"'{[(.]*\W*$|^(?:![\w(]|[[{(])[^@#%^]*[.(:,=]|^\d{1,3}[,;:)}]/;
  if (forms.test(value) || (value.includes('a-z') && /\[[,^]?a-z/.test(value))) return true;
  const head = /^[!&*+~@(-]{0,3}([A-Za-z_$][\w$]*)(?:\??\.#?[A-Za-z_$]|->|::|[([<,;)}?]|\|\||&&|=[^=])/.exec(
    value,
  )?.[1];
  if (head === undefined) return /^[!&*@][a-z][A-Za-z_]*$/.test(value) && readsAsWords(value);
  if (head.length < 4) return !isGenerated(value) || /^\w+\.\w+\./.test(value);
  return /^[a-z_$]+\d{0,2}$|^[a-z][A-Z][a-z]+$|^[A-Z\d_]+$/.test(head) || readsAsWords(head);
}
