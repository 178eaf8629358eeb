import { readFile } from 'node:fs/promises';
import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { sha256 } from 'countersign';

/** The files of a packaged app. */
export interface Release {
  /** Electron's executable. */
  readonly binary: string;
  /** `app.asar`. */
  readonly archive: string;
  /** What the build recorded in the app. As Electron has it, this is the hash of the archive's header. */
  readonly archiveHash: string;
}

/** A folder, a packed file, or with no `offset` a link or a file that lies outside the archive. */
interface Entry {
  readonly files?: Record<string, Entry>;
  readonly offset?: string;
  readonly size?: number;
  readonly integrity?: { readonly hash: string };
}

const FUSES = {
  RunAsNode: 'off',
  EnableNodeOptionsEnvironmentVariable: 'off',
  EnableNodeCliInspectArguments: 'off',
  EnableCookieEncryption: 'on',
  EnableEmbeddedAsarIntegrityValidation: 'on',
  OnlyLoadAppFromAsar: 'on',
} as const;
const WIRE = { off: 48, on: 49 };
/** How ELF, Mach-O (thin and universal) and Windows programs begin, in hex. */
const NATIVE_START = /^(?:7f454c46|c[ef]faedfe|feedfac[ef]|cafebab[ef]|4d5a..00)/;
const NATIVE_NAME = /\.(?:node|dll|exe|dylib|so)$/i;
const AUTOMATION = 'openorc-test-automation';

async function checkFuses(binary: string): Promise<string[]> {
  const wire = await getCurrentFuseWire(binary);
  return Object.entries(FUSES).flatMap(([name, state]) =>
    Number(wire[FuseV1Options[name as keyof typeof FUSES]]) === WIRE[state] ? [] : `The fuse ${name} must be ${state}.`,
  );
}

function* checkEntries({ files = {} }: Entry, data: Buffer, folder = ''): Generator<string> {
  for (const [name, entry] of Object.entries(files)) {
    const path = folder + name;
    yield* checkEntries(entry, data, `${path}/`);
    if (entry.offset === undefined) continue;
    const bytes = data.subarray(Number(entry.offset), Number(entry.offset) + Number(entry.size));
    if (sha256(bytes) !== entry.integrity?.hash) yield `${path} is not what the archive's header says.`;
    if (NATIVE_NAME.test(name) || NATIVE_START.test(bytes.toString('hex', 0, 4)))
      yield `${path} is native code inside the archive.`;
    if (bytes.includes(AUTOMATION)) yield `${path} holds test automation.`;
  }
}

async function checkArchive({ archive, archiveHash }: Release): Promise<string[]> {
  // Four 32-bit sizes come first. The second is that of all the header's bytes, and the fourth that of its JSON.
  const bytes = await readFile(archive);
  const header = bytes.subarray(16, 16 + bytes.readUInt32LE(12));
  const problems = [...checkEntries(JSON.parse(header.toString()), bytes.subarray(8 + bytes.readUInt32LE(4)))];
  return sha256(header) === archiveHash ? problems : ['The archive is not the one that the app records.', ...problems];
}

/** Everything that keeps a packaged app from being published. */
export async function checkRelease(release: Release): Promise<string[]> {
  const unreadable = (what: string) => (error: Error) => [`The ${what} cannot be read: ${error.message}`];
  return [
    ...(await checkFuses(release.binary).catch(unreadable('fuses'))),
    ...(await checkArchive(release).catch(unreadable('archive'))),
  ];
}
