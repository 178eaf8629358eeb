import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Result } from '../../../core/result.js';
import type { HeldChanges, HeldChangesStore, OverlayLayer } from '../../../proposals/held-changes.js';
import type { Job } from '../backend.node.js';
import { askFor } from '../blocked.js';
import { isWithin, parentsOf, realPathOf, statsOf } from '../paths.node.js';
import { type IndexMarker, outsideGitFolder } from '../view/git.node.js';
import { configWithoutCredentials } from '../view/git-config.node.js';
import { checkGitWrites, removeStashCopies, skippedByGit } from '../view/git-writes.node.js';
import { hiddenOutside, outermost } from '../view/hidden.node.js';
import { buildMask } from '../view/mask.node.js';
import type { Mount } from '../view/mounts.node.js';

/** The project as one command sees it: the root, and the git folder of a linked worktree. */
export interface MountedProject {
  readonly mounts: readonly Mount[];
  /** Single files to mount over the project's own, where there is no overlay to hold them. */
  readonly standIns: readonly Mount[];
  /** The absolute paths that are hidden in them. */
  readonly hidden: readonly string[];
  /** The folders that take the command's writes. */
  readonly uppers: readonly string[];
  /** Without an overlay: a hidden file that someone has replaced. The mount that covered it went with the old file. */
  findUncovered?(): string | undefined;
  /** Reads the writes that are held back. Unless it is called, they are discarded. */
  collect(): Promise<Result<{ readonly held?: HeldChanges | undefined }>>;
}

/** What overlays are made with. */
export interface OverlayTools {
  readonly changes: HeldChangesStore;
  readonly indexes: IndexMarker;
  readonly whiteout: string;
}

function throwawayLayer(target: string, folder: string): OverlayLayer {
  const layer = { target, upper: join(folder, 'upper'), work: join(folder, 'work') };
  for (const path of [folder, layer.upper, layer.work]) mkdirSync(path);
  chmodSync(layer.upper, statsOf(target)?.mode ?? 0o755);
  return layer;
}

/** Gives a function that finds a path at which there is now another file. */
function watchIdentities(paths: readonly string[]): () => string | undefined {
  const identityOf = (path: string): string | undefined => {
    const stats = statsOf(path);
    return stats && `${stats.ino} ${stats.birthtimeMs}`;
  };
  const first = paths.map(identityOf);
  return () => paths.find((path, index) => (identityOf(path) ?? first[index]) !== first[index]);
}

/** @param overlays - Absent where the machine has none. */
export async function mountProject(job: Job, overlays: OverlayTools | undefined): Promise<Result<MountedProject>> {
  const { root, view, writes, mayTouch = false, keepsHidden = false } = job.command;
  const gitFolder = outsideGitFolder(root);
  const targets = gitFolder === undefined || isWithin(root, gitFolder) ? [root] : [root, gitFolder];
  const hidden = outermost([
    ...job.hidden,
    ...targets.slice(1).flatMap((folder) => hiddenOutside(view, folder, false, root)),
    ...(isWithin(job.scratch.base, root) ? [job.scratch.base] : []),
  ]);
  const holdNothing = async (): Promise<Result> => ({ ok: true });
  const config = configWithoutCredentials(targets).filter(
    ({ path }) => !job.approved.read.includes(path) && !hidden.some((each) => isWithin(path, each)),
  );
  // An overlay goes on showing the files that it has seen, which would make a dev server serve old code.
  if (!overlays || writes === 'direct' || job.isLongRunning) {
    const mounts = targets.map((path): Mount => ({ kind: writes === 'direct' ? 'write' : 'read', path }));
    const source = join(job.folder, 'config');
    for (const { bytes } of config) writeFileSync(source, bytes);
    const standIns = config.map(({ path }): Mount => ({ kind: 'private', path, source, writable: false }));
    const findUncovered = watchIdentities([...hidden, ...config.map(({ path }) => path)]);
    return { ok: true, mounts, standIns, hidden, uppers: [], findUncovered, collect: holdNothing };
  }

  const { changes, whiteout } = overlays;
  const begun = writes === 'held' ? await changes.begin(targets) : undefined;
  if (begun?.ok === false) return begun;
  let isCollected = false;
  job.defer(() => begun && !isCollected && changes.discard(begun.id));
  const layers =
    begun?.layers ??
    (writes === 'discarded'
      ? targets.map((target, index) => throwawayLayer(target, join(job.folder, `layer-${index}`)))
      : []);
  const indexes = await overlays.indexes.mark(targets, hidden, job.folder);
  const standIns = [...config, ...indexes];
  const mounts = targets.map((path, index): Mount => {
    const mask = join(job.folder, `mask-${index}`);
    buildMask(mask, path, { hidden, standIns, whiteout });
    return { kind: 'overlay', path, mask, ...layers.find(({ target }) => target === path) };
  });

  function findWritten(path: string): string | undefined {
    const layer = layers.find(({ target }) => isWithin(path, target));
    const written = layer && join(layer.upper, relative(layer.target, path));
    // The command made these files, so a link among them must not lead elsewhere.
    return written && realPathOf(written) === written && statsOf(written)?.isFile() ? written : undefined;
  }

  async function collect(id: string): ReturnType<MountedProject['collect']> {
    for (const { path, restore } of standIns) {
      const written = findWritten(path);
      if (written) await restore(written);
    }
    const tracked = indexes.flatMap(({ marked }) => marked);
    const stashCopies = removeStashCopies([...tracked, ...hidden], findWritten);
    const nameOf = (path: string): string => (isWithin(path, root) ? relative(root, path) : path);
    // Git may well have meant to remove a file that it tracks.
    const withTracked = new Set(tracked.flatMap((path) => [path, ...parentsOf(path)]));
    const kept = keepsHidden ? hidden.filter((path) => !withTracked.has(path)).map(nameOf) : [];
    const keepsTime = (path: string, hasChanges: boolean): boolean =>
      (hasChanges || mayTouch) && !view.isReadOnly(path.toWellFormed(), false);
    const collected = await changes.collect(id, { root, hidden: hidden.map(nameOf), kept, keepsTime });
    const held = collected.ok ? collected.held : undefined;
    const refusal = held && (await checkGitWrites(held, root, stashCopies, findWritten));
    if (refusal) return refusal;
    for (const index of indexes) {
      const skipped = held ? await skippedByGit(held, root, index, findWritten) : [];
      for (const name of skipped.map(nameOf)) {
        const cause = `The sandbox hides ${name}, so git left it as it was, and it differs from what git has.`;
        job.blocked.add('read', name, `${cause} ${askFor('read', name)}`);
      }
    }
    isCollected = true;
    if (!collected.ok) return collected;
    for (const [index, note] of collected.notes.entries()) job.blocked.add('overlay', `change ${index + 1}`, note);
    return { ok: true, ...(held && { held }) };
  }

  const uppers = layers.map(({ upper }) => upper);
  return { ok: true, mounts, standIns: [], hidden, uppers, collect: begun ? () => collect(begun.id) : holdNothing };
}
