import * as fc from 'fast-check';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startProxy } from '../../../../scripts/postgres/proxy.js';
import { startPostgres } from '../../../../scripts/postgres/server.js';
import { canonicalJson } from '../../../core/canonical.js';
import { storeConformance } from '../../../testing/store-conformance.js';
import { entries, inAnotherProcess, row } from '../rows.fixture.js';
import { verifyAudit } from '../verify.js';
import { postgresStore } from './postgres.js';
import { topicOf } from './postgres-listener.js';

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server.remove());

async function open({ timeoutMs = 30_000, ...options } = {}) {
  const connectionString = options.connectionString ?? (await server.createDatabase());
  const pool = new pg.Pool({ connectionString, ...options });
  onTestFinished(() => pool.end());
  return { connectionString, pool, store: postgresStore(pool, { timeoutMs }) };
}

/** A store that has made its first commit, behind a proxy. */
async function openBehindProxy(options = {}) {
  const direct = await open();
  const proxy = await startProxy(direct.connectionString);
  const opened = await open({ ...options, connectionString: proxy.url });
  onTestFinished(() => proxy.close());
  await vi.waitFor(() => opened.store.commit({ scope: 'first', audit: entries(1) }), { timeout: 30_000 });
  proxy.roundTrips = 0;
  return { ...opened, proxy, other: direct.store };
}

/** A store whose role may use the tables, and may create nothing. */
async function openWithoutRights() {
  const { connectionString, pool, store } = await open();
  await store.get(row('a'));
  const role = new URL(connectionString).pathname.slice(1);
  await pool.query(`CREATE ROLE ${role}; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
    GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO ${role}`);
  return open({ connectionString, options: `-c role=${role}` });
}

const batch = { scope: '', put: [row('a')], audit: entries(1) };
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });

// This comes first, since recovery syncs every database that the server has.
test('fails while the server is down, and carries on after its crash with nothing lost', async () => {
  const { connectionString, store } = await open({ options: '-c synchronous_commit=off' });
  const unused = (await open({ connectionString })).store;
  const listener = vi.fn();
  onTestFinished(await store.watch('', listener));
  await store.commit({ scope: '', audit: entries(1) });
  await store.commit(batch);
  await server.crash();
  await expect(store.commit({ scope: '', put: [row('b')] })).rejects.toThrow();
  await expect(unused.get(row('a'))).rejects.toThrow();
  await server.start();
  listener.mockClear();
  expect(await unused.get(row('a'))).toEqual(row('a'));
  await unused.commit({ scope: '', audit: entries(1) });
  await eventually(() => expect(listener).toHaveBeenCalled());
});

for (const [setup, openStore] of Object.entries({
  'a default pool': open,
  'a pool of one': () => open({ max: 1 }),
  'serializable by default': () => open({ options: '-c default_transaction_isolation=serializable' }),
  'a role that cannot create the procedure': openWithoutRights,
})) {
  for (const { name, run } of storeConformance) test(`${setup}: ${name}`, async () => run((await openStore()).store));
}

test('servers that race to set up a database all succeed', async () => {
  const { connectionString, store } = await open();
  const others = await Promise.all(Array.from({ length: 8 }, () => open({ connectionString })));
  await Promise.all(others.map((other) => other.store.commit({ scope: '', audit: entries(1) })));
  expect(await verifyAudit(store)).toMatchObject({ ok: true, count: 8 });
});

test.each([
  ['store_too_new', 'UPDATE countersign_meta SET format = 2, oldest_format = 2'],
  ['store_damaged', 'DELETE FROM countersign_meta'],
  ['store_damaged', 'DROP TABLE countersign_audit'],
])('gives %s after %s, and writes nothing', async (code, sql) => {
  const { connectionString, pool, store } = await open();
  await store.commit({ scope: '', audit: entries(1) });
  await pool.query(sql);
  for (const either of [store, (await open({ connectionString })).store])
    await expect(either.commit(batch)).rejects.toMatchObject({ code });
  expect((await pool.query('SELECT * FROM countersign_rows')).rows).toEqual([]);
});

