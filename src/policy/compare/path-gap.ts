import type { Engine } from '../engine.js';
import { type Rule, targetOf } from '../rule.js';
import { exceptPatterns, type Gap, type Question, remembering, tightens } from './gap.js';
import { asText, type PathLanguage, pathLanguage, type State } from './path-language.js';
import { pathProbes } from './samples.js';

/** Steps of single automata after which a search gives up, and proves nothing. */
const BUDGET = 4_000_000;
const MOST_PATHS = 8;

/** Where a text leads in one rule's patterns, and in its exceptions. */
interface Position {
  /** Which of the covers the rule is. */
  readonly index: number;
  readonly main: State;
  readonly except: State;
}

type Languages = readonly [main: PathLanguage, except: PathLanguage];

const languagesOf = remembering(({ paths, caseSensitive }: Engine) =>
  remembering((rule: Rule): Languages => {
    const folds = (generous: boolean): boolean =>
      caseSensitive === undefined ? generous || paths.windows : !caseSensitive;
    const generous = tightens(rule);
    return [
      pathLanguage(targetOf(rule).patterns, paths, { fold: folds(generous), reachOutside: generous }),
      pathLanguage(exceptPatterns(rule), paths, { fold: folds(!generous), reachOutside: true }),
    ];
  }),
);

/** One character of each kind that the languages can tell apart, with the most readable first. */
function alphabetOf(languages: readonly PathLanguage[], root: string): string[] {
  const known = new Set(['/', ...root]);
  for (const { characters } of languages) for (const character of characters) known.add(character);
  for (const character of [...known]) known.add(character.toUpperCase()).add(character.toLowerCase());
  let fresh = [...'xqzjkw_0123456789'].find((character) => !known.has(character));
  for (let code = 0x4e00; fresh === undefined; code++)
    if (!known.has(String.fromCodePoint(code))) fresh = String.fromCodePoint(code);
  return [fresh, ...[...known].filter((character) => [...character].length === 1 && character !== '\0')];
}

const matches = ({ main, except }: Position): boolean => main.accepts && !except.accepts;
const isOver = ({ main, except }: Position): boolean => main.dead || except.always;
const step = ({ index, main, except }: Position, character: string): Position => ({
  index,
  main: main.step(character),
  except: except.step(character),
});

/** The last segment so far, where that is not yet a name: `/`, `/.` or `/..`. */
const unfinished = (text: string): string => /\/\.{0,2}$/.exec(text)?.[0] ?? '';

/** One side of the root, and what is left to spend on it. */
interface Ground {
  readonly side: 'inside' | 'outside';
  /** The root, as the automata read it. Nothing at or beneath it is outside. */
  readonly root: string;
  budget: number;
}

const startOf = ([main, except]: Languages, { side }: Ground, index = 0): Position => ({
  index,
  main: main[side],
  except: except[side],
});

/**
 * Walks every path at once, shortest first, merging those that no pattern can tell apart, and gives some that the rule
 * matches and no cover does. `undefined` means that there are none.
 */
function search(rule: Languages, others: readonly Languages[], ground: Ground): string[] | undefined {
  const skipped = ground.side === 'outside' ? ground.root : undefined;
  const alphabet = alphabetOf([rule, ...others].flat(), ground.root);
  const queue = [{ text: '', own: startOf(rule, ground), covers: others.map((each, at) => startOf(each, ground, at)) }];
  const seen = new Set<string>();
  const found: string[] = [];
  for (const { text, own, covers } of queue) {
    const isPath = unfinished(text) === '' && text !== skipped;
    if (isPath && matches(own) && !covers.some(matches) && found.push(text) === MOST_PATHS) return found;
    for (const character of alphabet) {
      if (character === '/' && !isPath) continue;
      const next = step(own, character);
      if (isOver(next) || (text === '' && character !== '/')) continue;
      ground.budget -= covers.length + 8;
      if (ground.budget < 0) return found;
      const live = covers.map((cover) => step(cover, character)).filter((cover) => !isOver(cover));
      if (live.some(({ main, except }) => main.always && except.dead)) continue;
      const longer = text + character;
      const places = [next, ...live].map(({ index, main, except }) => `${index}.${main.id}.${except.id}`);
      const key = `${places.join()} ${unfinished(longer)} ${skipped?.startsWith(longer) ? longer : ''}`;
      if (seen.size < seen.add(key).size) queue.push({ text: longer, own: next, covers: live });
    }
  }
  return found.length > 0 ? found : undefined;
}

/** As `search`, but a cover joins in only once it has matched a path that was found, which most never do. */
function refine(rule: Languages, covers: readonly Languages[], ground: Ground): string[] | undefined {
  const needed = new Set<Languages>();
  for (;;) {
    const found = search(rule, [...needed], ground);
    if (found === undefined) return undefined;
    const missed = found.filter((text) => {
      const cover = covers.find((each) => matches([...text].reduce(step, startOf(each, ground))));
      if (cover) needed.add(cover);
      return cover === undefined;
    });
    if (missed.length > 0 || ground.budget < 0) return missed;
  }
}

/** The rule without the patterns that a cover repeats word for word, which is most of a long list that changed. */
function unrepeated(rule: Rule, covers: readonly Rule[]): Rule {
  const { kind, patterns } = targetOf(rule);
  const exceptsNoMore = (cover: Rule): boolean =>
    exceptPatterns(cover).every((each) => exceptPatterns(rule).includes(each));
  const alike = covers.filter((cover) => tightens(cover) === tightens(rule) && exceptsNoMore(cover));
  const repeated = new Set(alike.flatMap((cover) => targetOf(cover).patterns));
  const left = patterns.filter((pattern) => !repeated.has(pattern));
  return left.length === patterns.length ? rule : { ...rule, [kind]: left };
}

/** The paths that a `read` or `write` rule matches and its covers miss. Exact, within a budget. */
export function pathGap({ rule, covers, engine, rows }: Question): Gap {
  const { root, windows } = engine.paths;
  if (root === undefined) return undefined;
  const kind = targetOf(rule).kind as 'read' | 'write';
  const languages = languagesOf(engine);
  const own = languages(unrepeated(rule, covers));
  let found: string[] | undefined;
  for (const side of ['inside', 'outside'] as const) {
    const row = `${kind}${side === 'inside' ? 'Inside' : 'Outside'}` as const;
    if (!rows.includes(row) && !(side === 'inside' && rows.includes('deleteTree'))) continue;
    const texts = refine(own, covers.map(languages), { side, root: asText(root), budget: BUDGET });
    const spell = (text: string): string => {
      if (side === 'inside') return `.${text}`.replace(/^\.\/(?!~)/, '');
      return windows && /^\/[a-z]:/i.test(text) ? text.slice(1) : text || '/';
    };
    if (texts) found = [...(found ?? []), ...texts.map(spell)];
  }
  return found?.flatMap((path) => pathProbes(kind, path));
}
