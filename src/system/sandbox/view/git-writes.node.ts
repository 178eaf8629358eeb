/** Git takes a hidden file for a missing one. This deals with what it therefore does only in the sandbox. */
import { readdirSync, rmSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { type Refusal, refuse } from '../../../core/result.js';
import type { HeldChanges } from '../../../proposals/held-changes.js';
import { fieldsOf } from '../../../proposals/reach/git-changes.js';
import { askGit } from '../../../proposals/workspace/git.node.js';
import { gitFolderOf, type MarkedIndex, runGit, workTreeOf } from './git.node.js';

const STASH_COPY = /\.stash\.[A-Za-z\d]{6}$/;

/** Finds the command's own version of a file, if it has written one. */
export type FindWritten = (path: string) => string | undefined;

/**
 * When `git stash` restores a file that is marked `skip-worktree`, it leaves a copy beside it, under a name that no rule
 * hides. This removes those copies, and gives their real paths.
 */
export function removeStashCopies(hidden: readonly string[], findWritten: FindWritten): string[] {
  const restored = new Set(hidden.filter(findWritten));
  const folders = new Map([...restored].map((path) => [dirname(path), dirname(findWritten(path) as string)]));
  const copies = [...folders]
    .flatMap(([folder, written]) => readdirSync(written).map((name) => join(folder, name)))
    .filter((path) => STASH_COPY.test(path) && restored.has(path.replace(STASH_COPY, '')) && findWritten(path));
  for (const path of copies) rmSync(findWritten(path) as string);
  return copies;
}

/** The objects that an index has for a file: one, none, or several in a conflict. */
async function objectsFor(name: string, workTree: string, index: string): Promise<string[]> {
  const listed = await runGit(['ls-files', '--stage', '-z', '--', name], workTree, { GIT_INDEX_FILE: index });
  return (fieldsOf(listed) ?? []).map((entry) => entry.split(' ')[1] as string);
}

/** Whether git can bring a file's present content back: it is unchanged, or is one of these objects already. */
async function hasCopyOf(name: string, workTree: string, objects: readonly string[]): Promise<boolean> {
  const git = (...args: string[]): Promise<string | undefined> => askGit(workTree, ['--literal-pathspecs', ...args]);
  // A changed file is listed twice, and one that git is told not to look at has another letter.
  if ((await git('ls-files', '-vz', '--cached', '--modified', '--', name)) === `H ${name}\0`) return true;
  const object = (await git('hash-object', '--', name))?.trim() ?? '';
  return objects.includes(object) && (await git('cat-file', '-e', object)) !== undefined;
}

/** Whether a file's new content is that of an untracked file in a stash, which git never restores over another. */
async function isFromStash(name: string, workTree: string, written: string): Promise<boolean> {
  const stashes = await askGit(workTree, ['rev-list', '--walk-reflogs', 'refs/stash', '--']);
  if (!stashes) return false;
  const untracked = stashes.replaceAll('\n', () => `^3:${name}\n`);
  const objects = await runGit(['cat-file', '--batch-check=%(objectname)'], workTree, {}, untracked);
  return objects.includes(await runGit(['hash-object', '--no-filters', '--', written], workTree, {}));
}

/**
 * Refuses changes in which git has overwritten uncommitted content of a hidden file, or has staged a copy of one.
 * @param stashCopies - What {@link removeStashCopies} gave.
 */
export async function checkGitWrites(
  { changes }: HeldChanges,
  root: string,
  stashCopies: readonly string[],
  findWritten: FindWritten,
): Promise<Refusal | undefined> {
  for (const change of changes) {
    if (!change.hidden || change.before?.type !== 'file' || !change.after) continue;
    const path = resolve(root, change.path);
    const workTree = workTreeOf(path, root);
    const gitFolder = workTree && gitFolderOf(workTree);
    if (!workTree || !gitFolder) continue;
    const index = join(gitFolder, 'index');
    const name = relative(workTree, path);
    const content = findWritten(path);
    const isUnstashed = content !== undefined && (await isFromStash(name, workTree, content));
    if (!isUnstashed && !findWritten(index)) continue;
    const written = findWritten(index) ?? index;
    const old = await objectsFor(name, workTree, index);
    const now = await objectsFor(name, workTree, written);
    const copy = stashCopies.find((each) => each.replace(STASH_COPY, '') === path);
    if (copy === undefined && !isUnstashed && now.every((object) => old.includes(object))) continue;
    const kept = "so none of the command's changes were kept";
    if (copy !== undefined && (await objectsFor(relative(workTree, copy), workTree, written)).length > 0)
      return refuse('stale', `Git staged a copy of the hidden file ${change.path}, ${kept}. Run git stash on its own.`);
    if (!(await hasCopyOf(name, workTree, now)))
      return refuse(
        'stale',
        `Git could not see ${change.path}, and would have overwritten content that it has no copy of, ${kept}. Ask the user to commit or move that file.`,
      );
  }
  return undefined;
}

/**
 * The hidden files that git could not bring in line with an index that it wrote: it no longer tracks them, or they have
 * uncommitted changes, which a reset has not discarded and a commit has not taken.
 */
export async function skippedByGit(
  { changes }: HeldChanges,
  root: string,
  { path, workTree, marked }: MarkedIndex,
  findWritten: FindWritten,
): Promise<string[]> {
  const written = findWritten(path);
  if (!written) return [];
  const tracked = new Set(fieldsOf(await runGit(['ls-files', '-z'], workTree, { GIT_INDEX_FILE: written })));
  const edited = new Set(fieldsOf(await askGit(workTree, ['ls-files', '-z', '--modified'])));
  const changed = new Set(changes.map((change) => resolve(root, change.path)));
  return marked.filter((file) => {
    const name = relative(workTree, file);
    return !changed.has(file) && (edited.has(name) || !tracked.has(name));
  });
}