test('listens again after its connection is dropped, and is woken by a notification', async () => {
  // With the heartbeat stopped, only LISTEN can wake the watcher.
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const { connectionString, pool, store } = await open({ max: 1 });
  let wake = () => {};
  const woken = () => new Promise((resolve) => (wake = resolve));
  const stop = await store.watch('', () => wake());
  const drop =
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND datname = current_database()";
  expect((await pool.query(drop)).rowCount).toBe(1);
  await Promise.all([woken(), store.commit({ scope: '', audit: entries(1) })]);
  await Promise.all([woken(), (await open({ connectionString })).store.commit(batch)]);
  stop();
});

test.each(['stop();', ''])('a process ends once its pool has, with "%s" before', async (stop) => {
  const code = `import pg from 'pg'; import { postgresStore } from 'countersign/sql';
    const pool = new pg.Pool({ connectionString: '${await server.createDatabase()}' });
    const stop = await postgresStore(pool).watch('', () => {});
    ${stop} await pool.end(); console.log('done');`;
  expect(await inAnotherProcess(code)).toBe('done\n');
});

test('carries on where sessions lose their prepared statements, as behind a pooler', async () => {
  const { pool, store } = await open({ max: 1 });
  for (const id of ['a', 'b', 'c']) {
    expect(await store.commit({ ...batch, put: [row(id)] })).toHaveLength(1);
    await pool.query('DISCARD ALL');
  }
  expect(await verifyAudit(store)).toMatchObject({ ok: true, count: 3 });
});

test.each(['read\\ committed', 'serializable'])(
  'a commit is one round trip, whichever server wrote last, in %s',
  async (level) => {
    const { store, other, proxy } = await openBehindProxy({ options: `-c default_transaction_isolation=${level}` });
    for (const [at, writer] of [store, other, store, other, store].entries())
      await writer.commit({ ...batch, put: [row('a', { version: at + 1 })] });
    expect(proxy.roundTrips).toBe(3);
    expect(await verifyAudit(store)).toMatchObject({ ok: true, count: 5 });
  },
);

test("a scope's waiting commits share round trips, and fail one by one", async () => {
  const { store, pool, proxy } = await openBehindProxy();
  const commit = (id, audit = entries(1)) => store.commit({ scope: '', put: [row(id)], audit }).catch(() => 'threw');
  const ids = Array.from({ length: 12 }, (_, at) => `r${at}`);
  const results = await Promise.all([
    ...ids.map((id) => commit(id)),
    commit('r11'),
    commit('bad', [{ type: 'test', at: Number.NaN }]),
    commit('last'),
  ]);
  expect(results.map((result) => result?.[0].seq ?? result)).toEqual([
    ...ids.map((_, at) => at + 1),
    undefined,
    'threw',
    13,
  ]);
  expect([proxy.roundTrips, pool.totalCount]).toEqual([2, 1]);
});

test('a busy scope takes two connections and no more, and its chain stays whole', async () => {
  const { store, pool, proxy } = await openBehindProxy();
  const commit = (_, at) => store.commit({ scope: '', put: [row(`r${at % 100}`)], audit: entries(1) });
  const written = (await Promise.all(Array.from({ length: 200 }, commit))).filter(Boolean);
  expect([written.length, pool.totalCount]).toEqual([100, 2]);
  expect(proxy.roundTrips).toBeLessThan(20);
  expect(await verifyAudit(store)).toMatchObject({ ok: true, count: (await store.records('', { limit: 200 })).length });
});

