import { access, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CountersignError } from '../../core/errors.js';
import { type Result, refuse } from '../../core/result.js';
import { type HomeCode, safeHome } from './home.node.js';

/** The system's own encryption, such as Electron's `safeStorage`. */
export interface Keystore {
  /** Whether it really encrypts now. Say `false` where it would use a fixed key, as Linux's `basic_text` does. */
  isSecure(): boolean | Promise<boolean>;
  /** Encrypts. */
  seal(text: string): Uint8Array | Promise<Uint8Array>;
  /** Decrypts what `seal` gave, or throws. */
  open(sealed: Uint8Array): string | Promise<string>;
}

/** What a vault's calls give. No message holds a secret. */
export type VaultResult<Fields = unknown> = Promise<
  Result<Fields, HomeCode | 'no_keystore' | 'not_found' | 'io_failed' | 'failed'>
>;

/** Named secrets, each sealed in a file of its own. A name is up to 64 of `a-z0-9_-`, and any other throws. */
export interface Vault {
  /** Seals a secret, and replaces the old one only once the new one is on disk. */
  set(name: string, value: string): VaultResult;
  /** Gives a secret. Never pass this on to an interface. */
  get(name: string): VaultResult<{ /** The secret. */ readonly value: string }>;
  /** Whether there is one, without opening it. */
  has(name: string): VaultResult<{ /** Whether it is there. */ readonly exists: boolean }>;
  /** Removes a secret, if it is there. */
  delete(name: string): VaultResult;
}

/** What `createVault` takes. */
export interface VaultOptions {
  /** A folder that passes `safeHome`. Made with mode 0700 if it is missing. */
  readonly home: string;
  /** Without one, nothing is saved or opened. */
  readonly keystore: Keystore | undefined;
}

const NO_KEYSTORE = refuse('no_keystore', 'This system has no secure keystore, and secrets are never kept in clear.');
const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

async function replaceFile(file: string, bytes: Uint8Array): Promise<void> {
  const draft = `${file}.${crypto.randomUUID()}`;
  try {
    await writeFile(draft, bytes, { mode: 0o600, flag: 'wx', flush: true });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Keeps a host's own secrets out of its database: sealed by a keystore, in files that only their owner can read. */
export function createVault({ home, keystore }: VaultOptions): Vault {
  async function withFile<Fields>(name: string, use: (file: string) => VaultResult<Fields>): VaultResult<Fields> {
    if (!/^[a-z0-9_-]{1,64}$/.test(name))
      throw new CountersignError('invalid_option', 'name', 'it is not a plain name', 'Use up to 64 of a-z0-9_-.');
    const folder = await safeHome(home);
    if (!folder.ok) return folder;
    try {
      return await use(join(folder.path, `${name}.sealed`));
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return refuse('not_found', `No secret is saved as ${name}.`);
      if ('syscall' in Object(error))
        return refuse('io_failed', `The file of ${name} cannot be used: ${codeOf(error)}.`);
      // A keystore's own message may quote what it was given.
      return refuse('failed', `The keystore could not seal or open ${name}. Unlock it, or save the secret again.`);
    }
  }

  return {
    set: (name, value) =>
      withFile(name, async (file) => {
        if (!keystore || !(await keystore.isSecure())) return NO_KEYSTORE;
        await replaceFile(file, await keystore.seal(value));
        return { ok: true };
      }),
    get: (name) =>
      withFile<{ value: string }>(name, async (file) => {
        const sealed = await readFile(file);
        if (!keystore || !(await keystore.isSecure())) return NO_KEYSTORE;
        return { ok: true, value: await keystore.open(sealed) };
      }),
    async has(name) {
      const found = await withFile(name, (file) => access(file).then(() => ({ ok: true })));
      return found.ok || found.code === 'not_found' ? { ok: true, exists: found.ok } : found;
    },
    delete: (name) => withFile(name, (file) => rm(file, { force: true }).then(() => ({ ok: true }))),
  };
}
