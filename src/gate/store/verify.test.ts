import Database from 'libsql';
import { expect, test } from 'vitest';
import { chainRecord } from './chain.js';
import { memoryStore } from './memory.js';
import { entries } from './rows.fixture.js';
import { sqliteStore } from './sql/sqlite.js';
import { verifyAudit } from './verify.js';

async function filled(count) {
  const db = new Database(':memory:');
  const store = sqliteStore(db);
  const records = await store.commit({ scope: '', audit: entries(count) });
  return { db, store, records, head: (await verifyAudit(store)).head };
}

const move = (from, to) => `UPDATE countersign_audit SET seq = ${to} WHERE seq = ${from};`;

test.each([
  ['altered', 7, `UPDATE countersign_audit SET body = replace(body, 'test', 'tost') WHERE seq = 7`],
  ['altered', 1003, `UPDATE countersign_audit SET body = 'garbage' WHERE seq = 1003`],
  ['altered', 1005, `UPDATE countersign_audit SET body = '{}' WHERE seq = 1005`],
  ['removed', 1, 'DELETE FROM countersign_audit WHERE seq <= 3'],
  ['removed', 1001, 'DELETE FROM countersign_audit WHERE seq = 1001'],
  ['reordered', 4, move(4, 0) + move(1002, 4) + move(0, 1002)],
  ['truncated', 1004, 'DELETE FROM countersign_audit WHERE seq > 1003'],
  ['truncated', 1, 'DELETE FROM countersign_audit'],
])('finds record %s %i', async (code, seq, sql) => {
  const { db, store, head } = await filled(1005);
  expect(await verifyAudit(store, { head })).toEqual({ ok: true, count: 1005, dropped: 0, head });
  db.exec(sql);
  expect(await verifyAudit(store, { head })).toMatchObject({ ok: false, code, seq });
});

test('finds a record that was altered and hashed again', async () => {
  const { db, store, records } = await filled(5);
  const forged = chainRecord('', records[1], { type: 'forged', at: 0 });
  db.prepare('UPDATE countersign_audit SET body = ? WHERE seq = 3').run(JSON.stringify(forged));
  expect(await verifyAudit(store)).toMatchObject({ code: 'altered', seq: 3 });
});

test('a saved head passes a chain that grew, and finds one that was cut and grew again', async () => {
  const { db, store, head } = await filled(5);
  await store.commit({ scope: '', audit: entries(2) });
  expect(await verifyAudit(store, { head })).toMatchObject({ ok: true, count: 7 });
  db.exec('DELETE FROM countersign_audit WHERE seq > 3');
  await store.commit({ scope: '', audit: entries(5) });
  expect(await verifyAudit(store, { head })).toMatchObject({ code: 'altered', seq: 5 });
});

test("finds another scope's chain put in this one's place", async () => {
  const { db, store } = await filled(2);
  db.exec("UPDATE countersign_audit SET scope = 'other'");
  expect(await verifyAudit(store, { scope: 'other' })).toMatchObject({ code: 'altered', seq: 1 });
});

test('accepts a memory store that dropped its oldest records, but not a hole in one', async () => {
  const store = memoryStore({ history: 5 });
  const records = await store.commit({ scope: '', audit: entries(12) });
  expect(await verifyAudit(store, { head: records[1] })).toMatchObject({ ok: true, count: 5, dropped: 7 });
  const holed = {
    ...store,
    records: async (...args) => (await store.records(...args)).filter(({ seq }) => seq !== 10),
  };
  expect(await verifyAudit(holed)).toMatchObject({ code: 'removed', seq: 10 });
});

test('refuses a head that would check nothing', async () => {
  await expect(verifyAudit(memoryStore(), { head: 'abc' })).rejects.toMatchObject({ code: 'invalid_option' });
});
