import type { Tree, Word } from '../effect.js';

/** Names that a program such as `find` produces: those in `tree`, beneath `path`. */
export interface Found {
  readonly path: Value;
  readonly tree: Tree;
  /** The folders that the program may have run in. */
  readonly from: readonly (string | null)[];
  /** The names lead to the same files from whichever folder they are used, as with `-execdir`. */
  readonly anchored?: boolean;
}

/** What is known about a value whose exact text is unknown until the command runs. */
export interface Vague {
  /** What it certainly begins with. */
  readonly start: string;
  /** It may be several words. Unless `pattern` or `found` describes them, only the first has that beginning. */
  readonly many?: boolean;
  /** It may be empty, and so no word at all. */
  readonly optional?: boolean;
  /** A shell pattern that each word matches. */
  readonly pattern?: string;
  /** For a glob: the text that stays when nothing matches. */
  readonly literal?: string;
  /** Each word is one of these names. */
  readonly found?: readonly Found[];
  /**
   * Set if it can never be a dangerous flag, and holds nothing that a shell would split or expand. A `name` or `number`
   * comes from the system, and a `number` is safe in arithmetic. A `joined` value also contains some of the command's
   * own text.
   */
  readonly inert?: 'number' | 'name' | 'joined';
  /** Its text, with `A_NUMBER` or `A_REVISION` for each unknown part. */
  readonly shape?: string;
  /** Its text, with a variable for each unknown part. It serves only to guess at the commands in a script. */
  readonly outline?: string;
  /** As output: each line starts with a number and a colon. */
  readonly numbered?: boolean;
  /** For an array: its elements. */
  readonly items?: readonly Value[];
  /** It has passed through a filter that treats a line break in a name as the end of that name. */
  readonly filtered?: boolean;
  /** The name of a pipe, from a process substitution. */
  readonly pipe?: boolean;
}

/** A word, a variable's value or a program's output. As output, a vague value describes each line. */
export type Value = string | Vague;

/** One word about which nothing is known. */
export const UNKNOWN: Vague = { start: '' };
/** Any number of words about which nothing is known. */
export const UNKNOWN_WORDS: Vague = { start: '', many: true, optional: true };
/** In a shape, a whole number. */
export const A_NUMBER = '\0';
/** In a shape, the hash of a commit or the name of a branch or tag. */
export const A_REVISION = '\x01';
/** A whole number. */
export const NUMBER: Vague = { start: '', pattern: '[0-9-]*', inert: 'number', shape: A_NUMBER };
/** The output of a program that prints whole numbers, or nothing. */
export const NUMBERS: Vague = { ...NUMBER, optional: true };
/** A plain name from the system, such as the user's. */
export const NAME: Vague = { start: '', pattern: '*', inert: 'name' };

