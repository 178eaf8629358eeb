import { parseGlob, ruleSegmentPatterns, segmentPattern } from '../match/glob.js';
import { matchesName } from '../match/name-index.js';
import { foldName, type Paths } from '../paths.js';

// Path patterns as automata over the characters of a path, in which every segment starts with a slash and the place
// where the path starts is the empty text.

/** A place in a pattern. */
interface Node {
  readonly id: number;
  /** Which characters lead on. The node at which a pattern ends has none. */
  readonly takes: (character: string) => boolean;
  readonly next: Node[];
  /** Whatever follows, the pattern matches. */
  always?: boolean;
}

/** All the places in a set of patterns that some text leads to. */
export interface State {
  readonly id: number | string;
  /** The text so far matches. */
  readonly accepts: boolean;
  /** No text that starts so matches. */
  readonly dead: boolean;
  /** Every text that starts so matches. */
  readonly always: boolean;
  step(character: string): State;
}

/** The paths that some patterns match. */
export interface PathLanguage {
  /** Where a path relative to the root starts. */
  readonly inside: State;
  /** Where an absolute path starts. */
  readonly outside: State;
  /** Every character that the patterns tell apart from all others. */
  readonly characters: ReadonlySet<string>;
}

const PRINTABLE = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));
const TOKEN = /\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|./gsu;

const follow = (from: readonly Node[], character: string): Node[] => [
  ...new Set(from.flatMap((node) => (node.takes(character) ? node.next : []))),
];

/** Builds nodes from the end of a pattern towards its start: each method gives the nodes that come before `next`. */
class Builder {
  readonly characters = new Set<string>();
  private count = 0;
  readonly end: Node = this.node(() => false, []);

  node(takes: Node['takes'], next: readonly Node[]): Node {
    return { id: this.count++, takes, next: [...next] };
  }

  private loop(takes: Node['takes'], next: readonly Node[]): Node {
    const node = this.node(takes, next);
    node.next.push(node);
    return node;
  }

  text(text: string, next: readonly Node[]): readonly Node[] {
    return [...text].reduceRight((after, character) => {
      this.characters.add(character);
      return [this.node((seen) => seen === character, after)];
    }, next);
  }

  anySegments(next: readonly Node[]): readonly Node[] {
    const rest = this.loop(() => true, next);
    rest.always = next.includes(this.end);
    return [...this.text('/', rest.next), ...next];
  }

  private token(token: string, next: readonly Node[]): readonly Node[] {
    if (token === '*') return this.loop((seen) => seen !== '/', next).next;
    if (token === '?') return [this.node((seen) => seen !== '/', next)];
    if (token.length < 3) return this.text(token, next);
    // A range changes its answer only at its ends.
    const edges = [...token].flatMap((end) => [-1, 0, 1].map((by) => String.fromCharCode(end.charCodeAt(0) + by)));
    for (const character of [...PRINTABLE, ...edges]) this.characters.add(character);
    // After a letter, since a lone dot is no name.
    const pattern = segmentPattern(`x${token}`);
    return [this.node((seen) => seen !== '/' && matchesName(pattern, `x${seen}`), next)];
  }

  segment(segment: string, next: readonly Node[]): readonly Node[] {
    if (segment === '**') return this.anySegments(next);
    const asPattern = (segment.match(TOKEN) ?? []).reduceRight((after, token) => this.token(token, after), next);
    if (ruleSegmentPatterns(segment).length === 1) return this.text('/', asPattern);
    // Brackets also match themselves.
    const asWritten = [...segment].reduceRight(
      (after, sign) => (sign === '*' ? this.token(sign, after) : this.text(sign, after)),
      next,
    );
    return this.text('/', [...asPattern, ...asWritten]);
  }
}

/** Gives the state for a set of nodes. States and their steps are made when first needed, and kept. */
function determinise(end: Node, normalise: (text: string) => string): (nodes: readonly Node[]) => State {
  const states = new Map<string, State>();
  function stateOf(given: readonly Node[]): State {
    const nodes = [...new Set(given)].sort((a, b) => a.id - b.id);
    const always = nodes.some((node) => node.always);
    const key = always ? 'always' : nodes.map((node) => node.id).join();
    const known = states.get(key);
    if (known) return known;
    const steps = new Map<string, State>();
    const state: State = {
      id: states.size,
      accepts: nodes.includes(end),
      dead: nodes.length === 0,
      always,
      step(character) {
        const next = steps.get(character) ?? stateOf([...normalise(character)].reduce(follow, nodes));
        steps.set(character, next);
        return next;
      },
    };
    states.set(key, state);
    return state;
  }
  return stateOf;
}

/** The paths that patterns match, read as a `PathIndex` with the same options reads them. */
export function pathLanguage(
  patterns: readonly string[],
  paths: Paths,
  { fold, reachOutside }: { readonly fold: boolean; readonly reachOutside: boolean },
): PathLanguage {
  const normalise = fold ? foldName : (text: string): string => text.normalize('NFC');
  const build = new Builder();
  const [fromRoot, fromDisk, floating]: [Node[], Node[], Node[]] = [[], [], []];
  for (const pattern of patterns) {
    for (const { anchor, lead, segments } of parseGlob(pattern, paths)) {
      const own = segments.reduceRight<readonly Node[]>(
        (next, name) => build.segment(normalise(name), next),
        [build.end],
      );
      if (anchor === 'root') fromRoot.push(...own);
      if (anchor === 'disk') fromDisk.push(...build.text(normalise(lead.map((name) => `/${name}`).join('')), own));
      const floats = anchor === 'home' || (anchor === 'root' && segments[0] === '**' && !pattern.startsWith('.'));
      if (floats && reachOutside) floating.push(...build.anySegments(own));
    }
  }
  const atRoot = [...normalise(asText(paths.root ?? ''))].reduce(follow, fromDisk);
  const stateOf = determinise(build.end, normalise);
  return {
    inside: stateOf([...fromRoot, ...atRoot]),
    outside: stateOf([...fromDisk, ...floating]),
    characters: build.characters,
  };
}

function either(a: State, b: State): State {
  return {
    id: `${a.id}|${b.id}`,
    accepts: a.accepts || b.accepts,
    dead: a.dead && b.dead,
    always: a.always || b.always,
    step: (character) => either(a.step(character), b.step(character)),
  };
}

/** The paths that either of two languages holds. */
export function union(a: PathLanguage, b: PathLanguage): PathLanguage {
  const characters = new Set([...a.characters, ...b.characters]);
  return { inside: either(a.inside, b.inside), outside: either(a.outside, b.outside), characters };
}

/** An absolute path as these automata read it. */
export function asText(absolute: string): string {
  return `/${absolute}`.replace(/\/+/g, '/').replace(/\/$/, '');
}
