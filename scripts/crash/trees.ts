import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../../src/core/digest.js';
import type { FileWrite } from '../../src/proposals/workspace/workspace.js';

/** Texts by path. A path with a final slash is an empty folder. */
export type Tree = Readonly<Record<string, string>>;

/** Going from one of these to the other replaces, deletes and creates files, and makes or removes two folders. */
export const OLD: Tree = { 'a.txt': 'old a\n', 'src/b.txt': 'old b\n'.repeat(1000), 'src/gone.txt': 'gone\n' };
export const NEW: Tree = { 'a.txt': 'new a\n', 'src/b.txt': 'new b\n'.repeat(1000), 'made/deep/c.txt': 'c\n' };
export const MADE_FOLDERS = ['made', 'made/deep'];

/** Writes files into a folder. */
export function writeTree(root: string, tree: Readonly<Record<string, string | Uint8Array>>): void {
  for (const [path, content] of Object.entries(tree)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
}

/** All that a folder holds, helper files included. A link reads as `-> target`. */
export function readTree(root: string, prefix = ''): Tree {
  const entries = fs.readdirSync(join(root, prefix), { withFileTypes: true });
  const found: Record<string, string> = entries.length === 0 && prefix ? { [prefix]: '' } : {};
  for (const entry of entries) {
    const path = prefix + entry.name;
    if (entry.isDirectory()) Object.assign(found, readTree(root, `${path}/`));
    else if (entry.isSymbolicLink()) found[path] = `-> ${fs.readlinkSync(join(root, path))}`;
    else found[path] = fs.readFileSync(join(root, path), 'utf8');
  }
  return found;
}

/** The writes that turn one tree into another. */
export function writesBetween(from: Tree, to: Tree): FileWrite[] {
  return Object.keys({ ...from, ...to }).map((path) => {
    const [before, after] = [from[path], to[path]];
    return {
      path,
      base: before === undefined ? null : sha256(before),
      bytes: after === undefined ? null : new TextEncoder().encode(after),
    };
  });
}
