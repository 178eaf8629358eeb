import { scriptedApprover } from 'countersign/testing';
import { expect, test } from 'vitest';
import { ok, refusal, rewrite, setup } from './gate.fixture.js';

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
  expect(await stage.request({ network: ['not a host'], durationMs: 1 }, '')).toMatchObject(refusal('invalid'));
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
