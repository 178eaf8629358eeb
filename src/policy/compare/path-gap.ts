import type { Engine } from '../engine.js';
import { dependsOnCase } from '../match/glob.js';
import { type Rule, targetOf } from '../rule.js';
import { exceptPatterns, type Gap, type Question, remembering, tightens } from './gap.js';
import { asText, type PathLanguage, pathLanguage, type State, union } from './path-language.js';
import { pathProbes } from './samples.js';

/** Steps of single automata after which a search gives up, and proves nothing. */
const BUDGET = 4_000_000;
const MOST_PATHS = 8;
const SIDES = ['inside', 'outside'] as const;

/** Where a text leads in one rule's patterns, and in its exceptions. */
interface Position {
  /** Which of the covers the rule is. */
  readonly index: number;
  readonly main: State;
  readonly except: State;
}

type Languages = readonly [main: PathLanguage, except: PathLanguage];

/** The paths that a rule names, or that it excepts. Exceptions are matched the other way round. */
function languageOf(rule: Rule, part: 'main' | 'except', patterns: readonly string[], engine: Engine): PathLanguage {
  const { paths, caseSensitive } = engine;
  const generous = tightens(rule) === (part === 'main');
  const fold = caseSensitive === undefined ? generous || paths.windows : !caseSensitive;
  const reachOutside = generous || part === 'except';
  const language = pathLanguage(patterns, paths, { fold, reachOutside });
  const asWritten = fold && generous ? patterns.filter(dependsOnCase) : [];
  if (asWritten.length === 0) return language;
  return union(language, pathLanguage(asWritten, paths, { fold: false, reachOutside }));
}

const languagesOf = remembering((engine: Engine) =>
  remembering(
    (rule: Rule): Languages => [
      languageOf(rule, 'main', targetOf(rule).patterns, engine),
      languageOf(rule, 'except', exceptPatterns(rule), engine),
    ],
  ),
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

const groundOf = (side: Ground['side'], { paths }: Engine): Ground => ({
  side,
  root: asText(paths.root ?? ''),
  budget: BUDGET,
});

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

/** Whether, of the paths that it names, a rule excepts every one that a cover of the same direction does. */
function exceptsNoMore(cover: Rule, rule: Rule, engine: Engine): boolean {
  const own = exceptPatterns(rule);
  const further = exceptPatterns(cover).filter((pattern) => !own.includes(pattern));
  if (further.length === 0) return true;
  const alone = (patterns: readonly string[]): Languages => [
    languageOf(rule, 'except', patterns, engine),
    languageOf(rule, 'except', [], engine),
  ];
  const unnamed: Languages = [alone(['**', '/**'])[0], languagesOf(engine)(rule)[0]];
  const covers = [...own.map((pattern) => alone([pattern])), unnamed];
  return SIDES.every((side) => refine(alone(further), covers, groundOf(side, engine)) === undefined);
}

/** The rule without the patterns that a cover repeats word for word, which is most of a long list that changed. */
function unrepeated(rule: Rule, covers: readonly Rule[], engine: Engine): Rule {
  const { kind, patterns } = targetOf(rule);
  const left = new Set(patterns);
  for (const cover of covers) {
    const repeated = targetOf(cover).patterns.filter((pattern) => left.has(pattern));
    if (repeated.length > 0 && tightens(cover) === tightens(rule) && exceptsNoMore(cover, rule, engine))
      for (const pattern of repeated) left.delete(pattern);
  }
  return left.size === patterns.length ? rule : { ...rule, [kind]: [...left] };
}

/** The paths that a `read` or `write` rule matches and its covers miss. Exact, within a budget. */
export function pathGap({ rule, covers, engine, rows }: Question): Gap {
  const { root, windows } = engine.paths;
  if (root === undefined) return undefined;
  const kind = targetOf(rule).kind as 'read' | 'write';
  const languages = languagesOf(engine);
  const own = languages(unrepeated(rule, covers, engine));
  let found: string[] | undefined;
  for (const side of SIDES) {
    const row = `${kind}${side === 'inside' ? 'Inside' : 'Outside'}` as const;
    if (!rows.includes(row) && !(side === 'inside' && rows.includes('deleteTree'))) continue;
    const texts = refine(own, covers.map(languages), groundOf(side, engine));
    const spell = (text: string): string => {
      if (side === 'inside') return `.${text}`.replace(/^\.\/(?!~)/, '');
      return windows && /^\/[a-z]:/i.test(text) ? text.slice(1) : text || '/';
    };
    if (texts) found = [...(found ?? []), ...texts.map(spell)];
  }
  return found?.flatMap((path) => pathProbes(kind, path));
}
