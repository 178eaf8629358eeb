import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { sha256 } from '../../core/digest.js';

/** A new temporary folder that holds these files. The caller removes it. */
export function makeTree(files = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'countersign-files-')));
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
  return root;
}

/** All that a folder holds, helper files included: texts by path, `->` for links, and `''` for empty folders. */
export function readTree(root, prefix = '') {
  const entries = fs.readdirSync(join(root, prefix), { withFileTypes: true });
  const found = entries.length === 0 && prefix ? { [prefix]: '' } : {};
  for (const entry of entries) {
    const path = prefix + entry.name;
    if (entry.isDirectory()) Object.assign(found, readTree(root, `${path}/`));
    else if (entry.isSymbolicLink()) found[path] = `-> ${fs.readlinkSync(join(root, path))}`;
    else found[path] = entry.isFile() ? fs.readFileSync(join(root, path), 'utf8') : 'other';
  }
  return found;
}

/** The writes that turn one set of files into another. */
export function writesBetween(from, to) {
  return Object.keys({ ...from, ...to })
    .filter((path) => from[path] !== to[path])
    .map((path) => ({
      path,
      base: path in from ? sha256(from[path]) : null,
      bytes: path in to ? new TextEncoder().encode(to[path]) : null,
    }));
}
