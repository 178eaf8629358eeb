import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { writeTree } from '../../../scripts/crash/trees.js';

export { MADE_FOLDERS, NEW, OLD, readTree, writesBetween } from '../../../scripts/crash/trees.js';

/** A folder that holds these files until the test ends. */
export function makeTree(files = {}, parent = tmpdir()) {
  const root = fs.realpathSync(fs.mkdtempSync(join(parent, 'countersign-files-')));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true }));
  writeTree(root, files);
  return root;
}

/** As `makeTree`, on a memory file system where there is one: for tests that make hundreds of trees. */
export function makeQuickTree(files = {}) {
  try {
    return makeTree(files, '/dev/shm');
  } catch {
    return makeTree(files);
  }
}

const CALLS =
  'open close read write writeFile fstat lstat fchmod fchown link copyFile rename unlink mkdir rmdir readdir';

export const failure = (code) => Object.assign(new Error(code), { code });

/** Runs `body`, and calls `before` ahead of each of its file operations. `before` may throw, or use the disk itself. */
export async function intercept(before, body) {
  const real = {
    ...Object.fromEntries(CALLS.split(' ').map((name) => [`${name}Sync`, fs[`${name}Sync`]])),
    fsync: fs.fsync,
  };
  const { native } = fs.realpathSync;
  let count = 0;
  let inside = false;
  const wrap =
    (name, call) =>
    (...args) => {
      if (inside) return call(...args);
      inside = true;
      try {
        // A close that reports an error has still closed the file.
        if (name === 'closeSync') call(...args);
        before(count++, name, args);
        // No test here depends on the disk's cache, and waiting for it is slow.
        if (name === 'fsync') return args[1](null);
        return name === 'closeSync' ? undefined : call(...args);
      } finally {
        inside = false;
      }
    };
  for (const [name, call] of Object.entries(real)) fs[name] = wrap(name, call);
  fs.realpathSync.native = wrap('realpath', native);
  try {
    return { result: await body(), count };
  } finally {
    Object.assign(fs, real);
    fs.realpathSync.native = native;
  }
}