const WILDCARDS = /[*?[]/;
const BLAND = /^[\w./+,~^\0\x01-]*$/;

/** Whether nothing limits what the value may be. */
export function isUnknown(value: Value): boolean {
  return typeof value !== 'string' && !value.pattern && !value.found && !value.pipe;
}

/** Whether the value is a number, so that arithmetic on it runs nothing. */
export function isNumber(value: Value): boolean {
  return typeof value === 'string' ? /^\d+$/.test(value) : value.inert === 'number';
}

/** Whether the system alone chooses the value, so that it cannot have been made to spell anything. */
export function isFromSystem(value: Vague): boolean {
  return value.inert === 'number' || value.inert === 'name';
}

/**
 * Whether what is known about a value stays true after a shell or `xargs` has split and unquoted it. It does for file
 * names, because the disk check looks for unusual ones, but not for names with other text joined to them.
 */
export function survivesSplitting(value: Vague): boolean {
  if (value.inert || value.found || value.pipe) return true;
  if (value.shape !== undefined) return BLAND.test(value.shape);
  return value.literal !== undefined && !/[\s'"\\]|\[[*?[]\]/.test(value.pattern ?? '');
}

/** What the value certainly begins with. */
export function startOf(value: Value): string {
  return typeof value === 'string' ? value : value.start;
}

/** As much of the value's text as is known. */
export function outlineOf(value: Value): string {
  return typeof value === 'string' ? value : (value.outline ?? value.start);
}

/**
 * Whether a vague value may be read as a flag. File names are not, except from a glob such as `*` that matches any
 * name. For the others, the disk check looks for an unusual file such as `-i.txt`.
 */
export function mayBeFlag(value: Vague): boolean {
  if (value.inert || value.found || value.pipe) return false;
  if (value.start.startsWith('-')) return true;
  if (value.pattern === undefined) return value.start === '' || value.many === true;
  const { pattern } = value;
  return value.start === '' && !/[./]/.test(pattern.includes('[') ? pattern.replace(/\[[^[\]]*\]/g, '') : pattern);
}

/** The words as a `run` effect shows them. */
export function toWords(values: readonly Value[]): readonly Word[] {
  for (const value of values)
    if (typeof value !== 'string') return values.map((word) => (typeof word === 'string' ? word : null));
  return values as readonly string[];
}

/** The pattern that matches just this text. */
export function escapeGlob(text: string): string {
  return WILDCARDS.test(text) ? text.replace(/[*?[]/g, '[$&]') : text;
}

/** The text that a pattern without wildcards matches, or `undefined` if it has some. */
export function unescapeGlob(pattern: string): string | undefined {
  if (!pattern.includes('[')) return WILDCARDS.test(pattern) ? undefined : pattern;
  return WILDCARDS.test(pattern.replace(/\[[*?[]\]/g, '')) ? undefined : pattern.replace(/\[([*?[])\]/g, '$1');
}

/** The value without the first `length` characters of its known beginning. */
export function dropStart(value: Value, length: number): Value {
  if (typeof value === 'string') return value.slice(length);
  const { start, pattern, literal, many } = value;
  return { start: start.slice(length), pattern: pattern?.slice(length), literal: literal?.slice(length), many };
}

/** The pattern for one part of a word, or `undefined` if there is none. */
function patternAt(parts: readonly Value[], index: number): string | undefined {
  const part = parts[index] as Value;
  if (typeof part === 'string') return escapeGlob(part);
  if (!part.optional || part.pattern === undefined) return part.pattern;
  // Where it is empty, what follows may start a flag, an absolute path or a hidden name, which `*` does not match.
  const [before = '/', after = '_'] = [parts[index - 1], parts[index + 1]];
  const leads = typeof before !== 'string' || before.endsWith('/');
  const exposes = typeof after !== 'string' || (index === 0 ? /^\W/ : /^\./).test(after);
  return part.inert && !(leads && exposes) ? '*' : undefined;
}

/** Whether a word made of these parts is no flag, and is not split into one. */
function isInert(parts: readonly Value[]): boolean {
  const text = parts.find((part) => typeof part === 'string') ?? '';
  const [first] = parts;
  const isSafe = (part: Value): boolean =>
    typeof part === 'string'
      ? BLAND.test(part)
      : part.inert !== undefined || (part.shape === A_REVISION && typeof first === 'string');
  // Before the first text there may be nothing, or a negative number: `$((-1))r` is two flags.
  const afterNumber = typeof first === 'object' && first.inert !== 'name';
  return !(afterNumber ? /^-|^\d*[a-zA-Z]/ : /^-/).test(text) && parts.every(isSafe);
}

/** One word made of several values. */
export function concatenate(values: readonly Value[]): Value {
  if (values.length === 1) return values[0] as Value;
  const parts = values.filter((value) => value !== '');
  if (parts.length === 1) return parts[0] as Value;
  if (parts.every((part) => typeof part === 'string')) return parts.join('');
  let start = '';
  let outline = '';
  let isKnown = true;
  let pattern: string | undefined = '';
  let shape: string | undefined = '';
  for (const [index, part] of parts.entries()) {
    if (isKnown && !(typeof part !== 'string' && part.optional)) start += startOf(part);
    outline += typeof part === 'string' ? part : `${part.start}$_`;
    isKnown &&= typeof part === 'string';
    const [ownPattern, ownShape] = [patternAt(parts, index), typeof part === 'string' ? part : part.shape];
    pattern = pattern === undefined || ownPattern === undefined ? undefined : pattern + ownPattern;
    shape = shape === undefined || ownShape === undefined ? undefined : shape + ownShape;
  }
  return { start, pattern, shape, outline, inert: isInert(parts) ? 'joined' : undefined };
}

/**
 * The same value with a different word count. The fields are listed because a spread that adds one is many times
 * slower.
 */
export function counted(value: Vague, many?: boolean, optional?: boolean, filtered = value.filtered): Vague {
  const { start, pattern, literal, found, inert, shape, numbered, pipe } = value;
  return { start, many, optional, pattern, literal, found, inert, shape, numbered, filtered, pipe };
}

/** One of the words that a value stands for. */
export function oneOf(value: Value): Value {
  if (typeof value === 'string' || !(value.many || value.optional)) return value;
  return isUnknown(value) && !value.shape ? UNKNOWN : counted(value, false, false);
}

/** The last segment of a path. */
export function baseName(path: string): string {
  let end = path.length;
  while (path.charCodeAt(end - 1) === 47) end--;
  return path.slice(path.lastIndexOf('/', end - 1) + 1, end);
}
