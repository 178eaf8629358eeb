import { readFileSync } from 'node:fs';

const { exports } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));

/** The entry points, by file name: `countersign/<name>` is `src/<name>.ts`, and the root one is `index`. */
export const ENTRIES: readonly string[] = Object.keys(exports)
  .filter((path) => exports[path].types)
  .map((path) => (path === '.' ? 'index' : path.slice(2)));
