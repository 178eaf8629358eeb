import fs from 'node:fs';
import { expect, test } from 'vitest';
import { makeTree } from '../workspace/disk.fixture.js';
import { nodeWorkspace } from '../workspace/disk.node.js';
import { searchFiles } from './search.js';

const mask = (text) => text.replace('hunter2-key', '[redacted:key]');
const mayRead = (path, namesOnly) => namesOnly || path !== '.env';

function search(options, top = '.') {
  const root = makeTree({
    '.env': 'pin',
    '.git/x': 'pin',
    bin: 'pin\0',
    'a.ts': 'x\r\nPin (a+)\r\n',
    'src/b.md': 'pin=hunter2-key',
  });
  fs.symlinkSync('.env', `${root}/link`);
  return searchFiles(nodeWorkspace(root), top, { mask, mayRead, ...options });
}
const A = { path: 'a.ts', line: 2, text: 'Pin (a+)' };
const B = { path: 'src/b.md', line: 1, text: 'pin=[redacted:key]' };

test.each([
  [{ query: 'pin' }, { matches: [B], withheld: 1, cut: false }],
  [{ query: 'pin', ignoreCase: true }, { matches: [A, B] }],
  [
    { query: 'pin', ignoreCase: true, limit: 1 },
    { matches: [A], cut: true },
  ],
  [{ query: 'pin', ignoreCase: true, glob: '*.md' }, { matches: [B] }],
  [{ query: '(a+)' }, { matches: [A] }],
  [{ query: 'pin=h' }, { matches: [] }],
  [{ query: 'key' }, { matches: [] }],
  [{ query: '' }, { code: 'invalid' }],
  [{ query: 'pin', signal: AbortSignal.abort() }, { code: 'cancelled' }],
])('searches with %j', async (options, expected) => {
  expect(await search(options)).toMatchObject(expected);
});

test('searches one file, unless it is withheld', async () => {
  expect((await search({ query: 'pin' }, 'src/b.md')).matches).toEqual([B]);
  expect(await search({ query: 'pin' }, '.env')).toMatchObject({ matches: [], withheld: 1 });
});

test('finds a match at the end of a large file, and cuts its long line', async () => {
  const workspace = nodeWorkspace(makeTree({ big: `${'x'.repeat(300_000)}pin` }));
  const { matches } = await searchFiles(workspace, '.', { query: 'pin', mask, mayRead });
  expect(matches).toEqual([{ path: 'big', line: 1, text: `…${'x'.repeat(397)}pin` }]);
});
