import { createCommandRunner } from 'countersign/node';

// A hook could run what an agent has just written, and nobody has reviewed that yet.
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'commit.gpgSign=false',
  'user.name=Ordelis',
  'user.email=ordelis@localhost',
];
const run = createCommandRunner({ maxOutputBytes: 8 * 1024 * 1024 });

/** Runs one of the coordinator's own git commands, and gives what it printed. Throws if it fails. */
export async function git(cwd: string, ...args: string[]): Promise<string> {
  const argv = ['git', ...SETTINGS.flatMap((setting) => ['-c', setting]), ...args];
  const { exitCode, stdout, stderr, truncated } = await run({ kind: 'exec', argv, cwd });
  if (exitCode !== 0) throw new Error(`git ${args[0]} failed: ${(stderr || stdout).trim()}`);
  if (truncated) throw new Error(`git ${args[0]} printed more than 8 MiB, which is too much to show in full.`);
  return stdout.replace(/\n$/, '');
}

/** Merges commits into a worktree's branch, and gives the commit that it ends on. A conflict throws, and is undone. */
export async function mergeInto(worktree: string, commits: readonly string[]): Promise<string> {
  for (const commit of commits) {
    await git(worktree, 'merge', '--ff', '--no-edit', commit).catch(async (error) => {
      await git(worktree, 'merge', '--abort').catch(() => {});
      throw error;
    });
  }
  return git(worktree, 'rev-parse', 'HEAD');
}

/** Commits all that a stage changed to its branch, and gives the commit that it ends on. */
export async function commitAll(worktree: string, message: string): Promise<string> {
  await git(worktree, 'add', '--all');
  if (await git(worktree, 'status', '--porcelain')) await git(worktree, 'commit', `--message=${message}`);
  return git(worktree, 'rev-parse', 'HEAD');
}
