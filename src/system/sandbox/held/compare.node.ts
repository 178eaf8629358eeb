/** Compares an overlay's upper folder with the folder beneath it. */
import fs from 'node:fs';
import { type Refusal, refuse } from '../../../core/result.js';
import type { OverlayLayer } from '../../../proposals/held-changes.js';
import { namesIn } from '../../../proposals/workspace/names.node.js';
import { isHelperName } from '../../../proposals/workspace/owner.node.js';
import { statOf } from '../../../proposals/workspace/system.node.js';
import { setMode } from '../../../proposals/workspace/trees.node.js';
import { parentsOf } from '../paths.node.js';
import type { DraftEntry, NewTime, RecordedState } from './manifest.node.js';
import { pace, removeAll } from './pace.node.js';
import { isSameContent, stateAt } from './state.node.js';
import { isWhiteout, readUpper, type UpperEntry } from './upper.node.js';

const SET_ID_BITS = 0o6000;
const MAX_NOTES = 10;

/** The most that one command may change. */
export interface Limits {
  /** The number of paths. */
  readonly maxEntries: number;
  /** The total length of the files that it writes. */
  readonly maxBytes: number;
}

/** Thrown to end a comparison past a limit. */
export class TooLarge extends Error {
  readonly refusal: Refusal;
  constructor(what: string) {
    super(
      `The command ${what}, which is more than can be held back, so none of its changes were kept. Do less in one command, or ask to run it with access: 'unconfined'.`,
    );
    this.refusal = refuse('too_large', this.message);
  }
}

/** One path on both sides. A side is absent where it has nothing there. */
interface Place {
  readonly path: string;
  readonly upper: string | undefined;
  readonly lower: string | undefined;
}

/** A folder whose names are compared. */
interface Folder extends Place {
  /** The names that the upper folder lacks are gone. */
  readonly opaque: boolean;
  readonly hidden: boolean;
  /** The command put a file or a link in its place, or in that of a folder above it. */
  readonly displaced?: boolean | undefined;
  /** Someone else moved it here, or moved a folder above it, while the command ran. */
  readonly replaced: boolean;
  /** Someone else added or removed a name in it while the command ran. */
  readonly touched: boolean;
}

/** The differences found so far, over all of a command's overlays. */
export class Comparison {
  /** Each folder comes before its contents. All have the class `project` for now. */
  readonly entries: DraftEntry[] = [];
  /** The entries that someone else changed while the command ran. */
  readonly raced = new Set<DraftEntry>();
  /** New files that began as a copy. Unless the command moved them here, someone else removed the original. */
  readonly orphaned = new Set<DraftEntry>();
  readonly times: NewTime[] = [];
  readonly notes: string[] = [];
  #seen = 0;
  #bytes = 0;
  #spare = '';
  /** The hidden paths that are not removed, and the folders above them. */
  readonly #kept: ReadonlySet<string>;

  constructor(
    private readonly hidden: ReadonlySet<string>,
    kept: readonly string[],
    private readonly startedAt: number,
    private readonly limits: Limits,
  ) {
    this.#kept = new Set(kept.flatMap((path) => [path, ...parentsOf(path)]));
  }

  /** Adds one overlay, whose target has this path: `''` for the root. The target's own mode is never changed. */
  async addLayer({ target, upper }: OverlayLayer, path: string): Promise<void> {
    this.#spare = `${upper}.spare`;
    const [written, top] = [fs.statSync(upper), fs.statSync(target)];
    if ((written.mode ^ top.mode) & 0o777) this.#note(path || "The project's own folder", 'keeps its mode');
    setMode(upper, 0o700);
    const touched = top.mtimeMs > this.startedAt;
    await this.#compareFolder({ path, upper, lower: target, opaque: false, hidden: false, replaced: false, touched });
  }

