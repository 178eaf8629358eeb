import { memoryStore } from 'countersign';
import { scriptedApprover } from 'countersign/testing';
import { expect, test } from 'vitest';
import { ok, refusal, rewrite, setup, shell, tamper, tool } from './gate.fixture.js';

const permissions = { writes: ['src'], durationMs: 1000 };
const create = (path) => rewrite(path, null, 'new\n');

function start(options = {}) {
  const made = setup({ mode: 'auto', ...options });
  return { ...made, stage: made.chat.startStage({ name: 'fix', mode: 'auto', permissions }) };
}

test('what lies beyond the permissions asks, and they loosen no mode', async () => {
  const { stage, chat, handler } = start();
  ok(await stage.run(create('src/a')));
  expect([
    await stage.run(create('b')),
    await stage.run({ kind: 'read', path: 'a.txt' }),
    await stage.run({ kind: 'fetch', url: 'https://example.com/' }, handler),
  ]).toMatchObject(Array(3).fill(refusal('pending')));
  await chat.setMode('plan');
  expect(await stage.run(create('src/b'))).toMatchObject(refusal('denied'));
});

test('calls wait behind a widening, and are what they were when they were made', async () => {
  const approver = scriptedApprover(['approve']);
  const { stage, workspace } = start({ approver });
  const [wanted, action] = [{ ...permissions, writes: ['docs'] }, create('docs/a')];
  const calls = [stage.request(wanted, 'For the docs.'), stage.run(action), stage.run(create('src/a'))];
  wanted.writes.push('src');
  action.changes[0].content = 'changed\n';
  expect(await Promise.all(calls)).toMatchObject([{ ok: true }, { ok: true }, refusal('rejected')]);
  expect([approver.requests[0].proposal.action.subject.more, workspace.get('docs/a')]).toEqual([
    ['writes: docs'],
    'new\n',
  ]);
});

test('narrowing asks nobody, and holds from the first call', async () => {
  const { stage } = start();
  ok(await stage.request({ durationMs: 1000 }, ''));
  expect(await stage.run(create('src/a'))).toMatchObject(refusal('pending'));
  for (const malformed of [{ network: ['not a host'] }, { reads: ['{**/a, b}'] }])
    expect(await stage.request({ ...malformed, durationMs: 1 }, '')).toMatchObject(refusal('invalid'));
});

test('once the time is up, what was left waiting cannot be approved, and no request revives it', async () => {
  const { stage, clock, approve } = start();
  const { proposal } = await stage.run(create('b'));
  await clock.advance(1000);
  expect([stage.signal.aborted, (await stage.request(permissions, '')).ok]).toEqual([true, false]);
  ok(await stage.end());
  expect(await approve(proposal)).toMatchObject(refusal('cancelled'));
});

test('malformed permissions throw', () => {
  expect(() => setup().chat.startStage({ name: 'fix', mode: 'work', permissions: {} })).toThrow('durationMs');
});

test('what is not understood asks in any mode, unless a rule vouches for it', async () => {
  const { stage, chat, gate, handler, ran } = start({ config: { rules: [{ verdict: 'allow', run: 'make check' }] } });
  const results = [await stage.run(shell('python3 x.py'), handler), await stage.run(tool('x'), handler)];
  expect([results, ran]).toMatchObject([Array(2).fill(refusal('pending')), []]);
  expect(results[0].proposal.reasons[0].message).toContain('a stage in auto mode asks');
  const below = gate.conversation({ id: results[0].proposal.conversation, mode: 'auto' }).child({ mode: 'auto' });
  expect(await below.run(tool('x'), handler)).toMatchObject(refusal('pending'));
  ok(await stage.run(shell('make check'), handler));
  ok(await stage.run(shell('echo x > src/a'), handler));
  ok(await chat.run(tool('x'), handler));
});

test.each(['**', '**/*.txt', '{docs,**/*.txt}', '{./**,docs}'])('leave to read %s ends at the root', async (reads) => {
  const { stage, handler } = start({ approver: scriptedApprover(['approve']) });
  ok(await stage.request({ reads: [reads], durationMs: 1000 }, ''));
  ok(await stage.run(shell('cat a.txt'), handler));
  expect(await stage.run(shell('cat /elsewhere/b.txt'), handler)).toMatchObject(refusal('rejected'));
});

test('a widening that was pending holds once it is approved and repeated, and only that once', async () => {
  const { stage, approve } = start();
  const widen = () => stage.request({ ...permissions, writes: ['docs'] }, 'For the docs.');
  const { proposal } = await widen();
  expect((await widen()).proposal.id).toBe(proposal.id);
  ok(await approve(proposal));
  ok(await widen());
  ok(await stage.run(create('docs/a')));
  ok(await stage.request({ durationMs: 1000 }, ''));
  expect(await widen()).toMatchObject(refusal('pending'));
});

test('a request renews no budget', async () => {
  const { stage } = start();
  const codes = [];
  for (let call = 0; call < 6; call++) {
    ok(await stage.request({ durationMs: 1000 - call }, ''));
    codes.push((await stage.run(shell('echo x'), () => 'x')).code);
  }
  expect(codes).toEqual([...Array(5), 'over_budget']);
});

test('ending does not wait for a slow validator', async () => {
  let ending;
  const validator = () =>
    new Promise(() => {
      ending = stage.end();
    });
  const { stage } = start({ validators: [validator] });
  expect(await stage.run(create('src/a'))).toMatchObject(refusal('cancelled'));
  ok(await ending);
});

test('what was given up takes consent to get back', async () => {
  const { stage } = start();
  ok(await stage.request({ durationMs: 1000 }, ''));
  expect(await stage.request(permissions, 'After all.')).toMatchObject(refusal('pending'));
});

test.each([1, 2])("a request does not sign a stage's row that was forged before its read number %i", async (nth) => {
  const inner = memoryStore();
  let beforeRead;
  const store = { ...inner, get: (key) => Promise.resolve(beforeRead?.(key)).then(() => inner.get(key)) };
  const { stage } = start({ store, key: 'a made-up key of some forty characters...' });
  const { conversation: id } = (await stage.run(create('b'))).proposal;
  let reads = 0;
  beforeRead = (key) => key.id === id && ++reads === nth && tamper(inner, 'conversation', id, () => {});
  expect((await stage.request({ ...permissions }, '')).ok).toBe(false);
  expect((await stage.run(create('src/a'))).ok).toBe(false);
});
