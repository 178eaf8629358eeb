import assert from 'node:assert/strict';
import { minimatch } from 'minimatch';
import { lastMatch, parseIgnore } from '../../../src/proposals/reach/ignore.js';
import { nameOf } from '../../../src/proposals/reach/names.js';
import { mutate, some, soup, type Target } from '../inputs.js';

const GLOB = [...'aab_**?', '[ab]', '[a-c]', '{a,b}', '{ab,c?}'];
const TOKENS = [...'*?[]{},/\\!# \n', '*a', '**/', '{a,', '{a,b}', '{1..63}/a\n', '[[:'];

/** Whether the last line that matches a file hides it, by minimatch. */
function reference(lines: readonly string[], path: string): boolean {
  const last = lines.findLast((line) => {
    const glob = line.replace(/^!/, '');
    const anchored = glob.includes('/') ? glob.replace(/^\//, '') : `**/${glob}`;
    return minimatch(path, anchored, { dot: true, noext: true, nonegate: true });
  });
  return last !== undefined && !last.startsWith('!');
}

export const target: Target<{ text: string; paths: string[]; damaged: boolean }> = {
  make(random) {
    const path = (name: () => string): string => some(random, 1, 3, name).join('/');
    const line = (): string =>
      random.pick(['', '', '!', '/']) + path(() => (random.below(6) ? soup(random, GLOB, 3) : '**'));
    const text = some(random, 1, 4, line).join('\n');
    const paths = some(random, 10, 10, () => path(() => soup(random, [...'abc_'], 3)));
    if (random.below(2)) return { text, paths, damaged: false };
    return { text: mutate(random, text, TOKENS, 1_000_000), paths: [...paths, 'a'.repeat(255)], damaged: true };
  },
  check({ text, paths, damaged }) {
    const lines = text.split('\n');
    const rules = parseIgnore(lines, '.');
    for (const path of paths) {
      const hidden = lastMatch(rules, { path, name: nameOf(path), isFolder: false }, true)?.negated === false;
      if (!damaged) assert.equal(hidden, reference(lines, path), 'the reference disagrees');
    }
  },
};
