/** Git takes a hook or a worktree that it cannot see for one that does not exist, and says nothing. */
import { readlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isWithin, realPathOf, statsOf, textOf } from '../paths.node.js';
import { gitFolderOf, outsideGitFolder } from './git.node.js';
import type { Mount } from './mounts.node.js';
import { entriesOf, linksOn } from './toolchains.node.js';

/** Takes the place of a hook. One that could have stopped git, such as a secret scanner, does stop it. */
export const MISSING_HOOK = `#!/bin/sh
hook=$(readlink -f -- "$0")
echo "The git hook $hook lies outside the sandbox, and did not run. To run it, use access: {\\"read\\":[\\"$hook\\"]}." >&2
case \${0##*/} in post-*) ;; *) exit 1 ;; esac
`;

const HOOKS_PATH = /^\s*hooksPath\s*=\s*"?(.+?)"?\s*$/gim;

const pathsIn = (folder: string): string[] => entriesOf(folder).map(({ name }) => join(folder, name));
const commonFolderOf = (root: string): string => outsideGitFolder(root) ?? gitFolderOf(root) ?? join(root, '.git');

/** The links that a path leads through, and those that these lead through in turn. */
const allLinksOn = (path: string): Mount[] =>
  linksOn(path).flatMap((link) => [link, ...allLinksOn(resolve(dirname(link.path), readlinkSync(link.path)))]);

/** The worktrees outside the project: the folder in which git keeps its records of each, and its `.git` file. */
export function outsideWorktrees(root: string): { readonly records: string; readonly pointer: string }[] {
  return pathsIn(join(commonFolderOf(root), 'worktrees')).flatMap((records) => {
    const pointer = resolve(records, textOf(join(records, 'gitdir'))?.trim() ?? '');
    return basename(pointer) === '.git' && !isWithin(pointer, root) && statsOf(pointer) ? { records, pointer } : [];
  });
}

/**
 * What to put in the place of the repository's hooks and worktrees, wherever the real ones are not shown. The project
 * names these paths, so it gets nothing of their content.
 * @param missingHook - A file that holds {@link MISSING_HOOK}.
 */
export function gitPlaceholders(root: string, home: string, missingHook: string): Mount[] {
  const common = commonFolderOf(root);
  const named = Array.from(textOf(join(common, 'config'))?.matchAll(HOOKS_PATH) ?? [], ([, path = '']) =>
    resolve(root, path.replace(/^~(?=\/)/, home)),
  );
  const hooks = [join(common, 'hooks'), ...named].flatMap(pathsIn).flatMap((hook): Mount[] => {
    const path = hook.endsWith('.sample') ? undefined : realPathOf(hook);
    const stats = path === undefined ? undefined : statsOf(path);
    if (!path || !stats?.isFile() || !(stats.mode & 0o111)) return [];
    return [{ kind: 'private', path, source: missingHook, writable: false }, ...allLinksOn(hook)];
  });
  // Git prunes a worktree only if nothing at all is at this path.
  const worktrees = outsideWorktrees(root).flatMap(({ pointer }): Mount[] => [
    { kind: 'link', path: join(realPathOf(dirname(pointer)) ?? dirname(pointer), '.git'), target: '/dev/null' },
    ...allLinksOn(dirname(pointer)),
  ]);
  return [...hooks, ...worktrees];
}
