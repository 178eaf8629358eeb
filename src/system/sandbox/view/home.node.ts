import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { statsOf, textOf } from '../paths.node.js';

// Tools keep their state in folders and files like these, and nobody misses it.
const TOOL_STATE = /^\..*(history|hst|hsts|info|lock)$/;
const ATTRIBUTES = '.config/git/attributes';

/** A command's home folder on the host. It is thrown away afterwards. */
export interface Home {
  readonly path: string;
  /** The names in it that the command seems to have meant to keep. */
  written(): string[];
}

/** A line of git's attributes that keeps a path's old content out of `git log -p`, `git show` and `git grep`. */
function noDiffFor(path: string): string {
  const pattern = `/${path.replace(/[\\*?[]/g, '\\$&')}`;
  return `${JSON.stringify(pattern)} -diff\n${JSON.stringify(`${pattern}/**`)} -diff\n`;
}

/**
 * Makes a command's home folder.
 * @param hidden - The absolute paths in the project that the command must not see.
 */
export function makeHome(
  home: string,
  files: Readonly<Record<string, string>>,
  root: string,
  hidden: readonly string[],
): Home {
  const noDiffs = hidden.map((path) => noDiffFor(relative(root, path))).join('');
  mkdirSync(home, { mode: 0o700 });
  for (const [name, text] of Object.entries({
    ...files,
    ...(noDiffs && { [ATTRIBUTES]: `${files[ATTRIBUTES] ?? ''}\n${noDiffs}` }),
  })) {
    if (name.includes('/')) mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  return { path: home, written: () => writtenTo(home, files) };
}

function writtenTo(home: string, files: Readonly<Record<string, string>>): string[] {
  const names = (statsOf(home)?.mode ?? 0) & 0o400 ? readdirSync(home) : [];
  return names.filter((name) => {
    if (!name.startsWith('.')) return true;
    const stats = statsOf(join(home, name));
    if (!stats?.isFile() || stats.size === 0 || TOOL_STATE.test(name)) return false;
    return stats.size !== Buffer.byteLength(files[name] ?? '') || textOf(join(home, name)) !== files[name];
  });
}
