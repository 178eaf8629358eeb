import { copyFileSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { Environment } from '../../process/environment.node.js';
import { identityOf } from '../../process/executable.node.js';
import { isWithin, parentsOf, realPathOf, runProgram, statsOf, textOf } from '../paths.node.js';
import type { StandIn } from './mask.node.js';

// Git runs on the host here, so nothing in the repository's settings may make it start another program.
const SAFE = ['core.fsmonitor=false', 'core.hooksPath=/dev/null', 'core.splitIndex=false', 'safe.directory=*'];

/** Runs the host's git, and gives its output. */
export async function runGit(
  args: readonly string[],
  cwd: string,
  environment: Environment,
  input = '',
): Promise<string> {
  const inherited = Object.entries(environment).filter(([name]) =>
    /^(HOME|XDG_CONFIG_HOME|GIT_(CONFIG_GLOBAL|INDEX_FILE))$/.test(name),
  );
  const env = Object.fromEntries(inherited);
  const flags = [...SAFE.flatMap((setting) => ['-c', setting]), '--literal-pathspecs'];
  const running = runProgram('git', [...flags, ...args], { cwd, env, timeout: 60_000, maxBuffer: 2 ** 28 });
  running.child.stdin?.on('error', () => {}).end(input);
  return (await running).stdout;
}

/** The real git folder of the work tree that starts at a folder, if one does. */
export function gitFolderOf(workTree: string): string | undefined {
  const dotGit = join(workTree, '.git');
  const pointer = /^gitdir: (.+)/.exec(textOf(dotGit) ?? '')?.[1];
  const folder = realPathOf(pointer ? resolve(workTree, pointer.trim()) : dotGit);
  return folder && statsOf(join(folder, 'HEAD')) ? folder : undefined;
}

/** The innermost work tree of the project that holds a path. */
export const workTreeOf = (path: string, root: string): string | undefined =>
  parentsOf(path).find((folder) => isWithin(folder, root) && statsOf(join(folder, '.git')));

/** The folder outside the project in which git keeps its data, as it does for a linked worktree or a submodule. */
export function outsideGitFolder(root: string): string | undefined {
  const own = gitFolderOf(root);
  if (!own || isWithin(own, root)) return undefined;
  const named = (file: string): string | undefined => {
    const text = textOf(join(own, file));
    return text && realPathOf(resolve(own, text.trim()));
  };
  // The `.git` file is part of the project. It opens no repository that does not name this project in turn.
  const workTree = /^\s*worktree = (.+)$/m.exec(textOf(join(own, 'config')) ?? '')?.[1];
  if (workTree) return realPathOf(resolve(own, workTree)) === root ? own : undefined;
  const common = named('commondir');
  return named('gitdir') === join(root, '.git') && common && isWithin(own, common) ? common : undefined;
}

async function setMarks(index: string, workTree: string, paths: readonly string[], flag: string): Promise<void> {
  const { mtime } = statSync(index);
  await runGit(['update-index', flag, '-z', '--stdin'], workTree, { GIT_INDEX_FILE: index }, paths.join('\0'));
  utimesSync(index, mtime, mtime);
}

/** The entries of an index that are, or are not, marked `skip-worktree`. */
async function entriesOf(index: string, workTree: string, marked: boolean): Promise<string[]> {
  const entries = (await runGit(['ls-files', '-t', '-z'], workTree, { GIT_INDEX_FILE: index })).split('\0');
  return entries.filter((entry) => entry.startsWith(marked ? 'S ' : 'H ')).map((entry) => entry.slice(2));
}

/** A copy of an index in which the hidden files are marked `skip-worktree`, so that they do not look deleted. */
export interface MarkedIndex extends StandIn {
  /** The absolute paths of those files. */
  readonly marked: readonly string[];
  readonly workTree: string;
}

async function markIndex(
  path: string,
  workTree: string,
  hidden: readonly string[],
  copy: string,
): Promise<MarkedIndex | undefined> {
  const { mtime } = statSync(path);
  copyFileSync(path, copy);
  utimesSync(copy, mtime, mtime);
  const isHidden = new Set(hidden);
  const tracked = await entriesOf(copy, workTree, false);
  const marked = tracked.filter((entry) => [entry, ...parentsOf(entry)].some((each) => isHidden.has(each)));
  if (marked.length > 0) await setMarks(copy, workTree, marked, '--skip-worktree');
  const bytes = readFileSync(copy);
  rmSync(copy);
  const restore = async (written: string): Promise<void> => {
    const ours = new Set(marked);
    const left = (await entriesOf(written, workTree, true)).filter((entry) => ours.has(entry));
    rmSync(`${written}.lock`, { force: true });
    if (left.length > 0) await setMarks(written, workTree, left, '--no-skip-worktree');
  };
  if (marked.length === 0) return undefined;
  return { path, bytes, modified: mtime, restore, workTree, marked: marked.map((entry) => join(workTree, entry)) };
}

/** Keeps the marked copy of each index in one project for as long as the index and the hidden files stay the same. */
export class IndexMarker {
  readonly #known = new Map<string, { readonly key: string; readonly index: MarkedIndex | undefined }>();

  /**
   * The marked copies of the indexes that track a hidden file, those of submodules included.
   * @param folders - The folders that the command sees, the root first.
   * @param scratch - A folder to work in.
   */
  async mark(folders: readonly string[], hidden: readonly string[], scratch: string): Promise<MarkedIndex[]> {
    const [root = ''] = folders;
    const byWorkTree = new Map<string, string[]>();
    for (const path of hidden) {
      const workTree = workTreeOf(path, root);
      if (workTree) byWorkTree.set(workTree, [...(byWorkTree.get(workTree) ?? []), relative(workTree, path)]);
    }
    const indexes: MarkedIndex[] = [];
    for (const [workTree, paths] of byWorkTree) {
      const git = gitFolderOf(workTree);
      const path = git && join(git, 'index');
      if (!path || !folders.some((folder) => isWithin(path, folder)) || !statsOf(path)?.isFile()) continue;
      const key = JSON.stringify([identityOf(path), paths.sort()]);
      let known = this.#known.get(path);
      if (known?.key !== key) {
        // If the host's git cannot read the index, neither can the command's.
        known = { key, index: await markIndex(path, workTree, paths, join(scratch, 'index')).catch(() => undefined) };
        this.#known.set(path, known);
      }
      if (known.index) indexes.push(known.index);
    }
    return indexes;
  }
}