  #note(path: string, what: string): void {
    if (this.notes.length < MAX_NOTES) this.notes.push(`${path.toWellFormed()} ${what}.`);
  }

  async #compareFolder(folder: Folder): Promise<void> {
    const { path, upper, lower, opaque } = folder;
    const written = new Set(upper === undefined ? [] : namesIn(upper));
    const names = opaque && lower !== undefined ? [...new Set([...written, ...namesIn(lower)])].sort() : written;
    for (const name of names) {
      if (++this.#seen > this.limits.maxEntries) throw new TooLarge(`changed over ${this.limits.maxEntries} paths`);
      const place = {
        path: path === '' ? name : `${path}/${name}`,
        upper: written.has(name) ? `${upper}/${name}` : undefined,
        lower: lower && `${lower}/${name}`,
      };
      // Recovery obeys a journal, so a command must not be able to plant one.
      if (!isHelperName(name)) await this.#compare(place, folder);
      else if (place.upper) await removeAll(place.upper);
      await pace();
    }
  }

  /** What the command left at a path: `null` for nothing, and `'special'` for a socket, pipe or device. */
  async #readUpper(upper: string | undefined): Promise<UpperEntry | 'special' | null> {
    const stats = upper === undefined ? undefined : statOf(upper);
    if (upper === undefined || !stats) return null;
    if (stats.isFile()) this.#bytes += stats.size;
    if (this.#bytes > this.limits.maxBytes) throw new TooLarge(`wrote over ${this.limits.maxBytes} bytes`);
    if (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()) return readUpper(upper, stats, this.#spare);
    await removeAll(upper);
    return isWhiteout(stats) ? null : 'special';
  }

  #withoutSetId(path: string, state: RecordedState): RecordedState {
    if (state.type !== 'file' || (state.mode & SET_ID_BITS) === 0) return state;
    this.#note(path, 'does not keep its set-user-ID or set-group-ID bit');
    return { ...state, mode: state.mode & ~SET_ID_BITS };
  }

  /** A change to the names in a folder sets both of its times, while a move or a new mode sets only one. */
  #changedWhileRunning(stats: fs.Stats): boolean {
    return stats.ctimeMs > this.startedAt && (!stats.isDirectory() || stats.ctimeMs !== stats.mtimeMs);
  }

  async #compare({ path, upper, lower }: Place, parent: Folder): Promise<void> {
    const old = lower === undefined ? undefined : statOf(lower);
    const before = old ? await stateAt(lower as string, old) : null;
    const found = await this.#readUpper(upper);
    if (found === 'special') {
      if (before?.type === 'other') return;
      this.#note(path, 'is a socket, pipe or device, and is left out');
    }
    const written = found === 'special' ? null : found;
    const after = written?.state ?? null;
    if (!before && !after) return;

    const [wasFolder, isFolder] = [before?.type === 'folder', after?.type === 'folder'];
    const hidden = before !== null && (parent.hidden || this.hidden.has(path.toWellFormed()));
    const isKept = !after && !parent.displaced && this.#kept.has(path.toWellFormed());
    if (isKept && hidden) return;
    const replaced = old !== undefined && (parent.replaced || this.#changedWhileRunning(old));
    // Making a folder that is there but hidden adds to it, as `mkdir -p` would. Writing a hidden file is always a
    // change, or a command could test a guess at its content.
    const isSame = hidden
      ? wasFolder && isFolder
      : before && after && isSameContent(before, after) && before.mode === after.mode;
    if (!isSame && !isKept) {
      const entry: DraftEntry = { path, before, after: after && this.#withoutSetId(path, after), class: 'project' };
      if (hidden) entry.hidden = true;
      this.entries.push(entry);
      // The overlay cannot move a folder, so the original of a copied one was at this very path.
      if (replaced || (!before && isFolder && written?.copiedUp)) this.raced.add(entry);
      else if (!before && written?.copiedUp && parent.touched) this.orphaned.add(entry);
    } else if (old?.isFile() && upper !== undefined && !replaced) {
      const { mtimeMs } = statOf(upper) ?? old;
      if (mtimeMs !== old.mtimeMs) this.times.push({ path, ctimeMs: old.ctimeMs, mtimeMs });
    }
    if (!wasFolder && !isFolder) return;
    await this.#compareFolder({
      path,
      upper: isFolder ? upper : undefined,
      lower: wasFolder ? lower : undefined,
      opaque: parent.opaque || !isFolder || (written?.opaque === true && !hidden),
      hidden,
      displaced: parent.displaced || (after !== null && !isFolder),
      replaced,
      touched: old !== undefined && old.mtimeMs > this.startedAt,
    });
  }
}
