import { mkdirSync, mkdtempSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createGate, definePolicy, sha256 } from 'countersign';
import { nodeWorkspace, openSqlite, runCommand } from 'countersign/node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { approving, ok, refusal, rewrite, setup, shell, tamper } from './gate.fixture.js';

const edit = rewrite('a.txt', 'one\n', 'two\n');

/** A gate on a real folder, beside a folder named `outside`. */
function onDisk(files, { mode = 'work', rules, ...options } = {}) {
  const top = mkdtempSync(join(tmpdir(), 'countersign-'));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const root = join(top, 'app');
  const at = (path) => join(root, path);
  for (const [path, content] of Object.entries({ '../outside/a.txt': 'one\n', ...files })) {
    mkdirSync(dirname(at(path)), { recursive: true });
    if (content.to) symlinkSync(content.to, at(path));
    else writeFileSync(at(path), content);
  }
  const gate = createGate({ policy: definePolicy({ root, rules }), workspace: nodeWorkspace(root), ...options });
  const chat = gate.conversation({ mode });
  const approved = async (action) => {
    const { id, digest } = ok(await chat.propose(action)).proposal;
    return ok(await gate.approve(id, { digest, by: 'reviewer' })).proposal;
  };
  return { gate, chat, at, approved, text: (path) => readFileSync(at(path), 'latin1') };
}

describe('on a real folder', () => {
  test('an edit is read, proposed, approved, applied once and reverted', async () => {
    const { gate, chat, approved, text } = onDisk({ 'a.ts': Buffer.from('\xef\xbb\xbfold\r\ncaf\xe9\r\n', 'latin1') });
    const { sha256: base } = ok(await chat.read('a.ts'));
    const { id } = await approved({
      kind: 'edit',
      changes: [{ path: 'a.ts', base, edits: [{ find: 'old', replace: '$$\nnew' }] }],
    });
    ok(await gate.apply(id));
    expect(text('a.ts')).toBe('\xef\xbb\xbf$$\r\nnew\r\ncaf\xe9\r\n');
    expect(await gate.apply(id)).toMatchObject(refusal('already_applied'));
    ok(await gate.revert(id));
    expect(text('a.ts')).toBe('\xef\xbb\xbfold\r\ncaf\xe9\r\n');
    expect([await gate.revert(id), await gate.apply(id)]).toMatchObject([
      refusal('not_applied'),
      refusal('already_applied'),
    ]);
  });

  test("a person's work survives both a stale apply and a late revert", async () => {
    const { gate, approved, at, text } = onDisk({ 'a.txt': 'one\n' });
    const [stale, applied] = [await approved(edit), await approved(edit)];
    ok(await gate.apply(applied.id));
    writeFileSync(at('a.txt'), 'mine\n');
    expect([await gate.apply(stale.id), await gate.revert(applied.id)]).toMatchObject([
      refusal('stale'),
      refusal('stale'),
    ]);
    expect(text('a.txt')).toBe('mine\n');
  });

  test('a link is kept, and the policy judges where it leads', async () => {
    const files = {
      'b.md': 'one\n',
      'a.md': { to: 'b.md' },
      out: { to: '../outside' },
      gone: { to: '../outside/new' },
      '.env': 'x',
      env: { to: '.env' },
    };
    const { chat, at, text } = onDisk(files, { mode: 'accept-edits' });
    ok(await chat.run(rewrite('a.md', 'one\n', 'two\n')));
    expect([readlinkSync(at('a.md')), text('b.md')]).toEqual(['b.md', 'two\n']);
    const results = [await chat.read('out/a.txt'), await chat.read('env'), await chat.run(rewrite('gone', null, 'x'))];
    expect(results).toMatchObject(Array(3).fill(refusal('pending')));
  });

  test('a link that is turned while the approval waits changes nothing', async () => {
    const { gate, approved, at, text } = onDisk({ 'real/a.txt': 'one\n', dir: { to: 'real' } });
    const proposals = [
      await approved(rewrite('dir/a.txt', 'one\n', 'two\n')),
      await approved(shell('touch made', { cwd: 'real' })),
    ];
    rmSync(at('real'), { recursive: true });
    symlinkSync('../outside', at('real'));
    for (const { id } of proposals) expect(await gate.apply(id, runCommand)).toMatchObject(refusal('effects_changed'));
    expect(text('../outside/a.txt')).toBe('one\n');
  });

  test("a path that a host's own code opens is judged by where .. leads after a link", async () => {
    const { chat, at } = onDisk(
      { 'a.txt': 'one\n', '../outside/sub/b': '', l: { to: '../outside/sub' } },
      { mode: 'accept-edits' },
    );
    for (const kind of ['read', 'write'])
      expect(await chat.decide({ kind, path: `${at('l')}/../a.txt` })).toMatchObject({ verdict: 'ask' });
    expect(await chat.read('missing/../a.txt')).toMatchObject({ text: 'one\n' });
  });

  test('a listing or search that was approved is the one that runs', async () => {
    const { gate, chat } = onDisk({ 'a.txt': '' });
    const { proposal } = await chat.list('../outside', { callId: 'c' });
    expect(proposal.title).toBe('List ../outside');
    await gate.approve(proposal.id, { digest: proposal.digest, by: 'reviewer' });
    expect(await chat.search({ path: '../outside', query: 'one', callId: 'c' })).toMatchObject(
      refusal('call_id_reused'),
    );
    expect(await gate.apply(proposal.id)).toMatchObject({ value: { entries: [{ type: 'file' }] } });
    expect(await chat.search({})).toMatchObject(refusal('invalid'));
  });

  test('an approved command runs in bash, in the project', async () => {
    const { chat, text } = onDisk({ 'lib/a.txt': 'one\n' }, { approver: approving });
    expect(await chat.run(shell('cat a.txt &>b.txt; echo done', { cwd: 'lib' }), runCommand)).toMatchObject({
      value: { exitCode: 0, stdout: 'done\n' },
    });
    expect(text('lib/b.txt')).toBe('one\n');
  });

  test("the store's own file is out of an agent's reach in every mode", async () => {
    const { at } = onDisk({ 'data/a.txt': '' });
    const store = openSqlite(at('data/state[1].db'));
    onTestFinished(store.close);
    const root = at('.');
    const chat = createGate({ policy: definePolicy({ root }), workspace: nodeWorkspace(root), store }).conversation({
      mode: 'auto',
    });
    const commands = [
      "sqlite3 'data/state[1].db' .dump",
      "echo > 'data/state[1].db-wal'",
      'rm -r data',
      'cat data/a.txt',
    ];
    const verdicts = [];
    for (const command of commands) verdicts.push(ok(await chat.decide(shell(command))).verdict);
    expect(verdicts).toEqual(['ask', 'ask', 'ask', 'allow']);
  });

  test('listing and searching withhold what the policy does', async () => {
    const files = {
      'a.txt': 'needle\n',
      '.env': 'needle\n',
      'private/b.txt': 'needle\n',
      'c.txt': { to: '.env' },
      '../outside/.env': 'one\n',
    };
    const { chat } = onDisk(files, { rules: [{ verdict: 'deny', read: 'private' }] });
    expect(ok(await chat.search({ query: 'needle' })).matches).toEqual([{ path: 'a.txt', line: 1, text: 'needle' }]);
    expect(ok(await chat.list('.', { recursive: true })).entries.map(({ path }) => path)).toEqual([
      '.env',
      'a.txt',
      'c.txt',
    ]);
    expect([await chat.list('private'), await chat.list('../outside')]).toMatchObject([
      refusal('denied'),
      refusal('pending'),
    ]);
    expect(await chat.search({ query: 'one', path: '../outside', approver: approving })).toMatchObject({
      matches: [{ text: 'one' }],
      withheld: 1,
    });
  });
});

