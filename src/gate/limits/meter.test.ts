import { expect, test } from 'vitest';
import { ok, refusal, setup, tool } from '../gate.fixture.js';

const OVER = refusal('over_budget');

test("a descendant's calls count against the turn, whatever turn it starts and whenever it was opened", async () => {
  const { chat, handler, ran } = setup({ mode: 'auto' });
  const child = chat.child({ mode: 'auto' });
  const turn = chat.startTurn({ limits: { calls: 2 } });
  const grandchild = child.child({ mode: 'auto' });
  child.startTurn({ manual: true });
  const own = grandchild.startTurn();
  ok(await child.read('a.txt'));
  ok(await grandchild.run(tool('a'), handler));
  for (const each of [chat, child, grandchild]) {
    expect(await each.run(tool('b'), handler)).toMatchObject(OVER);
    expect(await each.propose(tool('b'))).toMatchObject(OVER);
  }
  expect([turn.usage().calls, own.usage().calls, ran.length]).toEqual([2, 1, 1]);
});

test("children that do the same are no loop, and no part of the parent's response", async () => {
  const { chat } = setup();
  chat.startTurn({ limits: { repeats: 2, callsPerRound: 1 } });
  for (const _ of [1, 2, 3]) ok(await chat.child({ mode: 'work' }).read('a.txt'));
  ok(await chat.read('a.txt'));
});

test("a child's call that is proposed and then run counts once, and pays for no other child's", async () => {
  const { chat, handler } = setup({ mode: 'auto' });
  chat.startTurn({ limits: { calls: 1 } });
  const [first, second] = [chat.child({ mode: 'auto' }), chat.child({ mode: 'auto' })];
  ok(await first.propose(tool('x'), { callId: 'c' }));
  expect(await second.run(tool('x'), handler, { callId: 'c' })).toMatchObject(OVER);
  ok(await first.run(tool('x'), handler, { callId: 'c' }));
});

test("the parent's deadline stops a child's call", async () => {
  const { chat, clock } = setup({ mode: 'auto' });
  chat.startTurn({ limits: { wallMs: 100 } });
  const hanging = () => new Promise(() => void clock.advance(100));
  expect(await chat.child({ mode: 'auto' }).run(tool('x'), hanging)).toMatchObject(refusal('unknown'));
});

test('a manual turn renews the request for a mode, and counts only what the host admits', async () => {
  const { chat } = setup({ mode: 'plan', approver: async () => ({ decision: 'reject', by: 'reviewer' }) });
  const ask = async () => (await chat.requestMode('work', { reason: 'Please.' })).code;
  for (const _ of [1, 2]) {
    const turn = chat.startTurn({ manual: true, limits: { calls: 1 } });
    expect([await ask(), await ask()]).toEqual(['rejected', 'denied']);
    expect([turn.admit('a').ok, turn.admit('b').ok]).toEqual([true, false]);
    turn.end();
    ok(await chat.read('a.txt'));
  }
});

test('a descendant that is reopened by id counts against the turn while it lasts, in its own scope', async () => {
  const { gate, chat, handler } = setup({ mode: 'auto', chat: { id: 'top' } });
  ok(await chat.child({ mode: 'auto' }).child({ id: 'low', mode: 'auto' }).mode());
  const turn = chat.startTurn({ limits: { calls: 1 } });
  const reopen = (id, scope) => gate.conversation({ id, scope, mode: 'auto' });
  ok(await reopen('low').run(tool('a'), handler));
  for (const each of [reopen('low'), reopen('low').child({ mode: 'auto' }), reopen('top').child({ mode: 'auto' })])
    expect([await each.propose(tool('b')), await each.run(tool('b'), handler)]).toMatchObject([OVER, OVER]);
  ok(await reopen('top', 'other').child({ mode: 'auto' }).run(tool('b'), handler));
  turn.end();
  ok(await reopen('low').run(tool('b'), handler));
});

test.each([
  ['allowed', 'auto'],
  ['denied', 'plan'],
])('%s proposals that are made together do not share a place', async (_, mode) => {
  const { chat } = setup({ mode });
  chat.startTurn({ limits: { calls: 2 } });
  const results = await Promise.all(['a', 'b', 'c', 'd'].map((name) => chat.propose(tool(name), { callId: name })));
  expect(results.filter(({ code }) => code === 'over_budget')).toHaveLength(2);
});