test.each([
  ['constraint', "ALTER TABLE countersign_rows ADD CHECK (id <> 'bad')"],
  [
    'trigger',
    `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$;
    CREATE TRIGGER refuse BEFORE INSERT ON countersign_rows FOR EACH ROW WHEN (NEW.id = 'bad') EXECUTE FUNCTION refuse()`,
  ],
])('a batch that a %s refuses takes no other with it', async (_, sql) => {
  const { store, pool } = await open();
  await store.commit(batch);
  await pool.query(sql);
  const commits = ['b', 'c', 'bad', 'd'].map((id) => store.commit({ ...batch, put: [row(id)] }));
  expect((await Promise.allSettled(commits)).map(({ status }) => status[0])).toEqual(['f', 'f', 'r', 'f']);
  expect(await verifyAudit(store)).toMatchObject({ ok: true, count: 4 });
});

test('a long batch is not grouped with others', async () => {
  const { store, proxy } = await openBehindProxy();
  const rows = [row('a'), row('b'), row('long', { data: 'x'.repeat(2 ** 20) }), row('c'), row('d')];
  await Promise.all(rows.map((one) => store.commit({ scope: '', put: [one] })));
  expect(proxy.roundTrips).toBe(4);
});

test.each(['BEGIN', 'BEGIN; SELECT 1 / 0'])('a commit stands although the host left "%s" open', async (sql) => {
  const { store, pool } = await open({ max: 1 });
  await store.commit(batch);
  const leaked = await pool.connect();
  await leaked.query(sql).catch(() => {});
  leaked.release();
  expect(await store.commit({ ...batch, put: [row('claim')] })).toHaveLength(1);
  await pool.query('ROLLBACK');
  expect(await store.get(row('claim'))).toEqual(row('claim'));
});

test('a role that may not call the procedure does not keep trying to', async () => {
  const { store, pool, connectionString } = await openWithoutRights();
  const owner = await open({ connectionString });
  await owner.store.commit(batch);
  await owner.pool.query('REVOKE EXECUTE ON ALL PROCEDURES IN SCHEMA public FROM PUBLIC');
  const closed = vi.fn();
  pool.on('remove', closed);
  for (const id of ['b', 'c']) expect(await store.commit({ ...batch, put: [row(id)] })).toHaveLength(1);
  expect(closed).not.toHaveBeenCalled();
});

test('the database hashes any record as chainRecord does', async () => {
  const { store } = await open();
  const key = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('previous', 'seq', 'se', 'title', 'conversation'),
  );
  const fields = fc.dictionary(key, fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }));
  for (const more of fc.sample(fields, { seed: 1, numRuns: 200 })) {
    const [record] = await store.commit({ scope: 'é\0', audit: [{ ...more, type: 'test', at: 1 }] });
    expect(canonicalJson(await store.records('é\0', { newestFirst: true, limit: 1 }))).toBe(canonicalJson([record]));
  }
  expect(await verifyAudit(store, { scope: 'é\0' })).toMatchObject({ ok: true, count: 200 });
});

test.each(['not json', '[]'])('appends nothing after the damaged record %s', async (body) => {
  const { store, pool } = await open();
  await store.commit({ scope: '', audit: entries(1) });
  await pool.query('UPDATE countersign_audit SET body = $1', [body]);
  await expect(store.commit(batch)).rejects.toMatchObject({ code: 'store_damaged' });
});

test('makes its procedure again if that is dropped', async () => {
  const { store, pool } = await open();
  const procedures = async () =>
    (await pool.query("SELECT proname FROM pg_proc WHERE proname LIKE 'countersign%'")).rows;
  await store.commit(batch);
  await pool.query(`DROP PROCEDURE ${(await procedures())[0].proname}`);
  for (const id of ['b', 'c']) await store.commit({ ...batch, put: [row(id)] });
  expect(await procedures()).toHaveLength(1);
  expect(await verifyAudit(store)).toMatchObject({ ok: true, count: 3 });
});

