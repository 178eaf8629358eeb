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

/** What is known of a value whose text cannot be told before the command runs. */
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
  /** Text that neither the model nor a file's name chooses: never a flag, and as a `number`, safe in arithmetic. */
  readonly inert?: 'number' | 'name';
  /** It has passed a filter that takes a line break in a name for the end of that name. */
  readonly filtered?: boolean;
  /** The name of a pipe, from a process substitution. */
  readonly pipe?: boolean;
}

/** A word, a variable's value or a program's output. As output, a vague value describes each line. */
export type Value = string | Vague;

/** One word of which nothing is known. */
export const UNTOLD: Vague = { start: '' };
/** Any number of words of which nothing is known. */
export const UNTOLD_WORDS: Vague = { start: '', many: true, optional: true };
/** A whole number. */
export const NUMBER: Vague = { start: '', pattern: '[0-9-]*', inert: 'number' };
/** A plain name from the system, such as the user's. */
export const NAME: Vague = { start: '', pattern: '*', inert: 'name' };

/** Whether nothing limits what the value may be. */
export function isUntold(value: Value): boolean {
  return typeof value !== 'string' && !value.pattern && !value.found && !value.pipe;
}

/** Whether the value is a number, so that arithmetic on it runs nothing. */
export function isNumber(value: Value): boolean {
  return typeof value === 'string' ? /^\d+$/.test(value) : value.inert === 'number';
}

/** What the value certainly begins with. */
export function startOf(value: Value): string {
  return typeof value === 'string' ? value : value.start;
}

/**
 * Whether a vague value may be taken for a flag. Names of files are not, apart from a glob such as `*` that any name
 * matches: the disk check looks for the odd file called `-i.txt`.
 */
export function mayBeFlag(value: Vague): boolean {
  if (value.inert || value.found || value.pipe) return false;
  if (value.start.startsWith('-')) return true;
  if (value.pattern === undefined) return value.start === '' || value.many === true;
  return value.start === '' && !/[./]/.test(value.pattern.replace(/\[[^[\]]*\]/g, ''));
}

/** The words as a `run` effect shows them. */
export function toWords(values: readonly Value[]): readonly Word[] {
  return values.map((value) => (typeof value === 'string' ? value : null));
}

/** The pattern that matches just this text. */
export function escapeGlob(text: string): string {
  return text.replace(/[*?[]/g, '[$&]');
}

/** The text that a pattern without wildcards matches, or `undefined` if it has some. */
export function unescapeGlob(pattern: string): string | undefined {
  return /[*?[]/.test(pattern.replace(/\[[*?[]\]/g, '')) ? undefined : pattern.replace(/\[([*?[])\]/g, '$1');
}

/** The value without the first `length` characters of its known beginning. */
export function dropStart(value: Value, length: number): Value {
  if (typeof value === 'string') return value.slice(length);
  const { start, pattern, literal, many } = value;
  return { start: start.slice(length), pattern: pattern?.slice(length), literal: literal?.slice(length), many };
}

/** One word made of several values. */
export function concatenate(values: readonly Value[]): Value {
  const parts = values.filter((value) => value !== '');
  if (parts.length === 1) return parts[0] as Value;
  const firstVague = parts.findIndex((part) => typeof part !== 'string');
  if (firstVague < 0) return parts.join('');
  const start = parts.slice(0, firstVague + 1).map(startOf);
  const patterns = parts.map((part, index) => {
    if (typeof part === 'string') return escapeGlob(part);
    if (!part.optional || part.pattern === undefined) return part.pattern;
    // Where it is empty, what follows may start a flag, an absolute path or a hidden name, which `*` does not match.
    const [before = '/', after = '_'] = [parts[index - 1], parts[index + 1]];
    const leads = typeof before !== 'string' || before.endsWith('/');
    const exposes = typeof after !== 'string' || (index === 0 ? /^\W/ : /^\./).test(after);
    return part.inert && !(leads && exposes) ? '*' : undefined;
  });
  if (patterns.includes(undefined)) return { start: start.join('') };
  const inert = !start[0]?.startsWith('-') && parts.every((part) => typeof part === 'string' || part.inert);
  return { start: start.join(''), pattern: patterns.join(''), inert: inert ? 'name' : undefined };
}

/** One of the words that a value stands for. */
export function oneOf(value: Value): Value {
  if (typeof value === 'string' || !(value.many || value.optional)) return value;
  return isUntold(value) ? UNTOLD : { ...value, many: false, optional: false };
}

/** The last segment of a path. */
export function baseName(path: string): string {
  return path.split('/').findLast((segment) => segment !== '') ?? '';
}
