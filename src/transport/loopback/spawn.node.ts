import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CountersignError } from '../../core/errors.js';
import { TOKEN_LENGTH } from '../guards/tokens.js';
import type { RunAddress } from './loopback.node.js';

/** How a child process is started and told its address. */
export type SpawnWithAddressOptions = {
  /** What the child reads, such as a configuration that holds the address. By default the address and a newline. */
  readonly text?: string;
  /** The child's folder. This process's by default. */
  readonly cwd?: string;
  /** The child's whole environment. This process's by default. */
  readonly env?: Readonly<Record<string, string | undefined>>;
} & (
  | {
      /** Writes the text to standard input, and leaves that open. */
      readonly via: 'stdin';
      /** The program and its arguments. */
      readonly argv: readonly string[];
    }
  | {
      /** Writes the text to a file with mode 0600, in a folder with mode 0700. */
      readonly via: 'file';
      /** The program and its arguments, given that file's path. */
      readonly argv: (file: string) => readonly string[];
    }
);

const folders = new Set<string>();

function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  folders.delete(folder);
  if (folders.size === 0) process.off('exit', removeAllFolders);
}

function removeAllFolders(): void {
  folders.forEach(removeFolder);
}

function makeFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'countersign-'));
  if (folders.size === 0) process.on('exit', removeAllFolders);
  folders.add(folder);
  return folder;
}

/**
 * Starts a child process and hands it a run's address, by standard input or by a file that only this user can read.
 * When the child ends or fails to start, the file is removed and the address closed. Throws `invalid_option` if the
 * address is in the arguments, which every account can list, or the environment, which every descendant inherits.
 */
export function spawnWithAddress(
  address: RunAddress,
  options: SpawnWithAddressOptions,
): ChildProcessWithoutNullStreams {
  const { text = `${address.url}\n`, cwd, env = process.env } = options;
  let folder: string | undefined;
  const cleanUp = (): void => {
    address.close();
    if (folder) removeFolder(folder);
  };
  try {
    let argv: readonly string[];
    if (options.via === 'file') {
      folder = makeFolder();
      const file = join(folder, 'address');
      writeFileSync(file, text, { mode: 0o600, flag: 'wx' });
      argv = options.argv(file);
    } else argv = options.argv;
    const token = address.url.slice(-TOKEN_LENGTH);
    for (const [place, values] of Object.entries({ argv, env: Object.values(env) })) {
      if (!values.some((value) => String(value).includes(token))) continue;
      throw new CountersignError('invalid_option', place, "it holds the run's address", 'Put the address in text.');
    }
    const [program = '', ...args] = argv;
    const child = spawn(program, args, { cwd, env });
    // A child that never started does not exit, but it does close.
    child.once(child.pid === undefined ? 'close' : 'exit', cleanUp);
    // A child may end without reading its input; its exit status tells the host.
    child.stdin?.on('error', () => {});
    if (options.via !== 'file') child.stdin?.write(text);
    return child;
  } catch (error) {
    cleanUp();
    throw error;
  }
}
