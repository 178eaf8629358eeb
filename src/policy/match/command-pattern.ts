import { malformed } from '../problem.js';

/** A `run` pattern, as words. */
export interface CommandPattern {
  /** Each word as the literal pieces between its wildcards. */
  readonly words: readonly (readonly string[])[];
  /** It ends in ` *`: any further arguments, or none. */
  readonly open: boolean;
}

/** Reads a `run` pattern. Quotes and backslashes work as in a shell, and make a `*` literal. */
export function parseCommandPattern(pattern: string): CommandPattern {
  const words: string[][] = [];
  let word: string[] | undefined;
  for (const [token, single, double, escaped] of pattern.matchAll(/'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|\s+|./gs)) {
    const quoted = single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped;
    if (quoted === undefined && token.trim() === '') {
      word = undefined;
      continue;
    }
    if (quoted === undefined && `'"\\`.includes(token))
      malformed(pattern, `has a ${token} that is never closed`, 'Close it.');
    if (quoted === undefined && '|&;<>()`$'.includes(token)) {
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
    if (quoted === undefined && token === '*') word.push('');
    else word[word.length - 1] += quoted ?? token;
  }
  if (words.length === 0) malformed(pattern, 'has no words', 'Name a program.');
  if (/^\s*[A-Za-z_]\w*=/.test(pattern)) malformed(pattern, 'starts with a variable', 'Start it with the program.');
  const last = words.at(-1) as string[];
  const open = last.length > 1 && last.every((piece) => piece === '');
  return { words: open ? words.slice(0, -1) : words, open };
}
