import { createGate, definePolicy } from 'countersign';
import { expect, test } from 'vitest';

const tool = (name, input = {}) => ({ kind: 'tool', name, input });
const rules = [
  { verdict: 'allow', tool: 'count' },
  { verdict: 'deny', tool: 'wipe' },
];

test('peek tells what would ask, and leaves no proposal, record or used id', async () => {
  const gate = createGate({ policy: definePolicy({ rules }) });
  const chat = gate.conversation({ mode: 'work' });
  const peek = (name, ask) => chat.peek(tool(name), { callId: 'c1', ask });
  expect(await peek('pay')).toEqual({ ok: true, used: false, asks: true });
  expect(await peek('count')).toEqual({ ok: true, used: false, asks: false });
  expect(await peek('count', true)).toEqual({ ok: true, used: false, asks: true });
  expect(await peek('wipe', true)).toEqual({ ok: true, used: false, asks: false });
  expect((await gate.list()).proposals).toEqual([]);
  expect((await gate.audit()).events.map(({ type }) => type)).toEqual(['opened']);
});

test("peek gives a used id's proposal only for the same action", async () => {
  const chat = createGate({ policy: definePolicy({ rules }) }).conversation({ mode: 'work' });
  const { proposal } = await chat.propose(tool('pay', { amount: 1 }), { callId: 'c1' });
  const peek = (amount) => chat.peek(tool('pay', { amount }), { callId: 'c1' });
  expect(await peek(1)).toMatchObject({ used: true, proposal: { id: proposal.id, status: 'pending' } });
  expect(await peek(2)).toEqual({ ok: true, used: true, asks: false });
});
