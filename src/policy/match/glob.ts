import { braceExpand, Minimatch } from 'minimatch';
import { isAbsolute, type Paths } from '../paths.js';
import { malformed } from '../problem.js';
import { literal, type NamePattern, starred } from './name-index.js';

const MAX_ALTERNATIVES = 256;
const SEGMENT_OPTIONS = {
  dot: true,
  noext: true,
  nobrace: true,
  nonegate: true,
  nocomment: true,
  platform: 'linux',
} as const;

/** One alternative of a path pattern, with its braces expanded. */
export interface Glob {
  /** Where it starts: at the root, at the top of the disk, or in a home folder whose place is not known. */
  readonly anchor: 'root' | 'disk' | 'home';
  /** Literal segments that lead from the top of the disk to where the author's own segments start. */
  readonly lead: readonly string[];
  /** The author's segments. `**` stands for any number of them, or none. */
  readonly segments: readonly string[];
}

/** Whether a segment of a glob holds a wildcard or a bracket. */
export function hasMagic(segment: string): boolean {
  return /[*?[]/.test(segment);
}

/** Whether folding may cost a pattern a match: it changes what brackets hold, and `ß` becomes two characters. */
export function dependsOnCase(pattern: string): boolean {
  return /[?[]/.test(pattern);
}

/** The pattern for one segment of a glob. */
export function segmentPattern(segment: string): NamePattern {
  if (!/[?[]/.test(segment)) return starred(segment.split(/\*+/));
  let matcher: Minimatch | undefined;
  const test = (name: string): boolean => {
    matcher ??= new Minimatch(segment, SEGMENT_OPTIONS);
    return matcher.match(name);
  };
  const suffix = segment.slice(Math.max(...['*', '?', ']'].map((sign) => segment.lastIndexOf(sign))) + 1);
  return { key: `?${segment}`, prefix: segment.slice(0, segment.search(/[*?[]/)), suffix, test };
}

/**
 * The patterns for a segment of a rule. Web frameworks name folders `[id]`, and an author who writes that means the
 * folder, so brackets also match themselves.
 */
export function ruleSegmentPatterns(segment: string): NamePattern[] {
  if (!hasMagic(segment)) return [literal(segment)];
  const asClass = segmentPattern(segment);
  return /\[[^*?[\]]/.test(segment) ? [asClass, starred(segment.split(/\*+/))] : [asClass];
}

/** The segments of an absolute path, as the index walks them. */
export function segmentsOf(absolute: string): string[] {
  return absolute.split('/').filter((segment) => segment !== '');
}

function checkSpelling(pattern: string): void {
  if (pattern.trim() !== pattern) malformed(pattern, 'starts or ends with a space', 'Remove the space.');
  if (pattern.includes('\0')) malformed(pattern, 'holds a NUL character', 'Remove it.');
  if (pattern.startsWith('!')) malformed(pattern, 'is negated', 'Put it under "except" instead.');
  if (/!\(|[@+*?]\([^)]*\|/.test(pattern))
    malformed(pattern, 'is an extended glob', 'Use braces, as in {a,b}, or "except".');
  if (/^~[^/\\]+[/\\]|^\$\{?[A-Z_]+\}?[/\\]|^%\w+%/.test(pattern)) {
    malformed(pattern, 'starts with a name that is not expanded', 'Write the path out, or start it with ~/.');
  }
  if (/\[[^\]/]*(?:\/|$)/.test(pattern))
    malformed(pattern, 'has a [ that is never closed', 'Close it, or write [[] for a bracket.');
  const bare = pattern.replace(/\[[^\]]*\]/g, '');
  if (bare.split('{').length !== bare.split('}').length)
    malformed(pattern, 'has unbalanced braces', 'Close each { with a }.');
}

function anchored(pattern: string, text: string, paths: Paths): Glob {
  const all = text.split('/').filter((segment) => segment !== '' && segment !== '.');
  const atHome = text === '~' || text.startsWith('~/');
  const segments: string[] = [];
  let up = 0;
  for (const segment of atHome ? all.slice(1) : all) {
    if (segment !== '..') segments.push(segment);
    else if (segments.length === 0) up++;
    else malformed(pattern, 'has .. after its start', 'Write the path without it.');
  }
  // A name, or anything before a final slash, may be a folder, and a rule on a folder means what is in it too.
  const last = segments.at(-1);
  if (last === undefined || text.endsWith('/') || !/[*?]/.test(last)) segments.push('**');
  if (isAbsolute(text)) return { anchor: 'disk', lead: [], segments };
  if (!atHome && up === 0) return { anchor: 'root', lead: [], segments };
  if (atHome && paths.home === undefined) return { anchor: 'home', lead: [], segments };
  const lead = segmentsOf((atHome ? paths.home : paths.root) ?? '');
  return { anchor: 'disk', lead: lead.slice(0, Math.max(0, lead.length - up)), segments };
}

/** A pattern's alternatives, up to one more than a rule may have. */
export function expandBraces(text: string): string[] {
  return text.includes('{') ? braceExpand(text, { braceExpandMax: MAX_ALTERNATIVES + 1 }) : [text];
}

/** Reads a path pattern. A backslash separates on every system, so that one policy file serves all. */
export function parseGlob(pattern: string, paths: Paths): Glob[] {
  checkSpelling(pattern);
  const alternatives = expandBraces(pattern.replaceAll('\\', '/'));
  if (alternatives.length > MAX_ALTERNATIVES) {
    malformed(pattern, `expands to more than ${MAX_ALTERNATIVES} alternatives`, 'Use a wildcard, or several patterns.');
  }
  return alternatives.map((alternative) => anchored(pattern, alternative, paths));
}
