import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { memoryStore, verifyAudit } from 'countersign';
import { openSqlite } from 'countersign/node';
import { fakeClock } from 'countersign/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { testErasing } from './erase.fixture.js';
import { dump, ok, setup, shell, tool } from './gate.fixture.js';
import { erasedForm } from './store/chain.js';

describe('in memory', () => {
  testErasing(() => {
    const store = memoryStore();
    return { store, contents: () => dump(store) };
  });
});

describe('in the bytes of a SQLite file and its log', () => {
  testErasing(() => {
    const folder = mkdtempSync(join(tmpdir(), 'countersign-erase-'));
    const store = openSqlite(join(folder, 'gate.db'));
    onTestFinished(() => {
      store.close();
      rmSync(folder, { recursive: true });
    });
    // Reading the files in this process would drop SQLite's locks on them.
    const contents = () =>
      execFileSync('cat', readdirSync(folder), { cwd: folder, encoding: 'latin1', maxBuffer: 1e8 });
    return { store, contents };
  });
});

const allowing = { rules: [{ verdict: 'allow', tool: 'lookup' }] };

test('a conversation that is not in the scope is an error, not a success', async () => {
  const { gate, chat, propose } = setup({ chat: { scope: 'acme' } });
  await propose(shell('./a'));
  expect(await gate.erase({ conversation: chat.id })).toMatchObject({ code: 'not_found' });
  expect(await gate.erase({ scope: 'acme' })).toMatchObject({ code: 'invalid' });
  ok(await gate.erase({ scope: 'acme', conversation: chat.id }));
});

test('it waits for an action that is running, and changes nothing meanwhile', async () => {
  const { gate, chat, propose, status } = setup({ config: allowing });
  const waiting = await propose(shell('./a'));
  const result = await chat.run(tool('lookup'), () => gate.erase({ conversation: chat.id }));
  expect(result.value).toMatchObject({ code: 'busy' });
  expect(await status(waiting)).toBe('pending');
});

test('an action whose outcome is unknown still asks, and can be resolved', async () => {
  const { gate, chat, store, handler } = setup({ config: allowing });
  const action = tool('lookup', { name: 'kimberley' });
  const abort = new AbortController();
  const hang = () => new Promise(() => abort.abort());
  expect(await chat.run(action, hang, { signal: abort.signal })).toMatchObject({ code: 'unknown' });
  ok(await gate.erase({ conversation: chat.id }));
  expect(await dump(store)).not.toContain('kimberley');
  const [{ id }] = ok(await gate.list({ status: 'unknown' })).proposals;
  expect(await chat.run(action, handler)).toMatchObject({ code: 'pending' });
  ok(await gate.resolve(id, { by: 'reviewer', outcome: 'failed' }));
  ok(await chat.run(action, handler));
});

test('it waits for an action that another server starts meanwhile', async () => {
  const { gate, chat, store, open, approved } = setup();
  const { id } = await approved(shell('./kimberley'));
  let resolve;
  const promise = new Promise((done) => (resolve = done));
  let applying;
  const commit = async (batch) => {
    applying ??= gate.apply(id, () => promise);
    await vi.waitUntil(async () => (await gate.get(id)).proposal.status !== 'approved', { interval: 1 });
    if (batch.audit?.[0].type === 'erased') await Promise.all([resolve('done'), applying]);
    return store.commit(batch);
  };
  expect(await open({ store: { ...store, commit } }).erase({ conversation: chat.id })).toMatchObject({ code: 'busy' });
  await Promise.all([resolve('done'), applying]);
  ok(await gate.erase({ conversation: chat.id }));
  expect(await dump(store)).not.toContain('kimberley');
});

test.each([
  ['applied', () => 'kimberley'],
  ['failed', () => Promise.reject(new Error('No kimberley'))],
])('a paused server that goes on after the erasure records only that its action %s', async (status, end) => {
  const { chat, store, open, clock } = setup({ config: allowing });
  const later = fakeClock();
  await later.advance(clock.now() - later.now() + 120_000);
  const other = open({ clock: later });
  const erase = async () => ok(await other.erase({ conversation: chat.id }));
  await chat.run(tool('lookup'), () => erase().then(end), { callId: 'first' });
  expect(ok(await other.list({ status })).proposals).toMatchObject([{ title: 'Erased' }]);
  expect(await dump(store)).not.toContain('kimberley');
});

test("erasing a subagent alone removes what its family's marks say of it", async () => {
  const { gate, chat, store, handler } = setup({ config: { rules: [{ verdict: 'allow', net: '*.example.com' }] } });
  const helper = chat.child({ mode: 'work' });
  ok(await helper.run({ kind: 'fetch', url: 'https://kimberley.example.com/' }, handler));
  ok(await gate.erase({ conversation: helper.id }));
  expect(await dump(store)).not.toContain('kimberley');
  expect(await dump(store)).toContain('"marks":{"untrusted"');
});

