import type { Result } from '../core/result.js';
import type { Mask } from './files/text.js';
import type { Terms } from './proposal.js';
import type { EntryType } from './workspace/workspace.js';

/** What is at a path, before or after a command. */
export interface EntryState {
  /** `other`, a socket, pipe or device, is only ever removed or replaced. */
  readonly type: EntryType;
  /** The permission bits. */
  readonly mode: number;
  /** A file's length in bytes, and 0 for anything else. */
  readonly size: number;
  /** The hex SHA-256 of a file's bytes. */
  readonly sha256?: string;
  /** Where a link points. */
  readonly target?: string;
}

/**
 * How much review a change needs.
 * - `project`: anything that is none of the others. That includes every tracked or hidden file, and git's hooks and settings.
 * - `ignored`: untracked, and ignored by git's rules as they were before the command.
 * - `cache`: an untracked file in a known cache. It is left out, and nothing is refused, if someone else has changed it.
 * - `git-data`: git's objects, refs, index and logs. An index that was only refreshed is no change at all.
 */
export type ChangeClass = 'project' | 'ignored' | 'cache' | 'git-data';

/**
 * One path that a command changed. A created or removed folder is listed, followed by everything in it.
 *
 * | The command leaves | What is applied |
 * |---|---|
 * | The same bytes with a new time | The time, so that `make` works, along with the command's changes. If there are none, only in a mode that allows writes. Not for a guarded file, and a revert does not undo it |
 * | A replaced or moved file | It keeps the old file's owner, ACL and extended attributes |
 * | Extended attributes of its own, or a set-ID bit on a file | The file without them |
 * | Hard links | Separate files |
 * | A socket, pipe or device | Nothing |
 * | A new mode on the project's own folder | Nothing |
 * | A removed or moved folder that held a hidden file | That file's deletion, as a change of its own that the policy judges. Its content is not shown. With `keepsHidden`, both stay |
 *
 * A folder has moved if a new one has all of its entries, and at least half of its files are unchanged there. A move
 * between the project and an ignored folder counts as a deletion or a creation.
 *
 * | Class | What | In a review |
 * |---|---|---|
 * | `project` | All that is not below. Always a tracked or hidden file, and git's hooks and settings | A diff, with modes, links and binary content in words |
 * | `ignored` | Untracked, and ignored by git | One line a folder |
 * | `cache` | Untracked `__pycache__/*.pyc`, `*.tsbuildinfo`, `.eslintcache`, `.stylelintcache`, and files in `.pytest_cache`, `.mypy_cache`, `.ruff_cache`, `.hypothesis` and `node_modules/{.cache,.vite,.vite-temp,.vitest}`. Never a link or an executable | One line a folder |
 * | `git-data` | Objects, refs, the index, logs and message files, and the records of a worktree that is added or removed inside the project | Which branches and tags move |
 *
 * Overwriting a git object, removing one other than by repacking, a replace ref, a rebase that would run a program, and
 * the refs of a reftable repository are `project`. With a sparse, split or SHA-256 index, no file counts as ignored or
 * as a cache.
 */
export interface HeldChange {
  /** Relative inside the root, and absolute in a git folder outside it. Bytes that are not UTF-8 read as U+FFFD. */
  readonly path: string;
  /** `null` where the command created it. */
  readonly before: EntryState | null;
  /** `null` where the command removed it. */
  readonly after: EntryState | null;
  /** How much review it needs. A created or removed folder takes the class of whichever entry in it needs most. */
  readonly class: ChangeClass;
  /** On the target of a move: its source. A moved folder has this, and so has each project entry that moved with it. */
  readonly movedFrom?: string;
  /** On the source of a move: its target. */
  readonly movedTo?: string;
  /** Set where this overwrites or removes something that the command could not see. Its old content is never shown. */
  readonly hidden?: true;
}

/** Everything that one command changed, kept on disk until it is applied or discarded. */
export interface HeldChanges {
  /** Identifies the changes in their store. */
  readonly id: string;
  /** The hex SHA-256 that binds every path, mode and byte. */
  readonly digest: string;
  /** Each folder comes before its contents. */
  readonly changes: readonly HeldChange[];
}

/** The folders of one overlay. */
export interface OverlayLayer {
  /** The real folder that the overlay covers. */
  readonly target: string;
  /** Where the command's writes go. */
  readonly upper: string;
  /** The kernel's scratch folder. */
  readonly work: string;
}

