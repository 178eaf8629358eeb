import { foldName, type Paths } from '../paths.js';
import { hasMagic, parseGlob, ruleSegmentPatterns, segmentPattern, segmentsOf } from './glob.js';
import { append, literal, NameIndex, type NamePattern } from './name-index.js';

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

/** The steps that are live once `reached` are entered: those, what their `**` leads to, and every `**` so far. */
function enter<T>(live: readonly Step<T>[], reached: readonly Step<T>[] | undefined): readonly Step<T>[] {
  const next: Step<T>[] = [];
  for (const step of live) if (step.repeats) next.push(step);
  if (reached === undefined) return next;
  for (const step of reached) {
    if (step.children !== undefined || step.values !== undefined) next.push(step);
    if (step.deep !== undefined && !next.includes(step.deep)) next.push(step.deep);
  }
  return next;
}

/** Follows a path from the live steps, one segment at a time. */
function walk<T>(from: readonly Step<T>[], path: string): readonly Step<T>[] {
  let live = from;
  let settled = false;
  for (let start = 0; start < path.length && live.length > 0; ) {
    const slash = path.indexOf('/', start);
    const end = slash < 0 ? path.length : slash;
    if (end > start) {
      let reached: Step<T>[] | undefined;
      for (const step of live) if (step.children !== undefined) reached = step.children.find(path, start, end, reached);
      // Once only `**` steps are live, a segment that matches nothing changes nothing.
      if (reached !== undefined || !settled) live = enter(live, reached);
      settled = reached === undefined;
    }
    start = end + 1;
  }
  return live;
}

function valuesAt<T>(steps: readonly Step<T>[]): T[] | undefined {
  let found: T[] | undefined;
  for (const step of steps)
    if (step.values !== undefined) for (const value of step.values) found = append(found, value);
  return found;
}

const NOT_ASCII = /[^\0-\x7f]/;
const composed = (name: string): string => (NOT_ASCII.test(name) ? name.normalize('NFC') : name);

/** How a path index compares. */
export interface PathIndexOptions {
  /** Names that differ in case are the same. Unicode forms always are. */
  readonly fold: boolean;
  /** A leading `**` reaches outside the root. */
  readonly reachOutside: boolean;
}

/** Finds the values of every glob that a resolved path matches, in one walk whatever the number of globs. */
export class PathIndex<T> {
  private readonly root = new Step<T>(false);
  private readonly disk = new Step<T>(false);
  private readonly outside = new Step<T>(false);
  private readonly normalise: (name: string) => string;
  private starts: { readonly inside: readonly Step<T>[]; readonly outside: readonly Step<T>[] } | undefined;

  constructor(
    private readonly paths: Paths,
    private readonly options: PathIndexOptions,
  ) {
    this.normalise = options.fold ? foldName : composed;
  }

  add(pattern: string, value: T): void {
    this.starts = undefined;
    for (const { anchor, lead, segments } of parseGlob(pattern, this.paths)) {
      let steps: Step<T>[] = [];
      if (anchor === 'root') steps.push(this.root);
      if (anchor === 'disk')
        steps.push(lead.reduce((step, name) => step.child(literal(this.normalise(name))), this.disk));
      // A home folder whose place is not known could be anywhere outside.
      const floats = anchor === 'home' || (anchor === 'root' && segments[0] === '**' && !pattern.startsWith('.'));
      if (floats && this.options.reachOutside) steps.push(this.outside.descend());
      for (const segment of segments) {
        const patterns = segment === '**' ? undefined : ruleSegmentPatterns(this.normalise(segment));
        steps = steps.flatMap((step) => (patterns ? patterns.map((name) => step.child(name)) : step.descend()));
      }
      for (const step of steps) step.values = append(step.values, value);
    }
  }

  /** The values that match, some perhaps more than once; `undefined` for none. */
  find(path: string): T[] | undefined {
    return valuesAt(this.follow(path));
  }

  /**
   * The values for names that a shell pattern plainly aims at, as `.en*` does at `.env`. A pattern that starts with a
   * wildcard, or with one ordinary letter, aims at nothing in particular.
   */
  findAimedAt(glob: string): T[] | undefined {
    let live = this.follow(this.paths.isInside(glob) ? '.' : '/');
    for (const segment of segmentsOf(this.normalise(glob))) {
      const pattern = hasMagic(segment) ? segmentPattern(segment) : undefined;
      const aims = pattern !== undefined && (pattern.prefix.length > 1 || pattern.prefix === '.');
      const aimedAt = aims ? live.flatMap((step) => step.children?.literalsMatching(pattern) ?? []) : [];
      live = [...new Set([...walk(live, segment), ...enter([], aimedAt)])];
    }
    return valuesAt(live);
  }

  private follow(path: string): readonly Step<T>[] {
    this.starts ??= {
      // Absolute globs that pass through the root are walked that far once, here.
      inside: [...enter([], [this.root]), ...walk(enter([], [this.disk]), this.normalise(this.paths.root ?? ''))],
      outside: enter([], [this.disk, this.outside]),
    };
    if (path === '.') return this.starts.inside;
    return walk(this.paths.isInside(path) ? this.starts.inside : this.starts.outside, this.normalise(path));
  }
}
