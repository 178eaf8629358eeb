import { expect, test } from 'vitest';
import { memoryWorkspace } from '../workspace/memory.js';
import { listFiles } from './list.js';

const workspace = memoryWorkspace({ 'a.ts': '', 'src/b.ts': '', 'src/c.md': '', '.git/HEAD': '', 'private/d.ts': '' });
const list = (options) => listFiles(workspace, '.', { mayRead: (path) => path !== 'private', ...options });

test.each([
  [{}, ['a.ts', 'src']],
  [{ recursive: true }, ['a.ts', 'src', 'src/b.ts', 'src/c.md']],
  [{ glob: '**/*.ts' }, ['a.ts', 'src/b.ts']],
  [{ glob: '*.{md,txt}', recursive: true }, ['src/c.md']],
])('lists with %j', async (options, paths) => {
  const listing = await list(options);
  expect(listing.entries.map(({ path }) => path)).toEqual(paths);
  expect(listing).toMatchObject({ cut: false, withheld: 1 });
});

test('a glob with many stars is matched, also where it nearly fits a long name', async () => {
  const names = memoryWorkspace({ ['a'.repeat(255)]: '', [`${'a'.repeat(20)}b`]: '' });
  const { entries } = await listFiles(names, '.', { mayRead: () => true, glob: `${'*a'.repeat(20)}*[b]*` });
  expect(entries).toHaveLength(1);
});

test('says that it cut only when there is more', async () => {
  expect([(await list({ limit: 1 })).cut, (await list({ limit: 2 })).cut]).toEqual([true, false]);
});

test.each([{ glob: 'a'.repeat(1025) }, { glob: '{a,b}'.repeat(20) }, { limit: 0 }])('refuses %j', async (options) => {
  expect((await list(options)).code).toBe('invalid');
});
