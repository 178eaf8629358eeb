import fs from 'node:fs';
import { type Refusal, type Result, refuse } from '../../../core/result.js';
import type { CollectOptions } from '../../../proposals/held-changes.js';
import { readAll } from '../../../proposals/workspace/system.node.js';
import { isWithin } from '../paths.node.js';
import { runGit } from '../view/git.node.js';
import { classify } from './classify.node.js';
import { Comparison, type Limits, TooLarge } from './compare.node.js';
import { gitPathOf } from './git-layout.node.js';
import { absoluteOf, type DraftEntry, type Manifest, parentOf, upperPathOf } from './manifest.node.js';
import { markMoves } from './moves.node.js';
import type { Run } from './run.node.js';
import { bytesAt, indexHashOf, MAX_INDEX_BYTES } from './state.node.js';

/** Asks git whether two versions of an index have the same entries. Only git reads a split, sparse or SHA-256 one. */
async function gitListsAlike(present: string, written: string): Promise<boolean> {
  const list = (index: string): Promise<string> =>
    runGit(['--git-dir=.', 'ls-files', '--stage', '--sparse', '-vz'], parentOf(present), { GIT_INDEX_FILE: index });
  try {
    const [before, after] = await Promise.all([list(present), list(written)]);
    return before === after;
  } catch {
    return false;
  }
}

/** Whether an entry is git's index with the same entries as before. If it is an index with others, notes their hashes. */
async function isIndexRefresh(entry: DraftEntry, root: string, { layers, indexes }: Run): Promise<boolean> {
  const { path, before, after } = entry;
  if (entry.hidden) return false;
  if (gitPathOf({ root, targets: layers.map(({ target }) => target) }, path)?.name !== 'index') return false;
  const absolute = absoluteOf(root, path);
  const written = indexHashOf(bytesAt(upperPathOf(layers, absolute), MAX_INDEX_BYTES));
  const present = indexHashOf(bytesAt(absolute, MAX_INDEX_BYTES));
  const fd = indexes.get(absolute);
  const isReplaced = fd !== undefined && fs.fstatSync(fd).nlink === 0;
  const found = isReplaced ? indexHashOf(readAll(fd, fs.fstatSync(fd).size, MAX_INDEX_BYTES)) : present;
  if (written !== undefined && written === found) return true;
  if (written === undefined && before?.type === 'file' && after?.type === 'file')
    return gitListsAlike(absolute, upperPathOf(layers, absolute));
  if (after && written) entry.after = { ...after, indexHash: written };
  // Without the hash, an index that someone replaced meanwhile counts as changed.
  if (before && present && present === found && fd !== undefined) entry.before = { ...before, indexHash: present };
  return false;
}

const refuseRaced = (path: string): Refusal =>
  refuse(
    'stale',
    `Someone else changed ${path.toWellFormed()} while the command ran, so none of the command's changes were kept. Run it again.`,
  );

/** Reads all that a command changed. */
export async function collectEntries(
  run: Run,
  { root, hidden, kept = [], keepsTime }: CollectOptions,
  limits: Limits,
): Promise<Result<Pick<Manifest, 'entries' | 'times'> & { readonly notes: readonly string[] }>> {
  const comparison = new Comparison(new Set(hidden), kept, run.startedAt, limits);
  try {
    for (const layer of run.layers) {
      await comparison.addLayer(
        layer,
        isWithin(layer.target, root) ? layer.target.slice(root.length + 1) : layer.target,
      );
    }
  } catch (error) {
    if (error instanceof TooLarge) return error.refusal;
    throw error;
  }
  const { notes, raced, orphaned } = comparison;
  const refreshes = new Set<DraftEntry>();
  for (const entry of comparison.entries.filter(({ path }) => path.endsWith('/index'))) {
    // An index can only be left out where it replaces another, and so is not part of a new folder.
    if ((await isIndexRefresh(entry, root, run)) && entry.before) refreshes.add(entry);
  }
  const entries = comparison.entries.filter((entry) => !refreshes.has(entry));
  const place = { root, targets: run.layers.map(({ target }) => target) };
  // Git goes by the time of its index to tell which entries it can trust.
  const times = comparison.times.filter(({ path }) => !gitPathOf(place, path) && keepsTime?.(path, entries.length > 0));
  if (entries.length === 0) return { ok: true, entries, times, notes };
  await classify(entries, root, run.layers);

  const oldContents = new Set(orphaned.size > 0 ? entries.map(({ before }) => before?.sha256) : []);
  const stale = entries.find((entry) => {
    if (entry.class === 'cache' || entry.before?.indexHash !== undefined) return false;
    return raced.has(entry) || (orphaned.has(entry) && !oldContents.has(entry.after?.sha256));
  });
  if (stale) return refuseRaced(stale.path);
  markMoves(entries);
  return { ok: true, entries, times, notes };
}
