import { foldName, MAX_PATH_LENGTH, NOT_ASCII, type Paths } from '../paths.js';
import { dependsOnCase, hasMagic, parseGlob, ruleSegmentPatterns, segmentPattern, segmentsOf } from './glob.js';
import { append, literal, matchesName, NameIndex, type NamePattern } from './name-index.js';

/** A place in a trie of path segments. */
class Step<T> {
  values: T[] | undefined = undefined;
  children: NameIndex<Step<T>> | undefined = undefined;
  /** Where a `**` leads. Being there costs no segment, so it is entered together with this step. */
  deep: Step<T> | undefined = undefined;
  constructor(readonly repeats: boolean) {}

  child(pattern: NamePattern): Step<T> {
    this.children ??= new NameIndex();
    return this.children.slot(pattern, () => new Step(false));
  }

  descend(): Step<T> {
    if (this.repeats) return this;
    this.deep ??= new Step(true);
    return this.deep;
  }
}

/** Odd paths can reach endless combinations of steps, so the states that are remembered hold only this many in all. */
const MAX_REMEMBERED = 500_000;
/** A segment that reaches more steps than this enters them all at once. */
const FEW_STEPS = 32;

/**
 * The steps that are live after some segments. A state remembers the states that follow it, so a walk through
 * familiar ground builds nothing.
 */
class State<T> {
  readonly values: readonly T[] | undefined;
  readonly children: readonly NameIndex<Step<T>>[];
  private rest: State<T> | undefined;
  private widened: Map<Step<T>, State<T>> | undefined;

  constructor(
    readonly steps: readonly Step<T>[],
    private readonly budget: { left: number },
  ) {
    const values = [...new Set(steps.flatMap((step) => step.values ?? []))];
    this.values = values.length > 0 ? values : undefined;
    this.children = steps.flatMap((step) => step.children ?? []);
    this.rest = steps.every((step) => step.repeats) ? this : undefined;
  }

  /** This state with one more step entered, and the `**` that follows it. */
  with(step: Step<T>): State<T> {
    const known = this.widened?.get(step);
    if (known) return known;
    const next = new State(this.entering([step]), this.budget);
    this.widened ??= new Map();
    this.budget.left -= next.steps.length;
    if (this.budget.left > 0) this.widened.set(step, next);
    return next;
  }

  /** As `with`, for each of some steps. */
  withAll(steps: readonly Step<T>[]): State<T> {
    if (steps.length > FEW_STEPS) return new State(this.entering(steps), { left: 0 });
    let next: State<T> = this;
    for (const step of steps) next = next.with(step);
    return next;
  }

  private entering(steps: readonly Step<T>[]): Step<T>[] {
    return [...new Set([...this.steps, ...steps.flatMap((step) => [step, step.deep ?? step])])];
  }

  /** The state after the segment `path.slice(start, end)`: every `**` so far, and the steps that it matches. */
  after(path: string, start: number, end: number): State<T> {
    let reached: Step<T>[] | undefined;
    for (const children of this.children) reached = children.find(path, start, end, reached);
    this.rest ??= new State(
      this.steps.filter((step) => step.repeats),
      this.budget,
    );
    return reached === undefined ? this.rest : this.rest.withAll(reached);
  }
}

function walk<T>(from: State<T>, path: string): State<T> {
  let state = from;
  for (let start = 0; start < path.length && state.steps.length > 0; ) {
    const slash = path.indexOf('/', start);
    const end = slash < 0 ? path.length : slash;
    if (end > start) state = state.after(path, start, end);
    start = end + 1;
  }
  return state;
}

/** Joins the two readings of a segment such as `[id]`, which would otherwise double the number of steps. */
function either(first: NamePattern, second: NamePattern): NamePattern {
  return { ...first, test: (name) => matchesName(first, name) || matchesName(second, name) };
}

/** Folds each name of a path. A name that folding would leave empty stays as it is. */
const folded = (path: string): string =>
  NOT_ASCII.test(path) ? path.replace(/[^/]+/g, (name) => foldName(name) || name) : path.toLowerCase();
const composed = (name: string): string => (NOT_ASCII.test(name) ? name.normalize('NFC') : name);

