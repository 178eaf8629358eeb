import { parseCommandPattern } from '../match/command-pattern.js';
import { matchesName, starred } from '../match/name-index.js';
import { type Rule, targetOf } from '../rule.js';
import { exceptPatterns, type Gap, type Question, remembering, tightens } from './gap.js';
import { samplesOf } from './samples.js';

type Pieces = readonly string[];

/** A `run` pattern as a `CommandIndex` reads it. */
interface Shape {
  readonly open: boolean;
  /** Options may stand between its words, and the program's letter case does not count. */
  readonly loose: boolean;
  readonly inOrder: readonly Pieces[];
  readonly anywhere: readonly Pieces[];
}

function shapeOf(pattern: string, generous: boolean): Shape {
  const { words, open } = parseCommandPattern(pattern);
  const loose = open && generous;
  const firstOption = loose ? words.findIndex((word, index) => index > 0 && word[0]?.startsWith('-')) : -1;
  const inOrder = firstOption < 0 ? words : words.slice(0, firstOption);
  return { open, loose, inOrder, anywhere: words.slice(inOrder.length) };
}

const shapesOf = remembering((rule: Rule) => ({
  main: targetOf(rule).patterns.map((pattern) => shapeOf(pattern, tightens(rule))),
  except: exceptPatterns(rule).map((pattern) => shapeOf(pattern, !tightens(rule))),
}));

/** Whether one starred name matches all that another does. Only a wildcard can match the NUL that stands for one. */
export function nameCovers(wide: Pieces, narrow: Pieces): boolean {
  return matchesName(starred(wide), narrow.join('\0'));
}

const isCluster = (word: Pieces): boolean => word.length === 1 && /^-[a-zA-Z]+$/.test(word[0] as string);

/** As `nameCovers`, for a loose pattern, which sees a program's name in lower case and without a final `.exe`. */
function programCovers(wide: Pieces, narrow: Pieces): boolean {
  const bare = (word: Pieces): Pieces => word.map((piece) => piece.toLowerCase().replace(/\.exe$/, ''));
  // Where a wildcard or the text after it could take part in that ending, only a final wildcard surely covers it.
  const mayEndSo = narrow.length > 1 && '.exe'.endsWith(narrow.at(-1)?.toLowerCase().slice(-4) as string);
  return (!mayEndSo || wide.at(-1) === '') && nameCovers(bare(wide), bare(narrow));
}

/** Whether every command that has the words of `narrow` has `wanted` among its arguments. */
function implies(narrow: Shape, wanted: Pieces): boolean {
  const words = [...narrow.inOrder.slice(1), ...narrow.anywhere];
  const letters = words.filter(isCluster).join('');
  if (isCluster(wanted) && [...(wanted[0] as string)].every((letter) => letters.includes(letter))) return true;
  // Standing anywhere, `-rf` may be spelled `-r -f`, and `--force` as `--force=1`.
  const respelled = (word: Pieces): boolean => narrow.anywhere.includes(word) && word.length === 1 && wanted.length > 1;
  return words.some((word) => nameCovers(wanted, word) && !respelled(word));
}

function shapeCovers(wide: Shape, narrow: Shape): boolean {
  if (narrow.loose && !wide.loose) return wide.open && wide.inOrder.length === 0;
  if (!wide.open && (narrow.open || wide.inOrder.length !== narrow.inOrder.length)) return false;
  return (
    wide.inOrder.every((word, index) => {
      const own = narrow.inOrder[index];
      return own !== undefined && (wide.loose && index === 0 ? programCovers(word, own) : nameCovers(word, own));
    }) && wide.anywhere.every((word) => implies(narrow, word))
  );
}

/**
 * The commands that a `run` rule matches and its covers may miss. Each of its patterns must lie within one pattern of
 * a cover that excepts no more than the rule does; what takes several patterns together is not proved.
 */
export function commandGap({ rule, covers, engine }: Question): Gap {
  const own = shapesOf(rule);
  const within = (shape: Shape, others: readonly Shape[]): boolean => others.some((other) => shapeCovers(other, shape));
  const usable = covers.map(shapesOf).filter(({ except }) => except.every((shape) => within(shape, own.except)));
  // A word that cannot be told still sets off a rule that tightens, where it only might be excepted.
  const excepted = tightens(rule) ? [] : own.except;
  if (own.main.every((shape) => within(shape, excepted) || usable.some(({ main }) => within(shape, main))))
    return undefined;
  const excepting = covers.filter((cover) => cover.except !== undefined);
  return [rule, ...excepting].flatMap((each) => samplesOf(each, engine.paths, { exceptions: true }));
}
