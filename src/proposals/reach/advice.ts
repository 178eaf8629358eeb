import { type Refusal, refuse } from '../../core/result.js';
import type { PathEffect, RunEffect } from '../../policy/effect.js';
import { isAbsolute } from '../../policy/paths.js';
import { findInWorktree } from '../../policy/worktrees.js';
import { beneath, nameOf } from './names.js';
import type { Reached } from './tree.js';

const MAX_NAMED = 8;

/** A change to a command that makes it skip some files. */
interface Way {
  readonly advice: string;
  /** It goes by their names, and not by their paths. */
  readonly isByName: boolean;
}

const byName = (advice: string): Way => ({ advice, isByName: true });
const byPath = (advice: string): Way => ({ advice, isByName: false });

/** A name as one word of shell text. */
function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Advice on how to make the command skip some files and folders. */
function howToLeaveOut(
  { tree, kind }: PathEffect,
  run: RunEffect | undefined,
  files: readonly string[],
  folders: readonly string[],
): Way | undefined {
  const program = nameOf(run?.argv[0] ?? '');
  const each = (paths: readonly string[], flag: (name: string) => string): string[] =>
    [...new Set(paths.map(nameOf))].map(flag);
  const all = [...files, ...folders];
  if (tree?.find || program === 'find') {
    const prunes = each(folders, (name) => `-name ${quoted(name)} -prune -o`);
    if (prunes.length > 0)
      return byName(`start find's expression with ${prunes.join(' ')}, and give it an action such as -print`);
    if (!tree?.wholeFolders)
      return byName(`add ${each(files, (name) => `! -name ${quoted(name)}`).join(' ')} to find, before its action`);
  }
  if (!tree || tree.wholeFolders || kind === 'write') return undefined;
  if (tree.wholeRepository && all.some(isAbsolute)) return byPath("from the root, end git's arguments with -- .");
  if (tree.tracked || tree.changed) {
    const worktree = findInWorktree(all[0] ?? '', undefined)?.folder;
    const specs = all.map((file) => quoted(`:!${beneath(worktree ?? tree.overrides?.from ?? '.', file) ?? file}`));
    return byPath(`from ${worktree ? quoted(worktree) : 'the root'}, end git's arguments with -- ${specs.join(' ')}`);
  }
  if (program === 'rg')
    return byName(`add ${each(all, (name) => `-g ${quoted(`!${name}`)}`).join(' ')} after any other -g`);
  const exclude = (name: string): string => `--exclude=${quoted(name)}`;
  if (/^[ef]?grep$/.test(program)) {
    const flags = [...each(files, exclude), ...each(folders, (name) => `--exclude-dir=${quoted(name)}`)];
    return byName(`add ${flags.join(' ')} after any --include`);
  }
  return /^(?:diff|tar)$/.test(program) ? byName(`add ${each(all, exclude).join(' ')} before the folder`) : undefined;
}

function listed(paths: readonly string[]): string {
  const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : '';
  return `${paths.slice(0, MAX_NAMED).map(quoted).join(', ')}${more}`;
}

const BY_NAME = ' Leaving out a name also skips files of that name in other folders.';

const instead = (way: Way | undefined): string =>
  `To leave that out, ${way ? `${way.advice}, or ` : ''}name a narrower folder or pattern.`;

/** Tells the model that a wide read would open guarded files, and how to do without them. */
export function refuseGuarded(
  effect: PathEffect,
  run: RunEffect | undefined,
  files: readonly string[],
  direct: boolean,
): Refusal {
  const way = direct ? undefined : howToLeaveOut(effect, run, files.slice(0, MAX_NAMED), []);
  return refuse(
    'too_broad',
    `Nothing was run: the command would also open ${listed(files)}, which the policy guards. ` +
      `${instead(way)}${way?.isByName && files.some((file) => file.includes('/')) ? BY_NAME : ''} If you need it, ask for it by name.`,
  );
}

/** Tells the model that a pattern or a tree reaches what the host keeps out, and how to do without it. */
export function refuseExcluded(
  effect: PathEffect,
  run: RunEffect | undefined,
  reached: readonly Reached[],
  direct: boolean,
): Refusal {
  const pathsOf = (areFolders: boolean): string[] =>
    reached.filter(({ type }) => (type === 'folder') === areFolders).map(({ path }) => path);
  const [files, folders] = [pathsOf(false), pathsOf(true)];
  const way = direct ? undefined : howToLeaveOut(effect, run, files.slice(0, MAX_NAMED), folders.slice(0, MAX_NAMED));
  const names = listed([...folders, ...files]);
  return refuse(
    'too_broad',
    `Nothing was run: the command would also reach ${names}, which the host keeps out of this workspace. ${instead(way)}`,
  );
}

/** Tells the model that `ls` would print what a folder holds, where the names that it was given were expected. */
export function refuseFolder(path: string): Refusal {
  return refuse(
    'too_broad',
    `Nothing was run: ${quoted(path)} is a folder, so ls would print what it holds. Use ls -d.`,
  );
}

/** Tells the model that a file's name would be misread once it is a word of the command. */
export function refuseMisread(word: string, split: boolean): Refusal {
  const problem = split
    ? 'would be split into other words. Pass names whole: use find -exec or -print0 with xargs -0, and quote variables'
    : 'would be taken for a flag. Start the pattern with ./';
  return refuse('too_broad', `Nothing was run: the file name ${quoted(word)} ${problem}.`);
}