/** How a path index compares. */
export interface PathIndexOptions {
  /** Names that differ in case are the same. Unicode forms always are. */
  readonly fold: boolean;
  /** A leading `**` reaches outside the root. */
  readonly reachOutside: boolean;
  /** It is for `ask` and `deny` rules, so ignoring case must never make a pattern match less. */
  readonly generous?: boolean;
}

/** Finds the values of every glob that a resolved path matches, in one walk whatever the number of globs. */
export class PathIndex<T> {
  private readonly root = new Step<T>(false);
  private readonly disk = new Step<T>(false);
  private readonly outside = new Step<T>(false);
  private readonly normalise: (name: string) => string;
  /** The patterns that folding changes, as `[!A-Z]` and `[[:upper:]]`, again as they were written. */
  private unfolded: PathIndex<T> | undefined;
  private readonly postponed: (readonly [pattern: string, value: T])[] = [];
  private starts: { readonly inside: State<T>; readonly outside: State<T> } | undefined;

  constructor(
    private readonly paths: Paths,
    private readonly options: PathIndexOptions,
  ) {
    this.normalise = options.fold ? folded : composed;
  }

  add(pattern: string, value: T): void {
    this.starts = undefined;
    if (this.options.fold && this.options.generous && dependsOnCase(pattern)) {
      this.unfolded ??= new PathIndex(this.paths, { ...this.options, fold: false });
      this.unfolded.add(pattern, value);
    }
    for (const { anchor, lead, segments } of parseGlob(pattern, this.paths)) {
      let steps: Step<T>[] = [];
      if (anchor === 'root') steps.push(this.root);
      if (anchor === 'disk')
        steps.push(lead.reduce((step, name) => step.child(literal(this.normalise(name))), this.disk));
      // A home folder whose place is not known could be anywhere outside.
      const floats = anchor === 'home' || (anchor === 'root' && segments[0] === '**' && !pattern.startsWith('.'));
      if (floats && this.options.reachOutside) steps.push(this.outside.descend());
      for (const segment of segments) {
        const name = segment === '**' ? undefined : ruleSegmentPatterns(this.normalise(segment)).reduce(either);
        steps = steps.map((step) => (name ? step.child(name) : step.descend()));
      }
      for (const step of steps) step.values = append(step.values, value);
    }
  }

  /** As `add`, for a pattern that is known to be valid. It is read only if the index is ever searched. */
  addLater(pattern: string, value: T): void {
    this.starts = undefined;
    this.postponed.push([pattern, value]);
  }

  /** The values that match; `undefined` for none. */
  find(path: string): readonly T[] | undefined {
    const { values } = this.follow(path);
    const more = this.unfolded?.find(path);
    return more === undefined ? values : [...new Set([...(values ?? []), ...more])];
  }

  /**
   * The values for names that a shell pattern plainly aims at, as `.en*` does at `.env`. A pattern that starts with a
   * wildcard, or with one ordinary letter, aims at nothing in particular.
   */
  findAimedAt(glob: string): readonly T[] | undefined {
    let state = this.follow(this.paths.isInside(glob) ? '.' : '/');
    for (const segment of segmentsOf(this.normalise(glob))) {
      // One that is too long to compile aims at every name that starts as it does.
      const short = segment.length > MAX_PATH_LENGTH ? segment.replace(/[*?[].*/s, '*') : segment;
      const pattern = hasMagic(short) && !short.startsWith('*') ? segmentPattern(short) : undefined;
      const aims = pattern !== undefined && (pattern.prefix.length > 1 || pattern.prefix === '.');
      const aimedAt = aims ? state.children.flatMap((children) => children.literalsMatching(pattern)) : [];
      state = walk(state, segment).withAll(aimedAt);
    }
    return state.values;
  }

  private follow(path: string): State<T> {
    if (this.starts === undefined) {
      for (const [pattern, value] of this.postponed.splice(0)) this.add(pattern, value);
      const onDisk = new State<T>([], { left: MAX_REMEMBERED }).with(this.disk);
      // Absolute globs that pass through the root are walked that far once, here.
      const inside = walk(onDisk, this.normalise(this.paths.root ?? '')).with(this.root);
      this.starts = { inside, outside: onDisk.with(this.outside) };
    }
    if (path === '.') return this.starts.inside;
    return walk(this.paths.isInside(path) ? this.starts.inside : this.starts.outside, this.normalise(path));
  }
}