test.each([
  ['changes a row that it writes', 'UPDATE countersign_rows SET version = 2', { put: [row('a', { version: 2 })] }],
  ['changes a row that it expects', 'UPDATE countersign_rows SET version = 2', { expect: [row('a')] }],
  [
    'takes a tag',
    "UPDATE countersign_rows SET tag = 't'",
    { unusedTags: [{ kind: 'thing', tag: 't', exceptDueAfter: 0 }] },
  ],
])("sees a commit that held the scope's lock first, and %s", async (_, theirs, ours) => {
  for (const isolation of ['read\\ committed', 'repeatable\\ read']) {
    const { pool, store } = await open({ options: `-c default_transaction_isolation=${isolation}` });
    await store.commit(batch);
    const holder = await pool.connect();
    await holder.query(`BEGIN; SELECT pg_advisory_xact_lock(${topicOf('')}); ${theirs}`);
    const committing = store.commit({ scope: '', audit: entries(1), ...ours });
    await eventually(async () => expect((await pool.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount).toBe(1));
    await holder.query('COMMIT');
    holder.release();
    expect(await committing).toBeUndefined();
  }
});

test.each(['requests', 'answers'])('every call ends while %s are lost, and none is sent twice', async (what) => {
  const { store, other, proxy } = await openBehindProxy({ timeoutMs: 1000, connectionTimeoutMillis: 2000 });
  proxy.loses = what;
  const committing = store.commit({ scope: '', audit: entries(1) });
  // The commit gets the one connection that is open, and the others must each make one.
  await new Promise(setImmediate);
  const calls = [
    committing,
    store.get(row('a')),
    store.list({ kind: 'thing', limit: 1 }),
    store.records('', { limit: 1 }),
    store.heads(),
  ];
  await Promise.all(calls.map((call) => expect(call).rejects.toThrow('no answer within 1000 ms')));
  proxy.loses = undefined;
  await eventually(async () => expect(await store.get(row('a'))).toBeUndefined());
  await eventually(async () => expect(await other.records('', { limit: 9 })).toHaveLength(what === 'answers' ? 1 : 0));
});

describe('with a thousand scopes watched', () => {
  async function watchMany(store, pool) {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => vi.useRealTimers());
    const woken = [];
    const watch = (scope) => store.watch(scope, () => woken.push(scope));
    const stops = await Promise.all(['first', ...Array.from({ length: 999 }, (_, at) => `t${at}`)].map(watch));
    onTestFinished(() => {
      for (const stop of stops) stop();
    });
    const quiet = () => eventually(() => expect(pool.idleCount).toBe(pool.totalCount));
    await eventually(() => expect(woken).toEqual(['first']));
    await quiet();
    woken.length = 0;
    const queries = vi.fn();
    pool.on('acquire', queries);
    async function beat() {
      await vi.advanceTimersByTimeAsync(3000);
      await quiet();
    }
    return { woken, queries, beat };
  }

  test('an idle store makes one query a heartbeat, and wakes nobody', async () => {
    const { store, other, pool } = await openBehindProxy();
    const { woken, queries, beat } = await watchMany(store, pool);
    for (let count = 1; count <= 3; count++) {
      await beat();
      expect([queries.mock.calls.length, woken.length]).toEqual([count, count - 1]);
      // Notifications arrive in order, so once this one has, so has the heartbeat's.
      await other.commit({ scope: 't7', audit: entries(1) });
      await eventually(() => expect(woken).toHaveLength(count));
    }
  });

  test('where notifications are lost, one more query finds the scopes that grew', async () => {
    const { store, other, pool } = await openBehindProxy();
    class DeafClient extends pg.Client {
      emit(event, ...rest) {
        return event !== 'notification' && super.emit(event, ...rest);
      }
    }
    pool.Client = DeafClient;
    const { woken, queries, beat } = await watchMany(store, pool);
    await other.commit({ scope: 't7', audit: entries(1) });
    for (let count = 0; count < 3; count++) await beat();
    expect([queries.mock.calls.length, woken]).toEqual([5, ['t7']]);
  });
});

test('refuses a single client', () => {
  expect(() => postgresStore(new pg.Client())).toThrow('is not a connection pool');
});
