import fs from 'node:fs';
import { posix } from 'node:path';
import { sha256 } from '../../core/digest.js';
import { codeOf } from '../../core/errors.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import {
  DONE,
  helperPath,
  type Journal,
  markerPaths,
  type Phase,
  PREPARING,
  SWAPPING,
  setPhase,
  settle,
  versionPath,
  writeJournal,
  writeLock,
} from './journal.node.js';
import { backOff, type Holder, heal, holdersOf, LEASE_MS, release } from './locks.node.js';
import { newCommitId } from './owner.node.js';
import { refuseStale } from './refusals.js';
import { checkBase, type Step, stage, swap, type Target, wasDisturbed } from './step.node.js';
import { causeOf, flush, inParallel, isMissing, isReal, statOf } from './system.node.js';

/** Long enough to outlast the lease of a process that died out of sight. */
const MAX_WAIT_MS = LEASE_MS + 10_000;
const REFRESH_MS = 2000;

type Committed = Result<{ readonly createdFolders: readonly string[] }>;

/** Try again, once these commits are out of the way. */
interface Blocked {
  readonly holders: readonly Holder[];
}

/** How far an attempt has come, for when it stops or throws. */
interface Progress {
  phase: Phase;
  path: string;
  refreshedAt: number;
}

/** Works out which folders to make and lock. Gives a refusal where a path no longer leads where it did. */
function draft(targets: readonly Target[], removed: readonly string[]): Journal | Refusal {
  const locked = new Set<string>();
  const created = new Set<string>();
  for (const { path, absolute, base, bytes } of targets) {
    let folder = posix.dirname(absolute);
    if (locked.has(folder)) continue;
    for (; !statOf(folder) && folder !== posix.dirname(folder); folder = posix.dirname(folder)) {
      if (base !== null) return refuseStale(path);
      if (bytes) created.add(folder);
    }
    if (!isReal(folder) || !statOf(folder)?.isDirectory()) return refuseStale(path);
    locked.add(folder);
    if (bytes) locked.add(posix.dirname(absolute));
  }
  // The journal has to outlast the folders that the commit makes or removes.
  let home = [...locked][0] as string;
  while (removed.includes(home) && home !== posix.dirname(home)) home = posix.dirname(home);
  locked.delete(home);
  const files = targets.map(({ absolute, base, bytes }) => ({ path: absolute, base, result: bytes && sha256(bytes) }));
  return { id: newCommitId(), home, files, locked: [...locked], created: [...created].sort(), removed };
}

/** Locks the folders that exist, and then makes and locks the others. */
function lock(journal: Journal): Blocked | undefined {
  const { id, home, locked, created } = journal;
  const take = (folders: readonly string[]): Blocked | undefined => {
    for (const folder of folders) if (folder !== home) writeLock(journal, folder);
    const holders = folders.flatMap((folder) => holdersOf(folder, id));
    return holders.length > 0 ? { holders } : undefined;
  };
  const isNew = new Set(created);
  try {
    writeJournal(journal);
    const blocked = take([home, ...locked.filter((folder) => !isNew.has(folder))]);
    if (blocked) return blocked;
    for (const folder of created) fs.mkdirSync(folder);
    return take(locked.filter((folder) => isNew.has(folder)));
  } catch (error) {
    // Someone has made or removed a folder since the draft. Where none is to blame, as in /proc, waiting is no use.
    const vanished = isMissing(error) && [home, ...locked].some((folder) => !isNew.has(folder) && !statOf(folder));
    if (vanished || codeOf(error) === 'EEXIST') return { holders: [] };
    throw error;
  }
}

/** Shows processes that cannot see this one that it still runs. Throws if one of them has already rolled it back. */
function refresh(journal: Journal, progress: Progress): void {
  if (performance.now() - progress.refreshedAt < REFRESH_MS) return;
  progress.refreshedAt = performance.now();
  const now = new Date();
  for (const marker of markerPaths(journal)) fs.utimesSync(marker, now, now);
}

