import { becomeWords } from './access.js';
import { expandBraces } from './braces.js';
import { substitute, variable } from './expansions.js';
import type { Reading } from './reading.js';
import type { WordNode, WordPart } from './syntax.js';
import {
  concatenate,
  counted,
  isUnknown,
  NUMBER,
  outlineOf,
  survivesSplitting,
  UNKNOWN,
  UNKNOWN_WORDS,
  type Value,
} from './value.js';
import { lookUp } from './variables.js';

/** Quoted text or the result of an expansion. In a word's skeleton, it is replaced by its index between two NULs. */
interface Piece {
  readonly value: Value;
  readonly quoted: boolean;
}

const PLAIN = /^[^\\'"`$*?[{~(<>=][^\\'"`$*?[{~(<>]*$/;
const PLAINLY_QUOTED = /^"[^"\\`$]*"$/;
// Three more common forms that need no parsing: `\;`, `"a\|b"`, and `src/*.ts`.
const PLAINLY_ESCAPED = /^[\w./-]*\\[^\\\n][\w./-]*$/;
const QUOTED_PATTERN = /^"(?:[^"\\`$]|\\[^"\\`$\n]){1,4096}"$/;
const PLAIN_GLOB = /^[\w./*-][\w./*=-]*$/;
const QUOTED_VARIABLE = /^"\$[A-Za-z_]\w*"$/;
const [DOUBLE_QUOTE, SINGLE_QUOTE] = [34, 39];
const BRACKETS = /\[[!^]?[^\][\0/!^][^\][\0/]*\]/g;
const WILDCARD = new RegExp(`[*?]|${BRACKETS.source}`);
const WILDCARD_OR_BRACKET = new RegExp(`(${BRACKETS.source})|\\[`, 'g');
const ACTIVE = /[`'"]|\$[\w({[]|[<>]\(/;
const ACTIVE_IN_QUOTES = /`|\$[\w({[]/;
const WHOLE_ARRAY = /^"\$\{(\w+)\[@\]\}"$/;
const LONG_RANGE = /^\{\d+\.\.\d{3,}\}$/;

function placeholderFor(pieces: Piece[], value: Value, quoted: boolean): string {
  return `\0${pieces.push({ value, quoted }) - 1}\0`;
}

/** Counts the value of an expansion against the limit, as text can double with each assignment. */
function counting(reading: Reading, value: Value): Value {
  reading.spend(1 + (outlineOf(value).length >> 8));
  return value;
}

/** Whether `$'…'` has this value in every locale and version of bash. A NUL would cut it short. */
function isPortable(text: string, value: string): boolean {
  return /^[\x01-\x7f]*$/.test(value) && !/\\(?:[cuU]|x\{)/.test(text);
}

/** The parser reports some text as literal that bash expands, such as all of `a=(x)$(id)`. */
function requireLiteral(reading: Reading, text: string, active: RegExp): void {
  if (active.test(text) && active.test(text.replace(/\\./gs, '__')))
    reading.unreadable('a word holds an expansion or a quote that cannot be parsed');
}

function bareSkeleton(reading: Reading, text: string, pieces: Piece[]): string {
  requireLiteral(reading, text, ACTIVE);
  if (/\$[=~^+]/.test(text)) reading.differsIn('zsh', 'a $ before =, ~, ^ or +');
  if (!text.includes('\\')) return text;
  return text.replace(/\\(.)/gsu, (_, escaped) => (escaped === '\n' ? '' : placeholderFor(pieces, escaped, true)));
}

/** The unquoted text of a word, with a placeholder for every other piece. It also reads the word's substitutions. */
function skeleton(reading: Reading, parts: readonly WordPart[], pieces: Piece[], quoted: boolean): string {
  let text = '';
  for (const [index, part] of parts.entries()) {
    switch (part.type) {
      case 'Literal':
        if (quoted) requireLiteral(reading, part.text, ACTIVE_IN_QUOTES);
        text += quoted ? placeholderFor(pieces, part.value, true) : bareSkeleton(reading, part.text, pieces);
        break;
      case 'SingleQuoted':
        text += placeholderFor(pieces, part.value, true);
        break;
      case 'AnsiCQuoted':
        // sh reads `$'\''` as an unfinished string, and gives the rest a `$` and its backslashes.
        reading.differsIn('sh', "$'…'");
        text += placeholderFor(pieces, isPortable(part.text, part.value) ? part.value : UNKNOWN, true);
        break;
      case 'LocaleString':
        reading.unreadable('$"…" is translated, and the translation is expanded');
        break;
      case 'DoubleQuoted':
        text += skeleton(reading, part.parts, pieces, true) || placeholderFor(pieces, '', true);
        break;
      case 'Glob':
        text += part.parts ? `[${skeleton(reading, part.parts, pieces, false)}]` : part.text;
        break;
      case 'BraceExpansion':
        text += part.parts
          ? `{${skeleton(reading, part.parts, pieces, false)}}`
          : bareSkeleton(reading, part.text, pieces);
        break;
      case 'ExtendedGlob':
        reading.unreadable(`the pattern ${part.operator}(…) needs extglob`);
        break;
      default: {
        if (part.type === 'SimpleExpansion' && /^(?:\[|:[a-zA-Z&])/.test(parts[index + 1]?.text ?? ''))
          reading.differsIn('zsh', 'a [ or : after a variable');
        const value = counting(reading, substitute(reading, part, quoted, expandText));
        text += placeholderFor(pieces, value, quoted || part.type === 'ProcessSubstitution');
      }
    }
  }
  return text;
}

function skeletonOf(reading: Reading, word: WordNode, pieces: Piece[]): string {
  // Bash joins the lines before it looks at the `$`. The parser does not.
  if (word.text.includes('$\\\n')) reading.unreadable('a line is continued right after a $');
  return word.parts ? skeleton(reading, word.parts, pieces, false) : bareSkeleton(reading, word.text, pieces);
}

function expandTildes(reading: Reading, text: string, pieces: Piece[], assigned: boolean): string {
  if (!text.includes('~')) return text;
  const likeAssignment = /^\w+\+?=/.test(text);
  if (likeAssignment && !assigned && /[=:]~/.test(text)) reading.differsIn('sh', 'a ~ after =');
  const tildes = assigned ? /(?<=^|:)~[^/:]*/g : likeAssignment ? /(?<=^\w+\+?=|:)~[^/:]*/g : /^~[^/]*/;
  return text.replace(tildes, (prefix) => {
    if (prefix.includes('\0')) return prefix;
    return placeholderFor(
      pieces,
      prefix === '~' ? lookUp(reading, 'HOME') : prefix === '~+' ? lookUp(reading, 'PWD') : UNKNOWN,
      true,
    );
  });
}

function valuesOf(text: string, pieces: readonly Piece[]): Value[] {
  return text.split('\0').map((run, index) => (index % 2 ? (pieces[Number(run)] as Piece).value : run));
}

/** One word from its skeleton, with its globs recognised. */
function expandGlobs(reading: Reading, bare: string, pieces: readonly Piece[]): Value {
  const whole = concatenate(valuesOf(bare, pieces));
  if (!/[*?[]/.test(bare)) return whole;
  const text = bare.replace(/\[[!^]?\[:\w+:\]\]/g, '?');
  if (/\[[^[]*\]/.test(text.replace(BRACKETS, '?'))) return UNKNOWN_WORDS;
  if (!WILDCARD.test(text)) return whole;
  if (/\*\*\//.test(text)) reading.differsIn('zsh', '**/');
  const values = valuesOf(text, pieces).map((value, index): Value => {
    const wild = index % 2 ? -1 : (value as string).search(WILDCARD);
    if (wild < 0) return value;
    const pattern = (value as string).replace(WILDCARD_OR_BRACKET, (_, brackets) => brackets ?? '[[]');
    return { start: (value as string).slice(0, wild), pattern: pattern.replace(/\*+/g, '*') };
  });
  const glob = concatenate(values);
  if (typeof glob === 'string' || !glob.pattern) return UNKNOWN_WORDS;
  const literal = typeof whole === 'string' ? whole : undefined;
  const value = { start: glob.start, pattern: glob.pattern, many: true, literal };
  becomeWords(reading, value);
  return value;
}

/** Splits what unquoted expansions gave at blanks, and adds the resulting words to `words`. */
function splitFields(reading: Reading, text: string, pieces: readonly Piece[], words: Value[]): void {
  const runs = text.split('\0');
  let loose = false;
  let several = false;
  let fields = '';
  for (const [index, run] of runs.entries()) {
    const piece = index % 2 ? pieces[Number(run)] : undefined;
    const value = piece?.value ?? run;
    if (typeof value !== 'string' && (!piece?.quoted || value.many)) {
      if (!survivesSplitting(value) || reading.scope.variables.has('IFS')) return void words.push(UNKNOWN_WORDS);
      becomeWords(reading, value, 'blanks');
      loose = true;
      // A variable holds one name from a glob, but a program may have printed any number.
      several ||= value.found !== undefined || value.optional === true;
    }
    if (!piece) fields += run.replace(/[ \t\n]/g, '?');
    else if (piece.quoted || typeof value !== 'string') fields += `\0${run}\0`;
    else if (reading.scope.variables.has('IFS') || /[\\\0]/.test(value)) return void words.push(UNKNOWN_WORDS);
    else {
      if (/[\s*?[]/.test(value)) reading.differsIn('zsh', 'an unquoted variable with blanks or wildcards');
      fields += value;
    }
  }
  for (const field of fields.split(/[ \t\n]+/)) {
    if (field === '') continue;
    reading.spend();
    const value = expandGlobs(reading, field, pieces);
    if (typeof value === 'string') words.push(value);
    else if (!loose) words.push(oneWord(value));
    else if (isUnknown(value) && !value.shape) words.push(UNKNOWN_WORDS);
    else words.push(several ? counted(value, true, value.optional || value.found !== undefined) : value);
  }
}

/** The value of a word that needs no expansion, as most do not. */
function plainText(source: string): string | undefined {
  const first = source.charCodeAt(0);
  if (first === SINGLE_QUOTE) return source.indexOf("'", 1) === source.length - 1 ? source.slice(1, -1) : undefined;
  if (first === DOUBLE_QUOTE)
    return PLAINLY_QUOTED.test(source) || QUOTED_PATTERN.test(source) ? source.slice(1, -1) : undefined;
  if (PLAIN.test(source) || source === '{}') return source;
  return PLAINLY_ESCAPED.test(source) ? source.replace('\\', '') : undefined;
}

/** A word such as `src/*.ts`. */
function plainGlob(reading: Reading, source: string): Value {
  if (source.includes('**')) return expandGlobs(reading, source, []);
  const value = { start: source.slice(0, source.indexOf('*')), pattern: source, many: true, literal: source };
  becomeWords(reading, value);
  return value;
}

/** A value between double quotes is a word even where it is empty. */
function oneWord(value: Value): Value {
  return typeof value !== 'string' && value.optional ? counted(value, value.many, false) : value;
}

/** Adds the words that a word of the text expands to. */
export function expandWord(reading: Reading, word: WordNode, words: Value[]): void {
  const source = word.text;
  reading.spend();
  // Bash keeps it as part of the word, and Git for Windows drops it.
  if (source.endsWith('\r')) reading.unreadable('a line ends in a carriage return');
  const plain = plainText(source);
  if (plain !== undefined) return void words.push(plain);
  if (PLAIN_GLOB.test(source)) return void words.push(plainGlob(reading, source));
  if (QUOTED_VARIABLE.test(source))
    return void words.push(oneWord(counting(reading, variable(reading, source.slice(2, -1)))));
  const array = source.endsWith(']}"') ? reading.scope.variables.get(WHOLE_ARRAY.exec(source)?.[1] ?? '') : undefined;
  const items = source === '"$@"' ? reading.scope.parameters : typeof array === 'object' ? array.items : undefined;
  if (items) return void words.push(...items.map((item) => counting(reading, item)));
  if (LONG_RANGE.test(source) && reading.dialect === 'bash') return void words.push({ ...NUMBER, many: true });
  if (/^=[^=]/.test(source)) reading.differsIn('zsh', 'a word that starts with =');
  const pieces: Piece[] = [];
  const text = skeletonOf(reading, word, pieces);
  // One quoted string has nothing to split or expand further.
  const isQuoted = word.parts?.length === 1 && word.parts[0]?.type === 'DoubleQuoted';
  if (isQuoted && pieces.every((piece) => typeof piece.value === 'string' || !piece.value.many))
    return void words.push(oneWord(concatenate(pieces.map((piece) => piece.value))));
  const choices = expandBraces(text);
  if (choices?.[0] !== text) {
    reading.differsIn('sh', 'braces');
    // Braces are expanded first, so `{$,}x` and `$a{b,c}` make up the names of variables.
    if (/\$\w*[{,}]/.test(source.replace(/\$\{\w+\}/g, ''))) reading.unreadable('braces make up an expansion');
  }
  if (!choices) return void words.push(UNKNOWN_WORDS);
  reading.spendOnSource((choices.length - 1) * source.length);
  for (const choice of choices) splitFields(reading, expandTildes(reading, choice, pieces, false), pieces, words);
}

/** The value of a word that is neither split nor matched against files, as on the right of an assignment. */
export function expandText(reading: Reading, word: WordNode): Value {
  if (PLAIN.test(word.text)) return word.text;
  const pieces: Piece[] = [];
  const text = expandTildes(reading, skeletonOf(reading, word, pieces), pieces, true);
  const value = concatenate(valuesOf(text, pieces));
  return typeof value !== 'string' && value.many ? UNKNOWN : value;
}

/** The text of a here-document whose delimiter is not quoted. */
export function expandDocument(reading: Reading, parts: readonly WordPart[]): Value {
  const pieces: Piece[] = [];
  return concatenate(valuesOf(skeleton(reading, parts, pieces, true), pieces));
}
