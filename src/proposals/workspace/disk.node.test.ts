import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { relative } from 'node:path';
import { createGate, definePolicy } from 'countersign';
import { expect, test } from 'vitest';
import { makeTree, readTree, writesBetween } from './disk.fixture.js';
import { nodeWorkspace } from './disk.node.js';

function linked() {
  const top = makeTree({ 'app/a.md': 'a', 'app/src/deep/b.md': 'b', 'app/vendor/v.md': 'v', 'out/deep/b.md': 'b' });
  const links = { 'to-a': 'a.md', deep: 'src/deep', out: '../out', dangling: '../out/no/x', loop: 'loop', v: 'vendor' };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, `${top}/app/${name}`);
  fs.symlinkSync('app', `${top}/alias`);
  return top;
}
const edit = (workspace) => workspace.commit(writesBetween({ f: 'old' }, { f: 'new' }));

test.each([
  ['to-a', 'a.md', 'file'],
  ['deep/../x', 'src/x', null],
  ['absent/../to-a', 'a.md', 'file'],
  ['out/deep', '/out/deep', 'folder'],
  ['dangling', '/out/no/x', null],
  ['../alias/a.md', 'a.md', 'file'],
])('%s leads to %s, from a relative root behind a link', async (spelled, path, type) => {
  const top = linked();
  const workspace = nodeWorkspace(relative('.', `${top}/alias`));
  expect(workspace.root).toBe(`${top}/alias`);
  expect(await workspace.locate(spelled)).toEqual({ ok: true, path: path.replace(/^\//, `${top}/`), type });
});

test.each([
  ['loop', {}, 'invalid'],
  ['n'.repeat(300), {}, 'invalid'],
  ['to-a', { links: 'refuse' }, 'denied'],
  ['deep/b.md', { links: 'refuse' }, 'denied'],
  ['vendor/v.md', { exclude: ['vendor/'] }, 'denied'],
  ['v/new.md', { exclude: ['./vendor'] }, 'denied'],
  ['vendor-old', { exclude: ['vendor'] }, undefined],
])('locating %s with %j gives %s', async (path, options, code) => {
  expect((await nodeWorkspace(`${linked()}/app`, options).locate(path)).code).toBe(code);
});

test('the link in the spelling of the root is not refused', async () => {
  const root = `${linked()}/alias`;
  expect((await nodeWorkspace(root, { links: 'refuse' }).locate(`${root}/a.md`)).path).toBe('a.md');
});

test('an excluded folder cannot be listed, read or changed', async () => {
  const workspace = nodeWorkspace(makeTree({ 'vendor/v': 'v', a: 'a' }), { exclude: ['vendor'] });
  expect((await workspace.entries('.')).entries).toEqual([{ name: 'a', type: 'file' }]);
  expect((await workspace.read('vendor/v', 9)).code).toBe('denied');
  expect((await workspace.commit(writesBetween({}, { 'vendor/w': '' }))).code).toBe('denied');
});

test('a folder or file that has become a link is stale', async () => {
  const top = linked();
  const before = readTree(top);
  const workspace = nodeWorkspace(`${top}/app`);
  expect((await workspace.read('out/deep/b.md', 9)).code).toBe('stale');
  expect((await workspace.read('to-a', 9)).code).toBe('stale');
  expect((await workspace.entries('out/deep')).code).toBe('stale');
  for (const from of [{ 'out/deep/b.md': 'b' }, { 'to-a': 'a' }]) {
    expect((await workspace.commit(writesBetween(from, {}))).code).toBe('stale');
  }
  for (const path of ['out/new/x', 'dangling', 'dangling/x']) {
    expect((await workspace.commit(writesBetween({}, { [path]: 'x' }))).code).toBe('stale');
  }
  expect(readTree(top)).toEqual(before);
});

test('mode and owner survive, and another hard link keeps the old bytes', async () => {
  const root = makeTree({ f: 'old' });
  if (process.geteuid() === 0) fs.chownSync(`${root}/f`, 1234, 5678);
  fs.chmodSync(`${root}/f`, 0o4751);
  fs.linkSync(`${root}/f`, `${root}/g`);
  const { mode, uid, gid } = fs.statSync(`${root}/f`);
  await edit(nodeWorkspace(root));
  expect(fs.statSync(`${root}/f`)).toMatchObject({ mode, uid, gid });
  expect(readTree(root)).toEqual({ f: 'new', g: 'old' });
});

test('a read-only file is not replaced', async () => {
  const root = makeTree({ f: 'old' });
  fs.chmodSync(`${root}/f`, 0o444);
  expect((await edit(nodeWorkspace(root))).message).toContain('read-only');
  expect(readTree(root)).toEqual({ f: 'old' });
});

test('a FIFO is refused without waiting for a writer', async () => {
  const root = makeTree();
  execFileSync('mkfifo', [`${root}/f`]);
  expect((await nodeWorkspace(root).read('f', 9)).code).toBe('invalid');
  expect((await edit(nodeWorkspace(root))).code).toBe('stale');
});

test('the longest name can be written', async () => {
  const root = makeTree();
  await nodeWorkspace(root).commit(writesBetween({}, { ['n'.repeat(255)]: 'x' }));
  expect(readTree(root)).toEqual({ ['n'.repeat(255)]: 'x' });
});

test.each([
  ['absent', {}],
  ['.', { link: 'refuse' }],
  ['.', { links: 'never' }],
  ['.', { exclude: ['**/x'] }],
])('throws for the root %s with %j', (root, options) => {
  expect(() => nodeWorkspace(`${makeTree()}/${root}`, options)).toThrow(
    expect.objectContaining({ code: 'invalid_option' }),
  );
});

test.runIf(process.platform === 'linux')('a name that is not UTF-8 hides no secret file from the policy', async () => {
  const root = makeTree({ '.env': 'KEY=1', 'plain/a': '', 'links/a': '', 'folders/a': '', 'real/\uFFFD/a': '' });
  const odd = (before, after = '') => Buffer.concat([Buffer.from(before), Buffer.of(0xff), Buffer.from(after)]);
  fs.symlinkSync('../.env', odd(`${root}/links/`));
  fs.symlinkSync(odd('links/'), `${root}/notes`);
  fs.mkdirSync(odd(`${root}/folders/`));
  fs.writeFileSync(odd(`${root}/folders/`, '/.env'), 'KEY=1');
  fs.writeFileSync(odd(`${root}/plain/`), '');
  const gate = createGate({ policy: definePolicy({ root }), workspace: nodeWorkspace(root) });
  const chat = gate.conversation({ mode: 'work' });
  for (const command of ['cat notes', 'cat links/*', 'grep -r KEY folders'])
    expect(await chat.decide({ kind: 'shell', command }), command).toMatchObject({ ok: false, code: 'denied' });
  for (const command of ['grep -r KEY plain', 'grep -r KEY real'])
    expect((await chat.decide({ kind: 'shell', command })).verdict, command).toBe('allow');
  expect((await chat.search({ query: 'KEY' })).matches).toEqual([]);
});
