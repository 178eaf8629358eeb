import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sha256 } from '../../core/digest.js';
import { createPaths } from '../../policy/paths.js';
import { makeTree, readTree } from '../workspace/disk.fixture.js';
import { nodeWorkspace } from '../workspace/disk.node.js';
import { checkpointOf, planRevert } from './checkpoint.js';
import { planChanges, writesOf } from './plan.js';

const base = sha256('private\n');
const edits = [{ find: 'private', replace: 'new' }];

function project() {
  const root = makeTree({ 'b.md': 'private\n', 'src/c.md': 'private\n' });
  fs.symlinkSync('b.md', `${root}/a.md`);
  const workspace = nodeWorkspace(root);
  return { root, workspace, plan: (changes) => planChanges(changes, { workspace, paths: createPaths({ root }) }) };
}

test('an edit through a link goes to its target and keeps the link', async () => {
  const { root, workspace, plan } = project();
  const { files } = await plan([{ path: 'a.md', base, edits }]);
  expect(files).toMatchObject([{ path: 'b.md', base, result: sha256('new\n'), replacesWhole: false }]);
  await workspace.commit(writesOf(files));
  expect(readTree(root)).toMatchObject({ 'a.md': '-> b.md', 'b.md': 'new\n' });
});

test.each([
  ['stale', { path: 'b.md', base: sha256('older'), edits }],
  ['stale', { path: 'b.md', base: null, content: '' }],
  ['stale', { path: 'absent', base, edits }],
  ['stale', { path: 'b.md', base, moveTo: 'src/c.md' }],
  ['invalid', { path: 'b.md', base, moveTo: 'src' }],
  ['invalid', { path: 'a.md', base, delete: true }],
  ['invalid', { path: 'a.md', base, moveTo: 'x' }],
  ['invalid', { path: 'new/', base: null, content: '' }],
  ['no_match', { path: 'b.md', base, edits: [{ find: 'x', replace: '' }] }],
  ['overlapping_edits', { path: 'a.md', base, edits }, { path: './b.md', base, delete: true }],
])('refuses as %s, with neither content nor hash: %j', async (code, ...changes) => {
  const refusal = await project().plan(changes);
  expect(refusal.code).toBe(code);
  expect(refusal.message).not.toMatch(/private|[0-9a-f]{16}/);
});

test('a move and a delete are reverted with their modes, and the new folder goes', async () => {
  const { root, workspace, plan } = project();
  const modes = (...paths) => paths.map((path) => fs.statSync(`${root}/${path}`).mode & 0o777);
  fs.chmodSync(`${root}/b.md`, 0o750);
  fs.chmodSync(`${root}/src/c.md`, 0o604);
  const before = readTree(root);
  const { files } = await plan([
    { path: 'b.md', base, moveTo: 'new/b.md', edits },
    { path: 'src/c.md', base, delete: true },
  ]);
  const { createdFolders } = await workspace.commit(writesOf(files));
  expect(modes('new/b.md')).toEqual([0o750]);
  const revert = await planRevert(checkpointOf(files), workspace);
  await workspace.commit(writesOf(revert.files), { removeFolders: createdFolders });
  expect(readTree(root)).toEqual(before);
  expect(modes('b.md', 'src/c.md')).toEqual([0o750, 0o604]);
});
