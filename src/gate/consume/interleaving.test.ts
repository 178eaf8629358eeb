import { definePolicy, memoryStore } from 'countersign';
import { fakeClock } from 'countersign/testing';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createContext } from '../context.js';
import { consume } from './consume.js';

const SCOPES = ['a', 'b'];
const never = new Promise(() => {});
const server = fc.nat(2);
const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({ append: fc.constantFrom(...SCOPES), type: fc.constantFrom('denied', 'denied', 'opened') }),
  },
  { weight: 3, arbitrary: fc.record({ wait: fc.constantFrom(1, 2, 3, 5, 8, 13, 1000) }) },
  fc.record({ restart: server }),
  fc.record({ kill: server, afterCalls: fc.nat(6) }),
  fc.record({ lose: server, afterCalls: fc.nat(6) }),
);
const delays = fc.array(fc.nat(4), { minLength: 7, maxLength: 30 });

/** Three servers on one store, whose calls and handlers take the given delays in turn. */
function cluster(pauses, throwsEvery) {
  const [clock, store] = [fakeClock(), memoryStore()];
  const handled = [];
  let turn = 0;
  const pause = async () => {
    const ms = pauses[turn++ % pauses.length];
    if (ms > 0) await new Promise((resolve) => clock.after(ms, resolve));
  };
  function start() {
    const self = { callsLeft: Number.POSITIVE_INFINITY, answersUntilLoss: Number.POSITIVE_INFINITY };
    // A killed server hears no more from the store, but a write that it has sent may still arrive.
    const slow =
      (name) =>
      async (...given) => {
        if (self.callsLeft-- <= 0) return never;
        await pause();
        const result = await store[name](...given);
        await pause();
        if (self.answersUntilLoss-- === 0) throw new Error('the answer was lost');
        return self.callsLeft < 0 ? never : result;
      };
    const methods = Object.fromEntries(['get', 'list', 'commit', 'records', 'heads'].map((name) => [name, slow(name)]));
    const ownClock = {
      now: clock.now,
      after: (ms, callback) => clock.after(ms, () => self.callsLeft < 0 || callback()),
    };
    const gate = createContext({ policy: definePolicy({}), clock: ownClock, store: { ...store, ...methods } });
    async function handler({ scope, seq }, { attempt }) {
      if (seq % 4 === 0) await pause();
      if (self.callsLeft < 0) return never;
      if (attempt === 1 && seq % throwsEvery === 0) throw new Error('try again');
      handled.push({ scope, seq, server: self });
    }
    return Object.assign(self, { started: consume(gate, 'notify', handler, { types: ['denied'] }) });
  }
  return { clock, store, handled, start };
}

/** Takes the steps, and expects every event to arrive in order, and twice only after a crash. */
async function scenario(steps, pauses, throwsEvery) {
  const { clock, store, handled, start } = cluster(pauses, throwsEvery);
  const servers = [start(), start(), start()];
  await clock.advance(200);
  const wanted = { a: [], b: [] };
  for (const { append, type, wait, restart, kill, lose, afterCalls } of steps) {
    if (wait) await clock.advance(wait);
    else if (append) {
      const [{ seq }] = await store.commit({ scope: append, audit: [{ type, at: 0 }] });
      if (type === 'denied') wanted[append].push(seq);
    } else if (lose !== undefined) {
      const unlucky = servers[lose];
      void unlucky.started.then(() => Object.assign(unlucky, { answersUntilLoss: afterCalls }));
    } else {
      const [old] = servers.splice(restart ?? kill, 1, start());
      if (kill === undefined) void old.started.then((consumer) => consumer.stop());
      else old.callsLeft = afterCalls;
    }
  }
  await clock.advance(120_000);
  for (const scope of SCOPES) {
    const own = handled.filter((it) => it.scope === scope);
    expect([...new Set(own.map(({ seq }) => seq))]).toEqual(wanted[scope]);
    const repeated = own.filter(({ seq }, at) => own.slice(at + 1).some((later) => later.seq === seq));
    expect(repeated.filter(({ server }) => server.callsLeft >= 0)).toEqual([]);
    // No cursor may be ahead of its scope, or it would pass over the next event.
    const [{ seq }] = await store.commit({ scope, audit: [{ type: 'denied', at: 0 }] });
    await clock.advance(60_000);
    expect(handled.at(-1)).toMatchObject({ scope, seq });
  }
}

test('a server can die at any call to the store', async () => {
  const appends = Array(3).fill({ append: 'a', type: 'denied' });
  for (let afterCalls = 0; afterCalls < 12; afterCalls++)
    await scenario([...appends, { kill: 0, afterCalls }], [2], 1000);
});

test('the answer to any call to the store can be lost', async () => {
  const append = { append: 'a', type: 'denied' };
  for (let afterCalls = 0; afterCalls < 12; afterCalls++)
    for (const wait of [990, 1020]) {
      const steps = [{ lose: 0, afterCalls }, { wait: 1 }, append, { wait }, append, { wait: 8 }, append];
      await scenario(steps, [2], 1000);
    }
});

test('writes, errors, stops and crashes can come in any order', async () => {
  const steps = fc.array(step, { minLength: 5, maxLength: 30 });
  await fc.assert(fc.asyncProperty(steps, delays, fc.constantFrom(3, 1000), scenario), {
    seed: 1,
    numRuns: 20,
  });
});