/** Checks, stages and swaps every file, under the locks. Gives a refusal or throws if it cannot. */
async function change(journal: Journal, targets: readonly Target[], progress: Progress): Promise<Refusal | undefined> {
  const turnTo = ({ path }: Target): void => {
    progress.path = path;
    refresh(journal, progress);
  };
  const steps: Step[] = [];
  for (const [index, target] of targets.entries()) {
    turnTo(target);
    const changes = journal.files[index]?.result !== target.base;
    const checked = checkBase(target, changes);
    if (!checked.ok) return checked;
    const [staged, kept] = [versionPath(journal, index, 'new'), versionPath(journal, index, 'old')];
    if (changes) steps.push({ target, old: checked.old, staged, kept });
  }
  await inParallel(steps, async (step) => {
    turnTo(step.target);
    await stage(step).catch((error) => {
      progress.path = step.target.path;
      throw error;
    });
  });

  // With several files, each phase reaches the disk before the next begins. One rename needs no such help.
  const folders = [journal.home, ...journal.locked];
  const ordered = steps.length > 1;
  if (ordered) await flush(folders);
  progress.phase = SWAPPING;
  setPhase(journal, SWAPPING);
  if (ordered) await flush([helperPath(journal.home, journal.id, 'journal')]);

  // Nothing waits between this check and the last swap, which keeps the time in which files disagree short.
  const moved = new Set(folders.filter((folder) => !isReal(folder)));
  const misled = steps.find(({ target }) => moved.has(posix.dirname(target.absolute)));
  if (misled) {
    setPhase(journal, PREPARING);
    progress.phase = PREPARING;
    return refuseStale(misled.target.path);
  }
  for (const step of steps) {
    turnTo(step.target);
    if (!swap(step)) return refuseStale(step.target.path);
  }
  if (ordered) await flush(folders);
  for (const step of steps) {
    turnTo(step.target);
    if (wasDisturbed(step)) return refuseStale(step.target.path);
  }
  setPhase(journal, DONE);
  progress.phase = DONE;
  if (ordered) await flush([helperPath(journal.home, journal.id, 'journal')]);
  return undefined;
}

const refuseFailure = (path: string, error: unknown): Refusal =>
  refuse('io_failed', `Could not change ${path}: ${causeOf(error)}. Every file was left as it was. Tell the user.`);

/** The file whose folder could not be locked or made, if that is what failed. */
function culprit(journal: Journal, targets: readonly Target[], error: unknown): string | undefined {
  const failed = (error as NodeJS.ErrnoException).path;
  const folder = [...journal.locked, ...journal.created].find(
    (folder) => failed === folder || failed === helperPath(folder, journal.id, 'lock'),
  );
  return folder && targets.find(({ absolute }) => absolute.startsWith(`${folder}/`))?.path;
}

/** Settles an attempt, with a second try for a passing fault. Says whether the files are known to be consistent. */
function finish(journal: Journal, phase: Phase): boolean {
  try {
    return settle(journal, phase);
  } catch {
    try {
      return release(journal.id, () => settle(journal, phase));
    } catch {
      // The journal stays for recovery. Outside the swap, only helper files are left.
      return phase !== SWAPPING;
    }
  }
}

async function attempt(journal: Journal, targets: readonly Target[]): Promise<Committed | Blocked> {
  const progress: Progress = { phase: PREPARING, path: targets[0]?.path as string, refreshedAt: performance.now() };
  let stop: Refusal | Blocked | undefined;
  try {
    stop = lock(journal) ?? (await change(journal, targets, progress));
  } catch (error) {
    if (progress.phase !== DONE) stop = refuseFailure(culprit(journal, targets, error) ?? progress.path, error);
  }
  if (!finish(journal, progress.phase)) {
    return refuse(
      'unknown',
      `Changing ${progress.path} failed, and the files could not be put back yet. Tell the user, and read them again before any further change.`,
    );
  }
  if (stop) return stop;
  // The files have changed, so a failure here is no reason to refuse.
  await flush([journal.home]).catch(() => {});
  return { ok: true, createdFolders: journal.created };
}

/** Makes all of the writes or none. Folders, given and returned, are absolute. */
export async function commitFiles(targets: readonly Target[], removeFolders: readonly string[]): Promise<Committed> {
  const [first] = targets;
  if (!first) return { ok: true, createdFolders: [] };
  const started = performance.now();
  try {
    for (let tries = 0; performance.now() - started < MAX_WAIT_MS; tries++) {
      const journal = draft(targets, removeFolders.toSorted());
      const outcome = 'ok' in journal ? journal : await attempt(journal, targets);
      if ('ok' in outcome) return outcome;
      const { holders } = outcome;
      if (holders.length === 0 || !holders.every((holder) => !holder.alive && heal(holder))) await backOff(tries);
    }
  } catch (error) {
    return refuseFailure(first.path, error);
  }
  return refuse('io_failed', `Another process kept the folder of ${first.path} locked, so nothing changed. Try again.`);
}
