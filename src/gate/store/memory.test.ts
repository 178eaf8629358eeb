import { expect, test } from 'vitest';
import { storeConformance } from '../../testing/store-conformance.js';
import { memoryStore } from './memory.js';
import { entries, row } from './rows.fixture.js';

for (const { name, run } of storeConformance) test(name, () => run(memoryStore()));

test('drops the oldest history, and never another row', async () => {
  const store = memoryStore({ history: 4 });
  await store.commit({ scope: '', put: [row('live'), row('revived', { spare: true })] });
  await store.commit({ scope: '', put: [row('revived', { version: 2 })] });
  for (let at = 0; at < 100; at++)
    await store.commit({ scope: '', put: [row(`s${at}`, { spare: true })], audit: entries(1) });
  const rows = await store.list({ kind: 'thing', status: ['open'], limit: 10 });
  expect(rows.map(({ id }) => id)).toEqual(['live', 'revived', 's98', 's99']);
  expect((await store.records('', { limit: 10 })).map(({ seq }) => seq)).toEqual([99, 100]);
});

test('a chain goes on from its head when every record has been dropped', async () => {
  const store = memoryStore({ history: 0 });
  const [first] = await store.commit({ scope: '', audit: entries(1) });
  expect(await store.commit({ scope: '', audit: entries(1) })).toMatchObject([{ seq: 2, previous: first.hash }]);
});

test('refuses a batch that crosses scopes or writes a row twice', async () => {
  await expect(memoryStore().commit({ scope: 'a', put: [row('x')] })).rejects.toThrow('another scope');
  await expect(memoryStore().commit({ scope: '', put: [row('x'), row('x')] })).rejects.toThrow('twice');
});

test.each([
  ['ignores `expect`', (store) => ({ commit: (batch) => store.commit({ ...batch, expect: [] }) })],
  ['ignores the scope', (store) => ({ list: (query) => store.list({ ...query, scope: undefined }) })],
  ['hides a lost race', (store) => ({ commit: async (batch) => (await store.commit(batch)) ?? [] })],
])('the conformance suite fails a store that %s', async (_, fault) => {
  const runs = storeConformance.map(({ run }) => {
    const store = memoryStore();
    return run({ ...store, ...fault(store) });
  });
  await expect(Promise.all(runs)).rejects.toThrow('expected');
});
