import { mkdirSync, mkdtempSync, readdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../core/digest.js';
import { COMMIT_ID, isAlive, newCommitId } from '../../proposals/workspace/owner.node.js';
import { removeTree } from '../../proposals/workspace/trees.node.js';
import { safeHome } from '../home/safe-home.node.js';
import { FETCH_THROUGH_PROXY } from './network/variables.js';
import { removeScratch, statsOf } from './paths.node.js';
import { MISSING_HOOK } from './view/git-outside.node.js';
import { GIT_WRAPPER } from './view/git-wrapper.js';

const UNUSED_FOR_MS = 7 * 24 * 60 * 60_000;

/** The sandbox's own files on the host. */
export interface Scratch {
  /** The real path of the owner-only folder that holds them all. No command sees it. */
  readonly base: string;
  /** This process's part of it. */
  readonly own: string;
  /** The scripts that commands are given. */
  readonly tools: string;
  /** Makes an empty folder for one command. */
  newFolder(): string;
  /** The session's private `/tmp`, made if it is missing. */
  tmpOf(session: string): string;
  removeTmp(session: string): Promise<void>;
}

const removeAtExit = new Set<string>();

function removeOwnFolders(): void {
  for (const folder of removeAtExit) {
    try {
      Array.from(removeTree(folder));
    } catch {
      // The next process sweeps it.
    }
  }
}

/** Removes the folders of processes that have died, and the `/tmp` of sessions that were never ended. */
async function sweep(base: string): Promise<void> {
  for (const kind of ['processes', 'tmp']) {
    for (const name of readdirSync(join(base, kind))) {
      const path = join(base, kind, name);
      const alive = kind === 'processes' && COMMIT_ID.test(name) ? isAlive(name) : undefined;
      const isOld = Date.now() - (statsOf(path)?.mtimeMs ?? Date.now()) > UNUSED_FOR_MS;
      if (!(alive ?? !isOld)) await removeScratch(path);
    }
  }
}

/** Sets up the sandbox's folder. Rejects if other users could write to it. */
export async function openScratch(folder: string): Promise<Scratch> {
  const home = await safeHome(folder);
  if (!home.ok) throw new Error(home.message);
  const base = home.path;
  const own = join(base, 'processes', newCommitId());
  const tools = join(own, 'tools');
  for (const path of [join(tools, 'bin'), join(base, 'tmp')]) mkdirSync(path, { recursive: true, mode: 0o700 });
  writeFileSync(join(tools, 'fetch.cjs'), FETCH_THROUGH_PROXY);
  writeFileSync(join(tools, 'bin', 'git'), GIT_WRAPPER, { mode: 0o700 });
  writeFileSync(join(tools, 'missing-hook'), MISSING_HOOK, { mode: 0o700 });
  if (removeAtExit.size === 0) process.once('exit', removeOwnFolders);
  removeAtExit.add(own);
  void sweep(base).catch(() => {});

  const newFolder = (): string => mkdtempSync(join(own, 'command-'));
  const sessionFolder = (session: string): string => join(base, 'tmp', sha256(session).slice(0, 32));
  return {
    base,
    own,
    tools,
    newFolder,
    tmpOf(session) {
      // One level down, so that a command cannot change the mode or the time of the folder that the sweep looks at.
      const tmp = join(sessionFolder(session), 'tmp');
      mkdirSync(tmp, { recursive: true, mode: 0o700 });
      utimesSync(sessionFolder(session), new Date(), new Date());
      return tmp;
    },
    async removeTmp(session) {
      if (!statsOf(sessionFolder(session))) return;
      const ended = newFolder();
      renameSync(sessionFolder(session), ended);
      await removeScratch(ended);
    },
  };
}