describe("the host's hooks", () => {
  test.each([
    ['gives a problem', () => 'line 1: bad', 'line 1: bad'],
    ['throws', () => JSON.parse('{'), 'the validator failed'],
    ['gives nothing', () => undefined, 'did not accept'],
    ['hangs', () => new Promise(() => {}), 'no answer'],
  ])('a validator that %s means no', async (_, validator, message) => {
    const { chat, clock } = setup({ validators: [validator] });
    const asking = chat.propose(edit);
    await clock.advance(0);
    await clock.advance(120_000);
    expect(await asking).toMatchObject({ code: 'validation_failed', message: expect.stringContaining(message) });
  });

  test('a validator runs before review and again before writing', async () => {
    const seen = [];
    const { gate, workspace, approved } = setup({
      validators: [(file, { phase }) => seen.push({ ...file, phase }) === 1 || 'no longer'],
    });
    expect(await gate.apply((await approved(edit)).id)).toMatchObject(refusal('validation_failed'));
    expect(seen).toEqual(
      ['review', 'write'].map((phase) => ({ path: 'a.txt', before: 'one\n', after: 'two\n', phase })),
    );
    expect(workspace.get('a.txt')).toBe('one\n');
  });

  test('a file that changes while a validator runs is not overwritten', async () => {
    const validators = [(_, { phase }) => (phase === 'write' && workspace.set('a.txt', 'mine\n')) || true];
    const { gate, workspace, approved } = setup({ validators });
    expect(await gate.apply((await approved(edit)).id)).toMatchObject(refusal('stale'));
    expect(workspace.get('a.txt')).toBe('mine\n');
  });

  test('an unsaved buffer blocks proposing, applying and reverting, until it is dealt with', async () => {
    let unsaved = false;
    const { gate, chat, approved } = setup({ isUnsaved: (path) => path === 'a.txt' && unsaved });
    const { id } = await approved(edit);
    for (const step of [
      () => chat.propose(rewrite('./x/../a.txt', 'one\n', '')),
      () => gate.apply(id),
      () => gate.revert(id),
    ]) {
      for (unsaved of [true, undefined]) expect(await step()).toMatchObject(refusal('unsaved'));
      unsaved = false;
      ok(await step());
    }
  });
});

