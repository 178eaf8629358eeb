import type { Effect, PathEffect, RunEffect } from '../../policy/effect.js';
import type { GitStep } from '../../policy/git-step.js';
import { foldersAbove } from '../workspace/refusals.js';
import type { Disk } from './disk.js';
import {
  type AskGit,
  changesOf,
  commitOf,
  editedSinceConflict,
  fieldsOf,
  forcesNothing,
  type GitChange,
  likelyToArrive,
  onceTracked,
  takenBy,
  type Update,
} from './git-changes.js';
import { GitIgnore } from './git-ignore.js';
import { findRepository, findsBareRepository } from './git-index.js';

/** Whether the policy treats `effect` more strictly than `than`. */
export type IsStricter = (effect: PathEffect, than: PathEffect) => boolean;

/** Past this many, only a write that is stricter than all of them is added. */
const MAX_WRITES = 8;

/** What the earlier runs of git in the same text may have done to a repository. */
export interface GitHistory {
  /** The branches or commits that it may be on, in the order reached. */
  readonly heads: { readonly name: string; readonly commit: string }[];
  /** It may be on an unknown commit. */
  isLost: boolean;
  hasFetched: boolean;
}

/** What a revision such as `HEAD~1`, `@{upstream}` or `@{-1}` means on one of the heads. */
function seenFrom({ heads }: GitHistory, at: number, revision: string | null): string | null {
  if (at === 0 || revision === null) return revision;
  if (revision === '@{-1}') return heads[at - 1]?.name ?? null;
  return revision.replace(/^(?:(?:HEAD|@)(?=$|[~^@])|(?=@\{u))/, () => heads[at]?.name ?? '');
}

/** Whether the rest of the text leaves the files as the disk check sees them, until the run at `index`. */
function isUndisturbed(effects: readonly Effect[], index: number): boolean {
  return effects.every((effect, at) =>
    effect.kind === 'run'
      ? at >= index || effect.status === 'understood'
      : effect.kind !== 'write' || effect.of === index || effect.gitData,
  );
}

/** Past this many changes of branch in one text, the commit counts as an unknown one. */
const MAX_HEADS = 4;

/** Checks what one git command would do, in one folder of a repository. */
class GitRun {
  /** The files that it would change, where they are guarded or lie outside the root. */
  readonly writes: PathEffect[] = [];
  /** Why it is destructive, if it is. */
  loss: string | undefined;
  /** The flag that made it destructive turns out to force nothing. */
  isHarmless = false;

  constructor(
    private readonly disk: Disk,
    private readonly isStricter: IsStricter,
    private readonly place: { readonly folder: string; readonly top: string; readonly index: number },
    private readonly history: GitHistory,
  ) {}

  async check(steps: readonly GitStep[]): Promise<void> {
    const { folder, top } = this.place;
    const git = this.#gitIn(top);
    const reachesOutside = !this.disk.paths.isInside(top);
    this.history.hasFetched ||= steps.some(({ does }) => does === 'fetch');
    if (steps.every(({ does }) => does === 'fetch' || (does === 'take' && !reachesOutside))) return;
    const answers = (await git('rev-parse', '--git-dir')) !== undefined;
    for (const step of steps) {
      await this.disk.count(1);
      if (step.does === 'take') {
        const taken = reachesOutside ? await takenBy(this.#gitIn(folder), step) : [];
        const paths = taken?.map((path) => this.#fromTop(path)) ?? [top];
        for (const path of paths) if (!this.disk.paths.isInside(path)) this.#write(path);
      } else if (step.does === 'abandon') {
        if (!answers || (await editedSinceConflict(git)))
          this.loss ??= 'it discards the edits that were made since the conflict';
      } else if ('revision' in step) {
        await this.#checkUpdate(step, answers);
        if (reachesOutside && step.does === 'pull') this.#write(top);
      } else if (step.does !== 'fetch') this.isHarmless = await forcesNothing(this.#gitIn(folder), step);
    }
  }

  /** An earlier change of branch may fail, so an update is checked from each head that the repository may be on. */
  async #checkUpdate(given: Update, answers: boolean): Promise<void> {
    const { history } = this;
    const { top } = this.place;
    const git = this.#gitIn(top);
    let isUntold = history.isLost;
    let reached: GitHistory['heads'][number] | undefined;
    for (const [at, head] of history.heads.entries()) {
      const step = { ...given, revision: seenFrom(history, at, given.revision) };
      const commit = await commitOf(git, step);
      if (step.orPath && commit === undefined && (await this.#isTracked(step.revision as string))) {
        this.loss ??= `${step.revision} is a path and not a branch, so its uncommitted changes are discarded`;
        return;
      }
      const known = await changesOf(git, step, commit, head.commit);
      if (known) await this.#checkChanges(known);
      isUntold ||= known === undefined;
      reached = commit === undefined ? undefined : { name: step.revision as string, commit };
    }
    if (isUntold && !this.disk.paths.isInside(top)) this.#write(top);
    const isFetched = history.hasFetched && /\/|@\{u|^FETCH_HEAD/.test(given.revision ?? '/');
    if (answers && isUntold) await this.#checkChanges(await onceTracked(git));
    if (answers && isFetched)
      await this.#checkChanges((await likelyToArrive(git))?.filter(({ path }) => this.#isSecret(path)));
    if (given.does !== 'switch') return;
    if (reached && history.heads.length < MAX_HEADS) history.heads.push(reached);
    else history.isLost = true;
  }

  #isSecret(path: string): boolean {
    return this.isStricter(
      { kind: 'read', path: this.#fromTop(path) },
      { kind: 'read', path: this.#fromTop('ordinary') },
    );
  }

  #gitIn(folder: string): AskGit {
    return (...args) => this.disk.askGit(folder, args);
  }

  #fromTop(path: string): string {
    return this.disk.paths.resolve(`./${path}`, this.place.top) ?? this.place.top;
  }

  #writeOf(path: string): PathEffect {
    return { kind: 'write', path, of: this.place.index };
  }

  #write(path: string): void {
    const effect = this.#writeOf(path);
    if (this.writes.some((other) => other.path === path)) return;
    if (this.writes.length < MAX_WRITES || this.writes.every((other) => this.isStricter(effect, other)))
      this.writes.push(effect);
  }

  async #isTracked(word: string): Promise<boolean> {
    const { disk, place } = this;
    const listed = await this.#gitIn(place.folder)('ls-files', '--', word);
    if (listed) return true;
    // The same text may add a file that exists before it checks that file out.
    const path = disk.paths.resolve(word.startsWith('/') ? word : `./${word}`, place.folder);
    return path === null || Boolean((await disk.locate(path, false))?.type);
  }

  async #checkChanges(changes: readonly GitChange[] | undefined): Promise<void> {
    if (changes === undefined) this.loss ??= 'git did not say which files it would overwrite';
    if (!changes?.length) return;
    const { disk } = this;
    const tracked = new Set(fieldsOf(await this.#gitIn(this.place.top)('ls-files', '-z')));
    const ordinary = this.#writeOf('.');
    for (const change of changes) {
      await disk.count(1);
      const path = this.#fromTop(change.path);
      if (!tracked.has(change.path) && !change.removes) await this.#checkUntracked(path, ordinary);
      if (change.temporary) continue;
      if (!disk.paths.isInside(path)) this.#write(path);
      // Git keeps a copy of a tracked file. Reporting a write would let a `deny` rule block every change of branch, so
      // ask instead.
      else if (tracked.has(change.path) && this.isStricter(this.#writeOf(path), ordinary))
        this.loss ??= `it ${change.removes ? 'removes' : 'changes'} ${path}, which the policy guards`;
    }
  }

  /** Git stops before it overwrites an untracked file, unless it ignores that file. */
  async #checkUntracked(target: string, ordinary: PathEffect): Promise<void> {
    const { disk } = this;
    // A file that is in the way of a needed folder is removed too.
    for (const path of [target, ...foldersAbove(target).toReversed()]) {
      const found = await disk.workspace.locate(path, { followLast: false });
      if (!found.ok) continue;
      if (found.type === null || (path !== target && found.type === 'folder')) return;
      if (this.isStricter(this.#writeOf(found.path), ordinary)) this.#write(found.path);
      if (await GitIgnore.on(disk).ignores(found.path, found.type === 'folder'))
        this.loss ??= `it overwrites ${found.path}, which git ignores and has no copy of`;
      return;
    }
  }
}

/**
 * Checks a git command against its repository. Returns the updated run effect, and the writes that its arguments do not
 * show.
 */
export async function checkGit(
  disk: Disk,
  isStricter: IsStricter,
  effects: readonly Effect[],
  index: number,
  histories: Map<string, GitHistory>,
): Promise<{ run: RunEffect; writes: Effect[] }> {
  const given = effects[index] as RunEffect;
  let run = given;
  const writes: Effect[] = [];
  for (const spelled of given.gitFolders ?? []) {
    const folder = spelled === null ? undefined : (await disk.locate(spelled))?.path;
    if (folder === undefined) continue;
    // Git runs what a repository's settings name, and only those in a `.git` inside the root are protected.
    if (await findsBareRepository(disk, folder)) {
      const why = 'git would use the settings of a bare repository, which may name programs to run';
      run = { ...run, ...(run.status === 'understood' && { status: 'unknown', why }), altered: true };
      continue;
    }
    if (!given.gitSteps || !disk.paths.isInside(folder)) continue;
    const repository = await findRepository(disk, folder);
    // The host may keep `.git` itself out of the workspace.
    if (!repository && !disk.workspace.isExcluded) continue;
    const top = repository?.top ?? '.';
    const history = histories.get(top) ?? {
      heads: [{ name: 'HEAD', commit: 'HEAD' }],
      isLost: false,
      hasFetched: false,
    };
    histories.set(top, history);
    const check = new GitRun(disk, isStricter, { folder, top, index }, history);
    await check.check(given.gitSteps);
    if (check.isHarmless && !run.altered && given.gitFolders?.length === 1 && isUndisturbed(effects, index)) {
      const { why: _, ...rest } = run;
      run = { ...rest, status: 'understood' };
    }
    writes.push(...check.writes);
    if (check.loss && (run.status === 'understood' || run.status === 'unknown'))
      run = { ...run, status: 'destructive', why: check.loss };
  }
  return { run, writes };
}
