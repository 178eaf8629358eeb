import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';

function folderOf(name: string, from: string): string {
  const places = createRequire(join(from, 'package.json')).resolve.paths(name) ?? [];
  const folder = places.map((place) => join(place, name)).find((path) => existsSync(path));
  if (folder === undefined) throw new Error(`${name} is not installed.`);
  return folder;
}

/** The licences of these packages and of all that they depend on, in full. */
export function noticesFor(names: readonly string[]): string {
  const folders = new Set(names.map((name) => folderOf(name, resolve())));
  const notices: string[] = [];
  for (const folder of folders) {
    const { name, version, dependencies = {} } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    for (const dependency of Object.keys(dependencies)) folders.add(folderOf(dependency, folder));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    if (file === undefined) throw new Error(`${name} has no licence file, so its code cannot be bundled.`);
    notices.push(`===== ${name} ${version} =====\n\n${readFileSync(join(folder, file), 'utf8').trim()}\n`);
  }
  return ['Files in this folder hold code from these packages.\n', ...notices.sort()].join('\n');
}