test('replacing a whole file that was seen only in part asks, until the rest is read', async () => {
  const { chat } = setup({ mode: 'auto', files: { 'a.txt': '1\n2\n3\n' } });
  const replace = rewrite('a.txt', '1\n2\n3\n', '1\n');
  await chat.read('a.txt', { endLine: 1 });
  expect(await chat.run(replace)).toMatchObject({
    code: 'pending',
    proposal: { reasons: [{ message: expect.stringContaining('only cut') }, {}] },
  });
  await chat.read('a.txt', { startLine: 2 });
  await chat.read('a.txt', { startLine: 2, endLine: 2 });
  ok(await chat.run(replace));
});

test('a range of all lines replaces the whole, and what a conversation wrote whole it has seen', async () => {
  const { chat } = setup({ mode: 'auto', files: { 'a.txt': '1\n2\n' } });
  await chat.read('a.txt', { endLine: 1 });
  const all = {
    kind: 'edit',
    changes: [{ path: 'a.txt', base: sha256('1\n2\n'), edits: [{ startLine: 1, endLine: 2, replace: 'x\n' }] }],
  };
  expect(await chat.run(all)).toMatchObject(refusal('pending'));
  ok(await chat.run(all, { approver: approving }));
  ok(await chat.run(rewrite('a.txt', 'x\n', 'y\n')));
});

test('a review shows every change, with hidden characters spelled out', async () => {
  const { gate, propose } = setup({ files: { 'a.txt': 'one\n', 'b.txt': 'b\n', 'c.txt': 'c\n' } });
  const changes = [
    { path: 'a.txt', base: sha256('one\n'), content: 'on\u202ee\u001b[2K\n' },
    { path: 'b.txt', base: sha256('b\n'), moveTo: 'd\n.txt' },
    { path: 'c.txt', base: sha256('c\n'), delete: true },
  ];
  const { review } = ok(await gate.review((await propose({ kind: 'edit', changes })).id));
  expect(review.files).toMatchObject([
    { path: 'a.txt', change: 'edit', hunks: [{ lines: [{ text: 'one' }, { text: 'on⟨U+202E⟩e⟨U+001B⟩[2K' }] }] },
    { path: 'd⟨U+000A⟩.txt', change: 'move', movedFrom: 'b.txt', hunks: [] },
    { path: 'c.txt', change: 'delete', removed: 1 },
  ]);
  expect(JSON.stringify(review)).not.toMatch(/\u202e|\\u001b|\\n/);
});

test('a checkpoint that was swapped in the store writes nothing', async () => {
  const { gate, chat, store, workspace } = setup({ mode: 'auto', files: { 'a.txt': 'one\n', 'b.txt': 'one\n' } });
  const ids = [];
  for (const path of ['a.txt', 'b.txt']) ids.push(ok(await chat.run(rewrite(path, 'one\n', 'two\n'))).value.proposalId);
  const { checkpoint } = (await store.get({ kind: 'proposal', scope: '', id: ids[1] })).data.value;
  await tamper(store, 'proposal', ids[0], (data) => Object.assign(data, { checkpoint }));
  expect(await gate.revert(ids[0])).toMatchObject(refusal('digest_mismatch'));
  expect(workspace.snapshot()).toEqual({ 'a.txt': 'two\n', 'b.txt': 'two\n' });
});

test.each([
  ['before', 'failed', 'one\n'],
  ['after', 'applied', 'two\n'],
])('an edit whose process died %s writing is settled from the disk', async (when, settled, text) => {
  const { gate, open, clock, workspace, approved, status } = setup();
  const proposal = await approved(edit);
  const commit = async (...args) => {
    if (when === 'after') await workspace.commit(...args);
    return new Promise(() => {});
  };
  open({ workspace: { ...workspace, commit }, clock: { now: clock.now, after: () => () => {} } }).apply(proposal.id);
  await clock.advance(0);
  await clock.advance(60_000);
  expect([await status(proposal), workspace.get('a.txt')]).toEqual([settled, text]);
  expect((await gate.revert(proposal.id)).ok).toBe(when === 'after');
  expect(workspace.get('a.txt')).toBe('one\n');
});
