import { expect, test } from 'vitest';
import { createPaths } from '../paths.js';
import { PathIndex } from './path-index.js';

function indexOf(patterns, options = {}) {
  const index = new PathIndex(createPaths({ root: '/project' }), { fold: true, reachOutside: false, ...options });
  for (const pattern of patterns) index.add(pattern, pattern);
  return index;
}

test('each of many bracketed folders matches in both of its readings', () => {
  const pattern = '[ab]/'.repeat(100);
  expect(indexOf([pattern]).find(`${'a/[ab]/'.repeat(50)}c`)).toEqual([pattern]);
});

test('very many patterns may match one name', () => {
  const patterns = Array.from(
    { length: 20_000 },
    (_, n) => `*${n.toString(2).replace(/./g, (bit) => `${'ab'[bit]}*`)}`,
  );
  expect(indexOf(patterns).find('ab'.repeat(20))).toHaveLength(patterns.length);
});

test.each([
  ['[!A-Z]*', 'notes'],
  ['[[:upper:]]*', 'Notes'],
  ['[A-z]', '_'],
  ['*/a', '\u200c/a'],
  ['stra?e', 'straße'],
])('folding does not cost a generous %s its match of %s', (pattern, path) => {
  expect(indexOf([pattern], { generous: true }).find(path)).toEqual([pattern]);
});

test('a shell pattern too long to compile still aims at a name', () => {
  expect(indexOf(['.env']).findAimedAt(`.?${'*'.repeat(70_000)}`)).toEqual(['.env']);
});