/** Options for collecting a command's writes. */
export interface CollectOptions {
  /** The real path of the project, which is one of the overlays' targets. The others are git folders. */
  readonly root: string;
  /** The files and folders that the command could not see: relative inside the root, absolute outside it. */
  readonly hidden: readonly string[];
  /** Those of them that stay, with the folders above them, where the command removed such a folder. */
  readonly kept?: readonly string[] | undefined;
  /**
   * Whether to carry over the time of a file whose bytes have not changed. If there are changes, that happens when they
   * are applied, and otherwise at once.
   */
  readonly keepsTime?: ((path: string, hasChanges: boolean) => boolean) | undefined;
}

/** What a command left behind. */
export interface Collected {
  /** Absent where nothing changed. */
  readonly held?: HeldChanges;
  /** Sentences that tell the model about changes that are never applied, such as a socket or a set-user-ID bit. */
  readonly notes: readonly string[];
}

/** The review of held changes. */
export interface HeldPreview {
  /**
   * The files, in the same form as an edit's. A folder's path ends in a slash, and one entry may summarise a folder.
   */
  readonly files: Terms['files'];
  /** `false` where the changes to project files were too many or too large for every line to be shown. */
  readonly complete: boolean;
}

/** The state of held changes. `busy` means that a live process is applying or reverting them. */
export type HeldStatus = 'held' | 'applied' | 'reverted' | 'busy' | 'gone';

/**
 * Keeps the writes of confined commands until they are applied or discarded. A method that takes a digest refuses as
 * `not_found` what is gone, and as `digest_mismatch` what is not exactly what was collected.
 *
 * Changes wait in `held/` in the sandbox's `folder`, across restarts. `discard` removes them, and so does `sweep` once
 * the time given to `keep` or `apply` has passed. What a dead process left without calling `keep` goes at the next
 * start, or after a day if the machine has restarted.
 *
 * An apply takes the locks and journal of an edit, and renames each new or removed tree in one step. With the store on
 * another file system it copies first, and a revert then does not bring back a socket or pipe. Only a process whose
 * sandbox has the same `folder` recovers from a crash, because anyone could have left a journal in the project. A
 * revert leaves new git objects in place if git has been used since, as a later tag or stash may need them.
 */
export interface HeldChangesStore {
  /** Makes the folders for an overlay on each of these real folders. Call it just before the command starts. */
  begin(targets: readonly string[]): Promise<Result<{ readonly id: string; readonly layers: readonly OverlayLayer[] }>>;
  /**
   * Reads the writes, once every process of the command has ended. Refuses as `stale` if someone else saved one of the
   * files while it ran, and as `too_large` past the limits. Unless it returns `held`, nothing is left on disk.
   */
  collect(id: string, options: CollectOptions): Promise<Result<Collected>>;
  /** Loads changes that were collected earlier, in any process. */
  open(id: string, digest: string): Promise<Result<{ readonly held: HeldChanges }>>;
  /**
   * A bounded review of changes that are not applied yet.
   * @param showFirst - Picks the few changes to list first, even in an ignored folder, such as those to protected paths.
   */
  preview(held: HeldChanges, mask?: Mask, showFirst?: (change: HeldChange) => boolean): Promise<Result<HeldPreview>>;
  /** Refuses as `stale` if someone else has changed one of the files. Writes nothing. */
  check(id: string, digest: string): Promise<Result>;
  /**
   * Makes all of the changes or none, and keeps what `revert` needs until `keepUntil`. A second call is refused as
   * `already_applied`. A refusal means that nothing changed, unless its code is `unknown`.
   */
  apply(id: string, digest: string, keepUntil: number): Promise<Result>;
  /**
   * Reverts all of the changes or none. Refuses as `stale` if a file has changed since, and as `not_applied` if they
   * were not applied.
   */
  revert(id: string, digest: string): Promise<Result>;
  /** Finishes or rolls back an apply or a revert whose process died. Rejects if the disk does not let it. */
  recover(id: string): Promise<HeldStatus>;
  /** Keeps the changes until this time, in milliseconds since the epoch, even if this process ends. */
  keep(id: string, until: number): Promise<void>;
  /** Removes the changes, or what was kept to revert them. */
  discard(id: string): Promise<void>;
  /** Removes expired changes, and those that dead processes left without calling `keep`. */
  sweep(now: number): Promise<void>;
}
