import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { expect, test } from 'vitest';
import { outcome, tree } from '../support.fixture.js';
import { Registry } from './registry.js';

function setup(entries = {}) {
  const at = tree({ 'one/private.txt': 'private words', 'two/': '', 'data/': '', ...entries });
  return { at, registry: new Registry(at('data')) };
}
const entry = (n, path = `/p${n}`) => ({ id: `p${n}`, path, identity: '1:1', registered_at_ms: 0 });
const file = (next_id, projects, more = {}) => JSON.stringify({ version: 1, data: { next_id, projects, ...more } });

test('projects are added, listed and removed, and an id is never given twice', async () => {
  const { at, registry } = setup();
  symlinkSync(at('one'), at('link'));
  expect((await registry.add(at('one'))).value).toMatchObject({ outcome: 'added', project: { id: 'p1' } });
  expect((await registry.add(at('link'))).value).toMatchObject({
    outcome: 'already_registered',
    project: { id: 'p1' },
  });
  expect((await registry.remove('p1')).value.outcome).toBe('removed');
  expect((await registry.remove('p1')).value.outcome).toBe('not_found');
  await registry.add(at('two'));
  expect((await new Registry(at('data')).list()).value.projects).toMatchObject([{ id: 'p2', name: 'two' }]);
  expect(statSync(at('data/projects.json')).mode & 0o777).toBe(0o600);
});

test('registering is a bookmark: nothing in the folder is read, shown or changed', async () => {
  const { at, registry } = setup();
  // Nobody but root could now list or enter it.
  chmodSync(at('one'), 0);
  const said = [await registry.add(at('one')), await registry.list()];
  const stored = readFileSync(at('data/projects.json'), 'utf8');
  await registry.remove('p1');
  chmodSync(at('one'), 0o700);
  expect(said[1].value.projects).toMatchObject([{ status: 'available' }]);
  expect(JSON.stringify(said) + stored).not.toMatch(/private(\.txt| words)/);
  expect(readdirSync(at('one'))).toEqual(['private.txt']);
});

test('the status is read from the disk on each listing', async () => {
  const { at, registry } = setup();
  const status = async () => (await registry.list()).value.projects[0].status;
  await registry.add(at('one'));
  renameSync(at('one'), at('moved'));
  expect(await status()).toBe('missing');
  mkdirSync(at('one'));
  expect(await status()).toBe('changed');
});

test('a file, a whole disk and an odd name are refused, and nothing is written', async () => {
  const { at, registry } = setup({ 'line\nbreak/': '' });
  expect(outcome(await registry.add(at('one/private.txt')))).toBe('not_a_directory');
  expect(outcome(await registry.add('/'))).toBe('folder_refused');
  expect(outcome(await registry.add(at('line\nbreak')))).toBe('path_unsupported');
  await registry.list();
  expect(readdirSync(at('data'))).toEqual([]);
});

test.each([
  ['text that is not JSON', '{"version":'],
  ['null', 'null'],
  ['an unknown field', file(1, [], { trusted: true })],
  ['a repeated id', file(3, [entry(1), entry(1, '/other')])],
  ['a repeated path', file(3, [entry(1), entry(2, '/p1')])],
  ['an id that was not given yet', file(1, [entry(1)])],
])('a damaged list is kept byte for byte until a reset clears it: %s', async (_, text) => {
  const { at, registry } = setup({ 'data/projects.json': text });
  for (const result of [await registry.list(), await registry.add(at('one')), await registry.remove('p1')])
    expect(outcome(result)).toBe('registry_corrupt');
  expect(readFileSync(at('data/projects.json'), 'utf8')).toBe(text);
  expect((await registry.reset()).value.outcome).toBe('reset');
  expect((await registry.list()).value.projects).toEqual([]);
  const kept = readdirSync(at('data')).find((name) => name.includes('.damaged-'));
  expect(readFileSync(at(`data/${kept}`), 'utf8')).toBe(text);
});

test('a reset leaves a healthy list, and a newer one, alone', async () => {
  const { at, registry } = setup({ 'data/projects.json': `\uFEFF${file(2, [entry(1)])}\r\n` });
  expect((await registry.reset()).value.outcome).toBe('not_needed');
  expect((await registry.list()).value.projects).toHaveLength(1);
  writeFileSync(at('data/projects.json'), '{"version":2}');
  expect(outcome(await registry.reset())).toBe('registry_newer_version');
});

test('a full list, and a folder that others can write to, are refused', async () => {
  const full = Array.from({ length: 256 }, (_, n) => entry(n + 1));
  const { at, registry } = setup({ 'data/projects.json': file(257, full) });
  expect(outcome(await registry.add(at('one')))).toBe('registry_full');
  chmodSync(at('data'), 0o777);
  expect(outcome(await registry.list())).toBe('registry_unavailable');
});

test('writers that overlap lose no project', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const { at, registry } = setup(Object.fromEntries(names.map((name) => [`${name}/`, ''])));
  await Promise.all(names.map((name) => new Registry(at('data')).add(at(name))));
  expect((await registry.list()).value.projects.map(({ name }) => name).sort()).toEqual(names);
});
