import { unescapeGlob } from '../../policy/shell/value.js';
import { pathIn } from '../files/walk.js';
import type { Disk } from './disk.js';
import { matches } from './names.js';
import type { Reached } from './tree.js';

/** A pattern's leading folder, which has no wildcards, and its remaining segments. */
export function splitGlob(pattern: string): { base: string; rest: string[] } {
  const segments = pattern.split('/');
  const wild = segments.findIndex((segment) => unescapeGlob(segment) === undefined);
  const first = wild < 0 ? segments.length - 1 : wild;
  const base = first === 0 ? '.' : (unescapeGlob(segments.slice(0, first).join('/')) as string) || '/';
  return { base, rest: segments.slice(first) };
}

/** What the shell would match with these segments, from a folder. With `followLast`, links at the end are followed. */
export async function expandGlob(
  disk: Disk,
  from: Reached,
  rest: readonly string[],
  followLast: boolean,
): Promise<Reached[]> {
  let found = [from];
  for (const [index, segment] of rest.entries()) {
    const follows = followLast || index < rest.length - 1;
    const literal = unescapeGlob(segment);
    const next: Reached[] = [];
    for (const folder of found.filter(({ type }) => type === 'folder')) {
      if (disk.isExcluded(folder.real)) {
        next.push({ ...folder, barred: true });
        continue;
      }
      // A name without wildcards is opened as it is, so the disk decides on its letter case.
      const entries =
        literal === undefined ? await disk.entries(folder.real) : [{ name: literal, type: 'link' as const }];
      for (const { name, type } of entries) {
        const hidden = name.startsWith('.') && !segment.startsWith('.');
        if (literal === undefined && (hidden || matches(segment, name) === false)) continue;
        const own = pathIn(folder.real, name);
        const end = type === 'link' ? await disk.locate(own, follows) : { path: own, type };
        if (end && (end.type !== null || literal === undefined))
          next.push({ path: pathIn(folder.path, name), real: end.path, type: end.type });
      }
    }
    found = next;
  }
  return found;
}