test('a consumer that is behind does not get the titles that were erased meanwhile', async () => {
  const { gate, chat, propose, clock } = setup();
  const titles = [];
  const start = () =>
    gate.consume('slow', ({ title }) => new Promise((done) => titles.push(title) && clock.after(5000, done)), {
      types: ['proposed'],
    });
  await (await start()).stop();
  for (const command of ['./a', './kimberley']) await propose(shell(command));
  const consumer = await start();
  await clock.advance(1000);
  ok(await gate.erase({ conversation: chat.id }));
  await clock.advance(10_000);
  await consumer.stop();
  expect(titles).toEqual([expect.stringContaining('./a'), 'Erased']);
});

test('it finds records that lie among many of other conversations', async () => {
  const { gate, chat, store, handler } = setup({ config: allowing });
  const other = gate.conversation({ mode: 'work' });
  for (let count = 0; count < 700; count++)
    await (count % 100 === 50
      ? chat.run(tool('lookup', { name: 'kimberley' }), handler)
      : other.run(tool('lookup'), handler));
  ok(await gate.erase({ conversation: chat.id }));
  const records = await store.records('', { limit: 10_000 });
  expect(records.filter(({ erased }) => erased)).toEqual(
    records.filter(({ conversation, type }) => conversation === chat.id && type !== 'erased'),
  );
});

test('it names a saved grant, and the records that a store cannot replace', async () => {
  const store = { ...memoryStore(), replaceRecords: undefined };
  const { gate, chat, propose } = setup({ store });
  const { id, digest } = await propose(shell('./a'));
  const [offer] = ok(await gate.review(id)).review.offers;
  ok(await gate.approve(id, { by: 'reviewer', digest, always: { offer: offer.id, lasts: 'saved' } }));
  const [grant] = ok(await gate.grants()).grants;
  expect(ok(await gate.erase({ conversation: chat.id })).kept).toMatchObject([
    { kind: 'audit', records: [1, 2, 3, 4, 5], message: expect.stringContaining('replaceRecords') },
    { kind: 'grant', grant: grant.id },
  ]);
});

test('it names the record of a saved grant that was revoked', async () => {
  const { gate, chat, propose } = setup();
  const { id, digest } = await propose(shell('./kimberley'));
  const [offer] = ok(await gate.review(id)).review.offers;
  ok(await gate.approve(id, { by: 'reviewer', digest, always: { offer: offer.id, lasts: 'saved' } }));
  const [{ grant }] = ok(await gate.erase({ conversation: chat.id })).kept;
  ok(await gate.revoke(grant));
  const { kept } = ok(await gate.erase({ conversation: chat.id }));
  const quoting = ok(await gate.audit()).events.filter(({ title }) => title.includes('kimberley'));
  expect(quoting).toMatchObject([{ type: 'revoked' }]);
  expect(kept).toMatchObject([{ kind: 'audit', records: [quoting[0].seq] }]);
});

describe('erasing gives no way to alter the trail', () => {
  async function trail(erase) {
    const { gate, chat, store, approved } = setup();
    await approved(shell('./a'));
    if (erase) ok(await gate.erase({ conversation: chat.id }));
    const [record] = await store.records('', { after: 2, limit: 1 });
    return { store, record };
  }

  test.each([
    ['another approver on an erased record', true, (record) => ({ ...record, by: 'someone' })],
    ['a new title on an erased record', true, (record) => ({ ...record, title: 'Run ./b' })],
    ['a new title and salt on an erased record', true, (record) => ({ ...record, title: 'Run ./b', salt: 'x' })],
    ['another title', false, (record) => ({ ...record, title: 'Run ./b' })],
    ['an added message', false, (record) => ({ ...record, message: null })],
    ['a title that is passed off as erased', false, (record) => ({ ...record, erased: 'x' })],
    ['an erasure that is not recorded', false, erasedForm],
  ])('%s is found', async (_, erase, change) => {
    const { store, record } = await trail(erase);
    await store.replaceRecords('', [change(record)]);
    expect(await verifyAudit(store)).toMatchObject({ code: 'altered', seq: 3 });
  });
});

test('a repeat of an erased call is not told that nothing ran', async () => {
  const { gate, chat, handler } = setup({ mode: 'auto' });
  const pay = () => chat.run(tool('pay', {}), handler, { callId: 'c1' });
  ok(await pay());
  ok(await gate.erase({ conversation: chat.id }));
  expect(await pay()).toMatchObject({ code: 'already_applied' });
});
