import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { messageOf } from '../../core/errors.js';
import { type Result, refuse } from '../../core/result.js';
import { checkEntry, type HomeCode, unsafe } from './home.node.js';

/**
 * Tries once to lock a file. Gives `release` on success, and no `release` while another holds it.
 * The kernel frees the lock however its holder dies. The file is never removed: two files would be two locks.
 */
export function tryLock(path: string): Result<{ readonly release?: () => void }, HomeCode | 'lock_unavailable'> {
  let fd: number;
  try {
    // A plain descriptor, since a FileHandle would be closed, and the lock lost, if it were garbage-collected.
    fd = openSync(path, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o600);
  } catch (error) {
    const link = (error as NodeJS.ErrnoException).code === 'ELOOP';
    return unsafe(path, link ? 'is a symbolic link. Remove it.' : `cannot be opened: ${messageOf(error)}`);
  }
  let held = false;
  try {
    const entry = checkEntry(path, fstatSync(fd), 'file');
    if (!entry.ok) return entry;
    const native: { tryLock(fd: number): boolean } = createRequire(import.meta.url)('fs-native-extensions');
    held = native.tryLock(fd);
    return held ? { ok: true, release: () => closeSync(fd) } : { ok: true };
  } catch (error) {
    const [cause] = messageOf(error).split('\n');
    return refuse('lock_unavailable', `The lock cannot be taken (${cause}). It needs fs-native-extensions@1.5.1.`);
  } finally {
    if (!held) closeSync(fd);
  }
}
