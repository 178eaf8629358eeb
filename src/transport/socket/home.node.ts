import { closeSync, constants, fstatSync, openSync, type Stats } from 'node:fs';
import { lstat, mkdir, realpath } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { CountersignError, messageOf } from '../../core/errors.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';

/** Why a folder cannot be trusted. */
export type HomeCode = 'unsafe_home' | 'unsupported_platform';

/** Where a server's socket and lock are. */
export interface SocketPlace {
  /** A folder of this user's that nobody else can write to. Made with mode 0700 if it is missing. */
  readonly home: string;
  /** The files are `<name>.sock` and `<name>.lock`, and with `autoStart` also `<name>.start` and `<name>.log`. `server` by default. */
  readonly name?: string;
}

/** The paths of a server's files. */
export type SocketPaths = Readonly<Record<'socket' | 'lock' | 'start' | 'log', string>>;

const STICKY = 0o1000;
// The kernel's field for the path, less its terminator. Node cuts a longer path short and binds that.
const maxPathBytes = (): number => (process.platform === 'linux' ? 107 : 103);

/** The refusal for a path that cannot be trusted. */
function unsafe(path: string, problem: string): Refusal<'unsafe_home'> {
  return refuse('unsafe_home', `${JSON.stringify(path)} ${problem}`);
}

/** Refuses anything but this user's own entry of the expected kind. */
function checkEntry(path: string, stats: Stats, kind: 'folder' | 'socket' | 'file'): Result<unknown, HomeCode> {
  const matches = { folder: stats.isDirectory(), socket: stats.isSocket(), file: stats.isFile() }[kind];
  if (stats.isSymbolicLink()) return unsafe(path, `is a symbolic link. Use a real ${kind}.`);
  if (!matches) return unsafe(path, `is not a ${kind}. Move it away.`);
  if (stats.uid !== process.geteuid?.()) return unsafe(path, 'belongs to another user. Use a folder of your own.');
  if (kind === 'file' && stats.nlink > 1) return unsafe(path, 'is a hard link. Remove it.');
  return { ok: true };
}

/** Opens this user's own file to read and append, never through a link. Makes it with mode 0600 if it is missing. */
export function openOwnFile(path: string): Result<{ readonly fd: number }, HomeCode> {
  const { O_RDWR, O_APPEND, O_CREAT, O_NOFOLLOW } = constants;
  try {
    const fd = openSync(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW, 0o600);
    const entry = checkEntry(path, fstatSync(fd), 'file');
    if (!entry.ok) closeSync(fd);
    return entry.ok ? { ok: true, fd } : entry;
  } catch (error) {
    const link = (error as NodeJS.ErrnoException).code === 'ELOOP';
    return unsafe(path, link ? 'is a symbolic link. Remove it.' : `cannot be opened: ${messageOf(error)}`);
  }
}

/**
 * Makes a folder with mode 0700 if it is missing, and checks that it is no link, that it is this user's, that only
 * they can write to it, and that no folder above lets everyone rename it. Gives its real path.
 */
export async function safeHome(
  home: string,
): Promise<Result<{ /** The folder's real path. */ readonly path: string }, HomeCode>> {
  if (typeof home !== 'string' || home === '') {
    throw new CountersignError('invalid_option', 'home', 'it is not a path', 'Name a folder.');
  }
  if (!process.geteuid) return refuse('unsupported_platform', 'This system has no Unix file permissions.');
  const given = resolve(home);
  try {
    const stats = await lstat(given).catch(async () => {
      await mkdir(given, { recursive: true, mode: 0o700 });
      return lstat(given);
    });
    const entry = checkEntry(given, stats, 'folder');
    if (!entry.ok) return entry;
    if (stats.mode & 0o022) return unsafe(given, 'can be written by other users. Run chmod go-w on it.');
    const path = await realpath(given);
    for (let below = path; below !== dirname(below); below = dirname(below)) {
      const { mode } = await lstat(dirname(below));
      if (mode & 0o002 && !(mode & STICKY)) {
        return unsafe(dirname(below), 'lets every user replace what is in it. Run chmod o-w on it.');
      }
    }
    return { ok: true, path };
  } catch (error) {
    return unsafe(given, `cannot be used: ${messageOf(error)}`);
  }
}

/** Checks the home, and gives the paths of the server's files in it. */
export async function locate({ home, name = 'server' }: SocketPlace): Promise<Result<SocketPaths, HomeCode>> {
  if (!/^\w[\w.-]*$/.test(name)) {
    throw new CountersignError('invalid_option', 'name', 'it is not a plain file name', 'Use letters and digits.');
  }
  const folder = await safeHome(home);
  if (!folder.ok) return folder;
  const socket = join(folder.path, `${name}.sock`);
  if (Buffer.byteLength(socket) > maxPathBytes()) {
    return unsafe(
      socket,
      `is longer than the ${maxPathBytes()} bytes that a socket's path may have. Use a shorter home.`,
    );
  }
  const base = join(folder.path, name);
  return { ok: true, socket, lock: `${base}.lock`, start: `${base}.start`, log: `${base}.log` };
}

/** Whether this user's socket is at `path`. Refuses anything else that is there. */
export async function findSocket(path: string): Promise<Result<{ readonly exists: boolean }, HomeCode>> {
  try {
    const entry = checkEntry(path, await lstat(path), 'socket');
    return entry.ok ? { ok: true, exists: true } : entry;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return { ok: true, exists: false };
    return unsafe(path, `cannot be used: ${messageOf(error)}`);
  }
}
