import { join } from 'node:path';
import { createGate, definePolicy } from 'countersign';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openSqlite } from '../../gate/store/index.node.js';
import { cli, project } from '../cli.fixture.js';

const ALLOW = { verdict: 'allow', tool: '*' };
const LIMIT = { id: 'daily limit', verdict: 'ask', tool: 'refund', over: { sum: 'amount', max: 200 } };

async function recorded(options = {}) {
  const root = project({
    'countersign.json': { rules: [ALLOW] },
    'new.json': { rules: [ALLOW, LIMIT] },
    key: 'k'.repeat(32),
  });
  const store = openSqlite(join(root, 'gate.db'));
  const shadow = definePolicy({
    rules: [ALLOW, { id: 'large', verdict: 'deny', tool: '*', when: { amount: { gt: 100 } } }],
  });
  const open = (more) => createGate({ policy: definePolicy({ root, rules: [ALLOW] }), store, ...options, ...more });
  const chat = open({ shadow }).conversation({ mode: 'work' });
  for (const amount of [150, 60, 1, 2, 3]) await chat.run({ kind: 'tool', name: 'refund', input: { amount } }, () => 0);
  await open({ replayWindowMs: 0 }).conversation({ mode: 'work' }).decide({ kind: 'tool', name: 'other' });
  store.close();
  return (...args) => cli(root, ['replay', 'gate.db', ...args]);
}

test('prints what would change by rule, what could not be replayed, and what the shadow recorded', async () => {
  const replay = await recorded();
  const { code, stdout, stderr } = await replay('--policy', 'new.json', '--since', '1h');
  expect([code, stderr]).toEqual([1, '']);
  expect(stdout).toMatch(
    /^allow -> ask {2}4 calls, by daily limit .*\n.*Call refund \(amount: 60\)\n.*to 210; the limit is 200/,
  );
  expect(stdout).toContain(
    'and 1 more\n\n4 of 5 replayed calls would change.\n1 call could not be replayed:\n  1  not kept',
  );
  expect(stdout).toMatch(/allow -> deny {2}1 call, by large[\s\S]*The shadow differed on 1 of 5 calls/);
  const same = await replay('--json');
  expect([same.code, same.json()]).toMatchObject([0, { ok: true, calls: 6, changes: [], shadow: { changed: 1 } }]);
  expect((await replay('--json', '--since', '2999-01-01')).json().calls).toBe(0);
});

test('shows progress once the work takes a while', async () => {
  const replay = await recorded();
  let now = Date.now();
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => (now += 1000));
  onTestFinished(() => clock.mockRestore());
  expect((await replay('--json')).stderr).toMatch(/^Read (\d+) of \1 records \(100%\)/);
});

test('names what is wrong with a key, a scope or a time', async () => {
  const replay = await recorded({ key: 'k'.repeat(32) });
  const failing = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
  expect(await replay()).toMatchObject(failing('--key-file'));
  expect(await replay('--scope', 'acme')).toMatchObject(failing('No calls are recorded'));
  for (const since of ['yesterday', '2027-02-31'])
    expect(await replay('--since', since)).toMatchObject(failing('is not a time'));
  expect((await replay('--key-file', 'key', '--policy', 'new.json', '--json')).json().changed).toBe(4);
});
