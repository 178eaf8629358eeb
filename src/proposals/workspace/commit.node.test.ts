import fs from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { failure, intercept, MADE_FOLDERS, makeQuickTree, NEW, OLD, readTree, writesBetween } from './disk.fixture.js';
import { nodeWorkspace } from './disk.node.js';
import { LEASE_MS } from './locks.node.js';

const PATHS = Object.keys({ ...OLD, ...NEW });
const RECOVERED = { ok: true, busy: false };

/** Runs one commit for each of its file operations, with `fault` placed at that operation. */
async function atEveryCall(from, to, fault, check) {
  for (let at = 0; ; at++) {
    const root = makeQuickTree(from);
    const workspace = nodeWorkspace(root);
    const commit = () => workspace.commit(writesBetween(from, to), { removeFolders: to === OLD ? MADE_FOLDERS : [] });
    const { result, count } = await intercept((n, name) => fault({ n, at, name, root }), commit);
    if (at >= count) return expect(at).toBeGreaterThan(50);
    await check({ result, root, workspace });
  }
}

/** A folder in which a commit died just before its last swap. */
async function crashed() {
  const root = makeQuickTree(OLD);
  let dead = false;
  const die = (_, name, args) => {
    dead ||= name === 'linkSync' && args[1].endsWith('/c.txt');
    if (dead) throw failure('EIO');
  };
  const { result } = await intercept(die, () => nodeWorkspace(root).commit(writesBetween(OLD, NEW)));
  expect(result.code).toBe('unknown');
  expect(readTree(root)['a.txt']).toBe(NEW['a.txt']);
  return root;
}

describe.each([
  ['an apply', OLD, NEW],
  ['a revert', NEW, OLD],
])('%s', (_, from, to) => {
  test('with a full disk at any one operation rolls back and says so, or succeeds', () =>
    atEveryCall(
      from,
      to,
      ({ n, at }) => {
        if (n === at) throw failure('ENOSPC');
      },
      ({ result, root }) => {
        expect(readTree(root)).toEqual(result.ok ? to : from);
        if (!result.ok)
          expect(result).toMatchObject({ code: 'io_failed', message: expect.stringContaining('disk is full') });
      },
    ));

  test.each([true, false])('that stops dead at any operation is recovered (hard links: %s)', (links) =>
    atEveryCall(
      from,
      to,
      ({ n, at, name }) => {
        if (n >= at) throw failure('EIO');
        if (!links && name === 'linkSync') throw failure('EPERM');
      },
      async ({ result, root, workspace }) => {
        expect(await workspace.recover(PATHS)).toEqual(RECOVERED);
        const possible = result.ok ? [to] : result.code === 'unknown' ? [from, to] : [from];
        expect(possible).toContainEqual(readTree(root));
      },
    ),
  );

  test('never loses what someone writes to a file at any operation', () =>
    atEveryCall(
      from,
      to,
      ({ n, at, root }) => n === at && fs.writeFileSync(`${root}/src/b.txt`, 'by hand'),
      ({ result, root }) => {
        expect(readTree(root)).toEqual({ ...(result.ok ? to : from), 'src/b.txt': 'by hand' });
        if (!result.ok) expect(result.code).toBe('stale');
      },
    ));
});

test('a recovery that itself stops dead at any operation can be repeated', async () => {
  for (let at = 0, finished = false; !finished; at++) {
    const root = await crashed();
    const die = (n) => {
      if (n >= at) throw failure('EIO');
    };
    const workspace = nodeWorkspace(root);
    finished = (await intercept(die, () => workspace.recover(PATHS))).count <= at;
    expect(await nodeWorkspace(root).recover(PATHS)).toEqual(RECOVERED);
    expect(readTree(root)).toEqual(OLD);
  }
});

test('a commit heals the leftovers that it meets, also after the project has moved', async () => {
  const root = `${makeQuickTree()}/moved`;
  fs.renameSync(await crashed(), root);
  expect((await nodeWorkspace(root).commit(writesBetween({}, { 'src/d.txt': 'd' }))).ok).toBe(true);
  expect(readTree(root)).toEqual({ ...OLD, 'src/d.txt': 'd' });
});

test('a journal that was copied here makes nothing happen, and holds nothing up', async () => {
  const clone = makeQuickTree(readTree(await crashed()));
  const before = readTree(clone);
  expect(await nodeWorkspace(clone).recover(PATHS)).toEqual(RECOVERED);
  expect((await nodeWorkspace(clone).commit(writesBetween({}, { 'd.txt': 'd' }))).ok).toBe(true);
  expect(readTree(clone)).toEqual({ ...before, 'd.txt': 'd' });
});

test('helper files can be neither listed nor read', async () => {
  const root = await crashed();
  const kept = Object.keys(readTree(root)).find((path) => path.endsWith('.old'));
  expect((await nodeWorkspace(root).read(kept, 99)).code).toBe('denied');
  expect((await nodeWorkspace(root).entries('.')).entries.map(({ name }) => name).sort()).toEqual([
    'a.txt',
    'made',
    'src',
  ]);
});

test('a commit from another container counts as alive until its lease ends', async ({ onTestFinished }) => {
  const root = await crashed();
  for (const path of Object.keys(readTree(root))) {
    fs.renameSync(`${root}/${path}`, `${root}/${path.replace(/(?<=\.countersign-)\w+/, '0'.repeat(12))}`);
  }
  expect(await nodeWorkspace(root).recover(PATHS)).toEqual({ ok: true, busy: true });
  expect(await nodeWorkspace(root).recover(['unrelated.txt'])).toEqual(RECOVERED);
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + LEASE_MS + 1000);
  onTestFinished(() => clock.mockRestore());
  expect(await nodeWorkspace(root).recover(PATHS)).toEqual(RECOVERED);
  expect(readTree(root)).toEqual(OLD);
});

test('recovery leaves a live commit alone', async () => {
  const root = makeQuickTree(OLD);
  const running = nodeWorkspace(root).commit(writesBetween(OLD, NEW));
  expect(await nodeWorkspace(root).recover(PATHS)).toEqual({ ok: true, busy: true });
  expect((await running).ok).toBe(true);
  expect(readTree(root)).toEqual(NEW);
});

test('names the file whose folder may not be written', async () => {
  const root = makeQuickTree(OLD);
  const forbid = (_, name, [path]) => {
    if (name === 'openSync' && path.startsWith(`${root}/src/.`)) throw Object.assign(failure('EACCES'), { path });
  };
  const { result } = await intercept(forbid, () => nodeWorkspace(root).commit(writesBetween(OLD, NEW)));
  expect(result.message).toContain('src/b.txt: permission was denied');
  expect(readTree(root)).toEqual(OLD);
});
