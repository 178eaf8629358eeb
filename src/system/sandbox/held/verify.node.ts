/** Checks that the project, and what waits in the store, are as the manifest says. */
import { codeOf } from '../../../core/errors.js';
import { type Refusal, refuse } from '../../../core/result.js';
import { isReal, statOf } from '../../../proposals/workspace/system.node.js';
import { accessBits, type TreeEntry, walk } from '../../../proposals/workspace/trees.node.js';
import { textOf } from '../paths.node.js';
import { isCachePath } from './caches.js';
import {
  absoluteOf,
  type Entry,
  type Manifest,
  parentOf,
  type Side,
  staysFolder,
  type Tree,
  treesOf,
} from './manifest.node.js';
import { pace } from './pace.node.js';
import { holdsOrWasRefreshed, modeOf } from './state.node.js';

/** Someone else has changed a path. */
export const refuseChanged = (path: string): Refusal =>
  refuse('stale', `${path.toWellFormed()} has changed since the command ran, so nothing was done.`);

const refuseLocked = (path: string): Refusal =>
  refuse(
    'stale',
    `A running program has locked ${path.toWellFormed()}, and would lose what it writes next if that file were replaced, so nothing was done. Stop that program first, or run the command with access: 'unconfined'.`,
  );

/**
 * The inodes on which some process holds a lock, as SQLite does while a database is in use. The device is ignored, since
 * some file systems report another one here than `stat` does.
 */
const lockedInodes = (): Set<number> =>
  new Set(
    textOf('/proc/locks')
      ?.match(/(?<= [\da-f]+:[\da-f]+:)\d+/g)
      ?.map(Number),
  );

/** Whether a tree may be left out, rather than cause a refusal. */
export const isOptional = ([top]: Tree): boolean => top.class === 'cache';

/** All that is at a path now. */
export async function scan(path: string): Promise<TreeEntry[]> {
  const found: TreeEntry[] = [];
  for (const entry of walk(path)) {
    found.push(entry);
    await pace();
  }
  return found;
}

/** How a tree is compared with the disk. */
export interface Expected {
  readonly side: Side;
  /** Whether what is found at a path passes for an entry's state on that side. */
  matches(path: string, found: TreeEntry[1], entry: Entry): Promise<boolean>;
  /** Lets caches differ, and sockets, pipes and devices be missing. */
  readonly lenient: boolean;
}

/** The first path of a tree that differs from what a scan of `location` found. */
export async function firstDifference(
  tree: Tree,
  location: string,
  found: readonly TreeEntry[],
  { side, matches, lenient }: Expected,
): Promise<string | undefined> {
  const top = tree[0].path;
  const unmatched = new Map(found);
  for (const entry of tree) {
    const state = entry[side];
    if (!state) continue;
    const suffix = entry.path.slice(top.length);
    const stats = unmatched.get(suffix);
    unmatched.delete(suffix);
    if (lenient && suffix !== '' && entry.class === 'cache') continue;
    if (stats ? !(await matches(location + suffix, stats, entry)) : !(lenient && state.type === 'other'))
      return entry.path;
    await pace();
  }
  for (const [suffix, stats] of unmatched) {
    if (!lenient || suffix === '' || !isCachePath(top + suffix, stats.isDirectory())) return top + suffix;
  }
  return undefined;
}

/** A tree that the project still holds, and what is there. */
export interface CheckedTree {
  readonly tree: Tree;
  /** Its place among all of the manifest's trees. */
  readonly index: number;
  readonly found: readonly TreeEntry[];
}

/** What a check of the project depends on. */
export interface CheckOptions {
  /** The absolute paths that were given their owner's permissions for the time being. */
  readonly opened?: ReadonlySet<string>;
  /** Picks trees that are neither checked nor returned. */
  skip?(tree: Tree): boolean;
  onPath?(path: string): void;
}

/** Checks that the project holds one side of every change. Caches that it no longer holds are left out. */
export async function checkProject(
  { root, entries }: Manifest,
  side: Side,
  { opened, skip, onPath }: CheckOptions = {},
): Promise<CheckedTree[] | Refusal> {
  const matches: Expected['matches'] = async (path, stats, entry) => {
    onPath?.(entry.path);
    const state = entry[side];
    const added = opened?.has(path) ? accessBits(stats.isDirectory()) : 0;
    return state !== null && modeOf(stats) === (state.mode | added) && holdsOrWasRefreshed(path, stats, state);
  };
  for (const entry of entries.filter(staysFolder)) {
    const path = absoluteOf(root, entry.path);
    const stats = isReal(path) ? statOf(path) : undefined;
    if (entry.class !== 'cache' && !(stats && (await matches(path, stats, entry)))) return refuseChanged(entry.path);
  }

  const usable = new Map<string, boolean>();
  const locked = lockedInodes();
  const checked: CheckedTree[] = [];
  for (const [index, tree] of treesOf(entries).entries()) {
    if (skip?.(tree)) continue;
    const path = absoluteOf(root, tree[0].path);
    const folder = parentOf(path);
    onPath?.(tree[0].path);
    try {
      if (!usable.has(folder)) usable.set(folder, isReal(folder) && statOf(folder)?.isDirectory() === true);
      const found = usable.get(folder) ? await scan(path) : undefined;
      const changed = found ? await firstDifference(tree, path, found, { side, matches, lenient: true }) : tree[0].path;
      const top = found?.[0]?.[1];
      const isLocked = top?.isFile() && locked.has(top.ino);
      if (changed === undefined && !isLocked) checked.push({ tree, index, found: found ?? [] });
      else if (!isOptional(tree)) return changed === undefined ? refuseLocked(tree[0].path) : refuseChanged(changed);
    } catch (error) {
      // A check that changes no modes cannot look into a closed folder, and leaves that to the apply.
      if (!isOptional(tree) && (opened || codeOf(error) !== 'EACCES')) throw error;
    }
    await pace();
  }
  return checked;
}
