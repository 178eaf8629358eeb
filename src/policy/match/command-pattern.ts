import { malformed } from '../problem.js';

/** One word of a `run` pattern, as the literal pieces between its wildcards. */
export type WordPattern = readonly string[];

/** A `run` pattern, split into words. */
export interface CommandPattern {
  /** The words, without a final `*`. */
  readonly words: readonly WordPattern[];
  /** It ends in ` *`, so any further arguments match, or none. */
  readonly open: boolean;
}

/** A `run` pattern in the form that commands are matched against. */
export interface CommandShape {
  /** Further arguments may follow. */
  readonly open: boolean;
  /** Options may stand between its words, and the letter case of the program's name does not count. */
  readonly loose: boolean;
  /** The words that the command starts with. */
  readonly inOrder: readonly WordPattern[];
  /** The words that must stand somewhere among the arguments. */
  readonly anywhere: readonly WordPattern[];
}

const HOME_VARIABLE = /\$HOME(?!\w)|\$\{HOME\}/.source;
/** As in bash, `~` is the home folder only at the start of a word, or after `NAME=`. */
const HOME_TILDE = /~(?<=(?:^|\s)(?:\w+=)?~)(?=[\s/]|$)/.source;
const TOKEN = new RegExp(`'([^']*)'|"((?:[^"\\\\]|\\\\.)*)"|\\\\(.)|(${HOME_VARIABLE}|${HOME_TILDE})|\\s+|.`, 'gs');
const IN_DOUBLE_QUOTES = new RegExp(`\\\\(["\\\\$\`])|${HOME_VARIABLE}`, 'g');

/** Whether a word is nothing but wildcards. */
const isWildcard = (word: WordPattern): boolean => word.length > 1 && word.every((piece) => piece === '');

/**
 * Splits a `run` pattern into words. Quotes and backslashes work as in a shell, and make a `*` literal.
 * @param home - Replaces `~` and `$HOME` where a shell would expand them. Without it, they stay as written.
 */
export function parseCommandPattern(pattern: string, home?: string): CommandPattern {
  const words: string[][] = [];
  let word: string[] | undefined;
  for (const [token, single, double, escaped, homeName] of pattern.matchAll(TOKEN)) {
    const literal =
      single ??
      double?.replace(IN_DOUBLE_QUOTES, (written, character) => character ?? home ?? written) ??
      escaped ??
      (homeName && (home ?? homeName));
    if (literal === undefined && token.trim() === '') {
      word = undefined;
      continue;
    }
    if (literal === undefined && `'"\\`.includes(token))
      malformed(pattern, `has a ${token} that is never closed`, 'Close it.');
    if (literal === undefined && '|&;<>()`$'.includes(token)) {
      malformed(
        pattern,
        `holds the shell syntax ${token}`,
        'A rule matches the words of one command: write a rule for each, or quote the character.',
      );
    }
    if (word === undefined) {
      word = [''];
      words.push(word);
    }
    if (literal === undefined && token === '*') word.push('');
    else word[word.length - 1] += literal ?? token;
  }
  if (words.length === 0) malformed(pattern, 'has no words', 'Name a program.');
  if (/^\s*[A-Za-z_]\w*=/.test(pattern)) malformed(pattern, 'starts with a variable', 'Start it with the program.');
  const open = isWildcard(words.at(-1) as WordPattern);
  return { words: open ? words.slice(0, -1) : words, open };
}

function shapeOf({ words, open }: CommandPattern, generous: boolean): CommandShape {
  const isGap = (word: WordPattern, index: number): boolean => index > 0 && word.length === 3 && isWildcard(word);
  const loose = generous && (open || words.some(isGap));
  const end = loose ? words.findIndex((word, index) => isGap(word, index) || (index > 0 && word[0]?.[0] === '-')) : -1;
  if (end < 0) return { open, loose, inOrder: words, anywhere: [] };
  const anywhere = words.filter((word, index) => index >= end && !isGap(word, index));
  return { open: true, loose, inOrder: words.slice(0, end), anywhere };
}

/**
 * The shapes that a `run` pattern matches. One that names the home folder has several: a shell expands `~` before the
 * program sees it, and an `exec` action passes it on as written.
 * @param generous - For `ask` and `deny` rules. In an open pattern the words from the first option on may then stand
 * anywhere, and in any pattern so may the words after `**`.
 */
export function commandShapes(pattern: string, generous: boolean, home: string | undefined): CommandShape[] {
  const written = parseCommandPattern(pattern);
  if (home === undefined || !/~|HOME/.test(pattern)) return [shapeOf(written, generous)];
  const expanded = parseCommandPattern(pattern, home);
  // `rm -rf ~` and `rm -rf ~/` name the same folder.
  const respelled = [home, `${home}/`].map((folder) => ({
    ...expanded,
    words: expanded.words.map((word) => (word.length === 1 && word[0]?.replace(/\/$/, '') === home ? [folder] : word)),
  }));
  const all = [expanded, written, ...(generous ? respelled : [])];
  return [...new Map(all.map((each) => [JSON.stringify(each), shapeOf(each, generous)])).values()];
}
