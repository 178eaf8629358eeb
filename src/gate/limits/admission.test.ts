import { setImmediate as settle } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createAdmission } from './admission.js';

const ticketOf = async (admitter, options) => (await admitter.admit(options)).ticket;

test('depth follows real lineage', async () => {
  const nest = async (ticket) => (await ticket.run(nest)).value ?? ticket.depth;
  expect(await createAdmission({ maxDepth: 4, maxConcurrent: 1 }).run(nest)).toEqual({ ok: true, value: 4 });
});

test('admits in order of arrival, passing over a key that is full', async () => {
  const admission = createAdmission({ maxConcurrent: 2, maxPerKey: { a: 1 } });
  const first = await ticketOf(admission, { key: 'a' });
  const order = [];
  const all = ['a', 'constructor', 'b'].map((key) => admission.run(() => order.push(key), { key }));
  await settle();
  expect(order).toEqual(['constructor', 'b']);
  await first.release();
  await Promise.all(all);
  expect(order).toEqual(['constructor', 'b', 'a']);
});

test('a full queue refuses newcomers, but not the child of a waiting parent', async () => {
  const admission = createAdmission({ maxConcurrent: 1, maxQueued: 1 });
  const parent = await ticketOf(admission);
  const queued = admission.admit();
  expect(await admission.admit()).toMatchObject({ code: 'over_budget' });
  expect(await parent.run(() => admission.usage())).toEqual({ ok: true, value: { working: 1, queued: 1 } });
  await parent.release();
  expect((await queued).ok).toBe(true);
});

test('says at once whether a request was admitted, queued or refused', async () => {
  const admission = createAdmission({ maxConcurrent: 1, maxQueued: 1 });
  const requests = [admission.admit(), admission.admit(), admission.admit()];
  expect(requests.map(({ initially }) => initially)).toEqual(['admitted', 'queued', 'refused']);
  expect(await requests[2]).toMatchObject({ code: 'over_budget' });
  await (await requests[0]).ticket.release();
  expect((await requests[1]).ok).toBe(true);
});

test('a wide fan-out does not starve a newcomer', async () => {
  const admission = createAdmission({ maxConcurrent: 2 });
  const parent = await ticketOf(admission);
  const [first] = Array.from({ length: 10 }, () => ticketOf(parent));
  const newcomer = admission.admit();
  await (await first).release();
  expect((await newcomer).ok).toBe(true);
});

test('an abort, or the end of its parent, takes a request out of the queue', async () => {
  const admission = createAdmission({ maxConcurrent: 1 });
  const parent = await ticketOf(admission);
  const child = await ticketOf(parent);
  const abort = new AbortController();
  const requests = [admission.admit({ signal: abort.signal }), parent.admit()];
  abort.abort();
  await Promise.all([parent.release(), parent.release()]);
  for (const request of [...requests, parent.admit()]) expect(await request).toMatchObject({ code: 'cancelled' });
  await child.release();
  expect(admission.usage()).toEqual({ working: 0, queued: 0 });
});

test('work that throws frees its place, and a limit of 0 refuses at once', async () => {
  const admission = createAdmission({ maxPerKey: { off: 0 } });
  await expect(admission.run(() => Promise.reject(new Error('boom')))).rejects.toThrow('boom');
  expect(admission.usage().working).toBe(0);
  expect(await admission.admit({ key: 'off' })).toMatchObject({ code: 'over_budget' });
});

test('any forest of agents finishes, and never passes a limit', async () => {
  const agent = (depth) =>
    fc.record({
      key: fc.constantFrom('a', 'b'),
      children: depth ? fc.array(agent(depth - 1), { maxLength: 3 }) : fc.constant([]),
    });
  const limit = fc.integer({ min: 1, max: 3 });
  await fc.assert(
    fc.asyncProperty(fc.array(agent(2), { maxLength: 5 }), limit, limit, async (roots, maxConcurrent, maxPerKey) => {
      const admission = createAdmission({ maxConcurrent, maxPerKey });
      const busy = { a: 0, b: 0 };
      async function think(key) {
        expect(++busy[key]).toBeLessThanOrEqual(maxPerKey);
        expect(busy.a + busy.b).toBeLessThanOrEqual(maxConcurrent);
        await settle();
        busy[key]--;
      }
      const start =
        (admitter) =>
        async ({ key, children }) => {
          const work = async (ticket) => {
            await think(key);
            await Promise.all(children.map(start(ticket)));
            await think(key);
          };
          expect((await admitter.run(work, { key })).ok).toBe(true);
        };
      await Promise.all(roots.map(start(admission)));
      expect(admission.usage()).toEqual({ working: 0, queued: 0 });
    }),
  );
});
