import { memoryStore } from 'countersign';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ok, setup, tool } from '../gate.fixture.js';

const capped = (max) => ({
  rules: [
    { verdict: 'allow', tool: 'refund' },
    { verdict: 'ask', tool: 'refund', over: { sum: 'amount', max } },
  ],
});

/** A durable store whose commits go through `send`. */
function remote(send) {
  const store = memoryStore();
  const addsToTotal = ({ put }) => put?.some(({ kind }) => kind === 'total');
  const commit = (batch) => (addsToTotal(batch) ? send(() => store.commit(batch)) : store.commit(batch));
  return { ...store, durable: true, commit };
}

test('claims on one total are sent without waiting for each other', async () => {
  const held = [];
  const store = remote((commit) => new Promise((resolve) => held.push(() => resolve(commit()))));
  const { chat, clock, handler } = setup({ store, config: capped(5) });
  ok(await chat.mode());
  const calls = Array.from({ length: 7 }, (_, n) => chat.run(tool('refund', { amount: 1, n }), handler));
  await clock.advance(0);
  expect(held).toHaveLength(5);
  for (const send of held) send();
  expect((await Promise.all(calls)).map(({ code }) => code ?? 'ran').sort()).toEqual([
    ...Array(2).fill('pending'),
    ...Array(5).fill('ran'),
  ]);
});

test('of two calls that bring one reservation at once, only one has been counted', async () => {
  const { chat, handler, ran } = setup({ store: remote((commit) => commit()), config: capped(5) });
  const refund = tool('refund', { amount: 5 });
  const { reservation } = ok(await chat.peek(refund, { callId: 'a', reserve: true }));
  await Promise.all(['a', 'b'].map((callId) => chat.run(refund, handler, { callId, reservation })));
  expect(ran).toHaveLength(1);
});

test('a total is never passed or miscounted, in whatever order the claims of two servers arrive or are lost', async () => {
  const call = fc.record({ server: fc.nat(1), amount: fc.integer({ min: 1, max: 6 }) });
  const property = fc.asyncProperty(
    fc.scheduler(),
    fc.array(call, { maxLength: 10 }),
    fc.nat(12),
    async (order, calls, lost) => {
      let count = 0;
      const store = remote((commit) => {
        const isLost = count++ === lost;
        return order.schedule(Promise.resolve()).then(() => (isLost ? Promise.reject(new Error('lost')) : commit()));
      });
      const { open, handler, ran } = setup({ store, config: capped(15) });
      const chats = [open(), open()].map((gate) => gate.conversation({ mode: 'work' }));
      const refund = ({ server, amount }, n) => chats[server].run(tool('refund', { amount, n }), handler);
      const results = await order.waitFor(Promise.all(calls.map(refund)));
      const room = 15 - ran.reduce((sum, { input }) => sum + input.amount, 0);
      expect(room).toBeGreaterThanOrEqual(0);
      for (const [at, { code }] of results.entries())
        if (code === 'pending') expect(calls[at].amount).toBeGreaterThan(room);
      const verdictOn = async (amount) => ok(await chats[0].decide(tool('refund', { amount }))).verdict;
      expect([await verdictOn(room), await verdictOn(room + 1)]).toEqual(['allow', 'ask']);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 150 });
});
