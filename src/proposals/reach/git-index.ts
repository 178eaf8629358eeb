import { pathIn } from '../files/walk.js';
import type { Entry } from '../workspace/workspace.js';
import type { Disk } from './disk.js';
import { nameOf } from './names.js';

const MAX_INDEX_BYTES = 128 * 1024 * 1024;
// Times, device, inode, mode, owner, group and size, then a SHA-1.
const FLAGS_AT = 60;
const MODE_AT = 24;
const LINK = 0o12;
const FOLDER = 0o04;

/** The files in an index of version 2, 3 or 4, or `undefined` for anything else, such as a sparse or SHA-256 one. */
export function parseIndex(bytes: Uint8Array): { path: string; isLink: boolean }[] | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  const version = bytes.length < 12 || decoder.decode(bytes.subarray(0, 4)) !== 'DIRC' ? 0 : view.getUint32(4);
  if (version < 2 || version > 4) return undefined;
  const files: { path: string; isLink: boolean }[] = [];
  let name: Uint8Array = new Uint8Array();
  for (let count = view.getUint32(8), start = 12; count > 0; count--) {
    if (start + FLAGS_AT + 2 > bytes.length) return undefined;
    const flags = view.getUint16(start + FLAGS_AT);
    const type = view.getUint32(start + MODE_AT) >> 12;
    let at = start + FLAGS_AT + (flags & 0x4000 ? 4 : 2);
    // Version 4 first says how many bytes to drop from the end of the name before.
    let dropped = -1;
    if (version === 4)
      do dropped = (dropped + 1) * 128 + ((bytes[at] ?? 0) & 127);
      while ((bytes[at++] ?? 0) & 128);
    const end = bytes.indexOf(0, at);
    const own = bytes.subarray(at, end);
    name = version === 4 ? Uint8Array.of(...name.subarray(0, name.length - dropped), ...own) : own;
    if (end < 0 || name.length === 0 || name.length !== (flags & 0xfff) || type === FOLDER) return undefined;
    files.push({ path: decoder.decode(name), isLink: type === LINK });
    start = version === 4 ? end + 1 : start + ((end - start + 8) & ~7);
  }
  return files;
}

/** The top of the repository that holds a real folder, and git's own folder for it. */
export async function findRepository(disk: Disk, folder: string): Promise<{ top: string; data: string } | undefined> {
  for (let top = folder, above = ''; ; top = above) {
    const found = await disk.workspace.locate(pathIn(top, '.git'));
    if (found.ok && found.type === 'folder') return { top, data: found.path };
    if (found.ok && found.type === 'file') {
      const pointer = /^gitdir: (.+)/.exec(new TextDecoder().decode(await disk.bytes(found.path, 8192)))?.[1];
      return { top, data: disk.paths.resolve(pointer ?? '.git', top) ?? found.path };
    }
    above = disk.paths.resolve('..', top) ?? top;
    if (above === top) return undefined;
  }
}

/** The tracked names in each folder of the repository that holds `folder`, or `undefined` if they cannot be read. */
export async function trackedEntries(disk: Disk, folder: string): Promise<Map<string, Entry[]> | undefined> {
  const repository = await findRepository(disk, folder);
  const listed = repository && (await disk.workspace.entries(repository.data));
  // A split index keeps most of its entries in a second file.
  if (!repository || !listed?.ok || listed.entries.some(({ name }) => name.startsWith('sharedindex.')))
    return undefined;
  const bytes = await disk.bytes(pathIn(repository.data, 'index'), MAX_INDEX_BYTES);
  const files = bytes && parseIndex(bytes);
  if (!files) return undefined;
  const byFolder = new Map<string, Entry[]>();
  const add = (path: string, type: Entry['type']): void => {
    const parent = path.slice(0, Math.max(path.lastIndexOf('/'), 0));
    if (parent !== '' && !byFolder.has(parent)) add(parent, 'folder');
    if (!byFolder.has(parent)) byFolder.set(parent, []);
    byFolder.get(parent)?.push({ name: nameOf(path), type });
  };
  for (const { path, isLink } of files) add(path, isLink ? 'link' : 'file');
  return new Map(
    [...byFolder].map(([path, entries]) => [disk.paths.resolve(`./${path}`, repository.top) ?? path, entries]),
  );
}
