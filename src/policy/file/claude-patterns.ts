import { parseCommandPattern } from '../match/command-pattern.js';
import { PolicyError } from '../problem.js';
import { exactWordPattern } from './literal.js';

// Throughout, what tightens must cover at least what it does in Claude Code, and what loosens at most that.

/** Rejects a rule that has no counterpart here. */
export function noCounterpart(problem: string, fix: string): never {
  throw new PolicyError([], problem, fix);
}

const showWord = (pieces: readonly string[]): string =>
  pieces.map((piece) => (piece === '' && pieces.length > 1 ? '' : exactWordPattern(piece))).join('*');
const isStar = (word: readonly string[]): boolean => word.length > 1 && word.every((piece) => piece === '');

/**
 * The `run` pattern for what stands in `Bash(…)`. There a `*` spans words; here it stays within one, but the words
 * from the first option on may stand anywhere in a command that an open `ask` or `deny` rule matches.
 */
export function commandPattern(specifier: string, tightens: boolean): string {
  if (/^\w+\s*:(?!\*$)/.test(specifier))
    noCounterpart('it tests a parameter of the Bash tool', 'Write a rule on the words of the command.');
  const text = specifier.replace(/:\*$/, ' *');
  const { words, open } = parseCommandPattern(text);
  const last = words.at(-1);
  const endsInStar = last !== undefined && last.length > 1 && last.at(-1) === '';
  const pattern = open || !endsInStar ? text : `${text} *`;
  const spans = words.some((word) => word.length > (word === last && endsInStar && !open ? 2 : 1));
  if (!tightens || !spans) return pattern;

  const firstOption = words.findIndex((word, index) => index > 0 && word[0]?.startsWith('-'));
  const lead = words.slice(0, Math.max(firstOption, 0));
  const fixed = lead.filter((word, index) => !(index > 0 && index === lead.length - 1 && isStar(word)));
  if (firstOption < 0 || fixed.some((word) => word.length > 1 && !(fixed.length === 1 && isStar(word)))) {
    const fix = 'Name the words before it, as in "git push *", or write a rule on the path or host instead.';
    noCounterpart('a * in it stands for any number of words', fix);
  }
  // The text on either side of a `*` may fall into different words.
  const parts = words
    .slice(firstOption)
    .flatMap((word) =>
      word.flatMap((piece, at) =>
        piece ? [[...(at > 0 ? [''] : []), piece, ...(at < word.length - 1 ? [''] : [])]] : [],
      ),
    );
  return `${[...fixed, ...parts].map(showWord).join(' ')} *`;
}

/** The path patterns for what stands in `Read(…)` or `Edit(…)`, which is in the syntax of gitignore. */
export function pathPatterns(specifier: string, tightens: boolean, base: string): string[] {
  if (/^\w{2,}\s*:/.test(specifier))
    noCounterpart('it tests a parameter of the tool', 'Write the path alone between the parentheses.');
  const text = specifier.replace(/\\([*?[\] #!()])/g, (_, sign: string) => ('*?['.includes(sign) ? `[${sign}]` : sign));
  if (text.includes('\\')) noCounterpart('a backslash does not separate folders there', 'Use / instead.');
  if (!tightens && text.includes('{')) noCounterpart('braces are plain text there', 'Write a rule for each name.');
  let pattern = text.replace(/^\.\/(?!\*\*)/, '');
  if (text.startsWith('//')) pattern = text.slice(1);
  else if (text.startsWith('/')) pattern = base === '.' ? `.${text}` : `${base}${text}`;
  else if (text.startsWith('**')) pattern = text;
  else if (text !== '~' && /^[^/]+\/?$/.test(text)) pattern = `./**/${text}`;
  else if (tightens && /^(?!\.\.\/|~\/)[^/]+\/\*\*$/.test(pattern)) pattern = `./**/${pattern}`;
  const patterns = [pattern];
  // On Windows, Claude Code spells the drive C: as /c.
  if (/^\/[a-z]\//i.test(pattern)) patterns.push(`${pattern.charAt(1).toUpperCase()}:${pattern.slice(2)}`);
  // In gitignore, a wildcard that matches a folder takes in what the folder holds.
  return tightens && /[*?][^/]*$/.test(pattern) && !/(?:^|\/)\*\*$/.test(pattern)
    ? patterns.map((each) => `${each}/**`)
    : patterns;
}
