import assert from 'node:assert/strict';
import { closeSync, fsyncSync, mkdirSync, mkdtempSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGate, definePolicy, digestOf, memoryStore, sha256 } from 'countersign';
import { nodeWorkspace } from 'countersign/node';
import { postgresStore, sqliteStore } from 'countersign/sql';
import Database from 'libsql';
import pg from 'pg';
import { tsImport } from 'tsx/esm/api';
import { race, report } from '../measure.js';

const MILLION = 1_000_000;
const folder = mkdtempSync(join(tmpdir(), 'countersign-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
const root = join(folder, 'project');
mkdirSync(root);
const rules = [
  { verdict: 'allow', tool: 'weather' },
  { verdict: 'ask', tool: 'pay' },
];
const policy = definePolicy({ root, rules });
let serial = 0;

function must(result) {
  assert(result.ok, result.message);
  return result;
}

/** What one pass of `flow` writes to a store, once the first has opened its conversation. */
async function writesOf(flowOn) {
  const store = memoryStore();
  const writes = [];
  const commit = async (batch) => {
    const records = await store.commit(batch);
    writes.push({ rows: batch.put ?? [], records });
    return records;
  };
  const flow = flowOn({ ...store, commit });
  await flow();
  writes.length = 0;
  await flow();
  return writes;
}

function allowedCall(store) {
  const chat = createGate({ policy, store }).conversation({ mode: 'work' });
  const handler = ({ input }) => ({ city: input.city, forecast: 'Rain in the morning, clearing later', high: 14 });
  return async () =>
    must(await chat.run({ kind: 'tool', name: 'weather', input: { city: `City ${serial++}` } }, handler));
}

/** Proposes, approves and applies an action. */
async function approved(gate, chat, action, handler) {
  const { id, digest } = must(await chat.propose(action)).proposal;
  must(await gate.approve(id, { digest, by: 'ada' }));
  must(await gate.apply(id, handler));
}

function approvedCall(store, gate = createGate({ policy, store })) {
  const chat = gate.conversation({ mode: 'work' });
  return () => approved(gate, chat, { kind: 'tool', name: 'pay', input: { invoice: serial++ } }, () => 'paid');
}

const source = (version) => `export const version = ${version};\n${'// A line that stays as it is.\n'.repeat(100)}`;

function approvedEdit(store) {
  const gate = createGate({ policy, store, workspace: nodeWorkspace(root) });
  const chat = gate.conversation({ mode: 'work' });
  const path = `file-${serial++}.ts`;
  let version = 0;
  writeFileSync(join(root, path), source(version));
  return () => {
    const base = sha256(source(version));
    const edits = [{ find: `= ${version};`, replace: `= ${++version};` }];
    return approved(gate, chat, { kind: 'edit', changes: [{ path, base, edits }] });
  };
}

/** Replaces a file so that a crash leaves it old or new, and does nothing else. */
function bareFileWrite() {
  writeFileSync(join(root, 'bare.tmp'), source(serial++), { flush: true });
  renameSync(join(root, 'bare.tmp'), join(root, 'bare.ts'));
  const directory = openSync(root, 'r');
  fsyncSync(directory);
  closeSync(directory);
}

/** The same commits with the same bytes, on tables with a primary key alone: no reads, locks, hashes or other indexes. */
async function bareCommits({ query }, writes) {
  await query('CREATE TABLE IF NOT EXISTS bare_rows (id text PRIMARY KEY, body text)');
  await query('CREATE TABLE IF NOT EXISTS bare_audit (seq bigint PRIMARY KEY, body text)');
  const upsert = 'INSERT INTO bare_rows VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET body = excluded.body';
  const texts = writes.map(({ rows, records }) => [rows, records].map((all) => all.map((one) => JSON.stringify(one))));
  return async () => {
    const id = crypto.randomUUID();
    for (const [rows, records] of texts) {
      await query('BEGIN');
      for (const [at, body] of rows.entries()) await query(upsert, [id + at, body]);
      for (const body of records) await query('INSERT INTO bare_audit VALUES ($1, $2)', [serial++, body]);
      await query('COMMIT');
    }
  };
}

function sqlite() {
  const db = new Database(join(folder, `${serial++}.db`));
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
  const prepared = {};
  const query = (sql, values) => {
    if (!values) return db.exec(sql);
    prepared[sql] ??= db.prepare(sql.replace(/\$\d/g, '?'));
    return prepared[sql].run(...values);
  };
  return {
    store: sqliteStore(db),
    query,
    settle: () => db.exec('PRAGMA wal_checkpoint(TRUNCATE)'),
    close: () => db.close(),
  };
}

async function postgres(server) {
  const pool = new pg.Pool({ connectionString: await server.createDatabase() });
  const client = await pool.connect();
  const query = (text, values) => client.query({ text, values, name: values && text.slice(0, 30) });
  // What the server would have done by itself while a store grew, and would otherwise do during the timing.
  const settle = () => client.query('VACUUM ANALYZE').then(() => client.query('CHECKPOINT'));
  const close = () => {
    client.release();
    return pool.end();
  };
  return { store: postgresStore(pool), query, settle, close };
}

async function durable(name, open) {
  for (const [what, flowOn, files] of [
    ['a tool call', approvedCall, () => {}],
    ['an edit', approvedEdit, bareFileWrite],
  ]) {
    const [ours, bare] = [await open(), await open()];
    const commits = await bareCommits(bare, await writesOf(flowOn));
    const times = await race({ ours: flowOn(ours.store), bare: () => commits().then(files) }, { roundMs: 50 });
    report(`${name}: propose, approve and apply ${what}`, times.ours, 'its bare commits and writes', times.bare, {
      within: 2,
    });
    await Promise.all([ours.close(), bare.close()]);
  }
}

/** A store with `count` finished proposals and as many audit records, copied in SQL from real ones, and 20 pending. */
async function filled(open, count) {
  const database = await open();
  const gate = createGate({ policy, store: database.store });
  const claim = approvedCall(database.store, gate);
  await claim();
  const { query } = database;
  const numbers = `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})`;
  await query(`${numbers} INSERT INTO countersign_rows
    SELECT kind, scope, n || id, version, status, owner, tag, created - n, due, replace(body, id, n || id)
    FROM numbers, (SELECT * FROM countersign_rows WHERE kind = 'proposal') AS real_row`);
  await query(`${numbers} INSERT INTO countersign_audit
    SELECT scope, n + 100, body FROM numbers, (SELECT * FROM countersign_audit WHERE seq = 2) AS real_record`);
  await database.settle();
  const chat = gate.conversation({ mode: 'work' });
  for (let at = 0; at < 20; at++) must(await chat.propose({ kind: 'tool', name: 'pay', input: { at } }));
  const list = async () => assert.equal(must(await gate.list({ status: 'pending' })).proposals.length, 20);
  return { list, claim, close: database.close };
}

async function scale(name, open) {
  const [few, many] = [await filled(open, 1000), await filled(open, MILLION)];
  for (const [step, what] of Object.entries({ list: 'list 20 pending', claim: 'propose, approve and claim' })) {
    const times = await race({ few: few[step], many: many[step] }, { roundMs: 50 });
    // "No slower", to within what two runs of the same thing differ by.
    report(`${name}: ${what}, beside a million finished`, times.many, 'beside a thousand', times.few, { within: 1.1 });
  }
  await Promise.all([few.close(), many.close()]);
}

async function inMemory() {
  const writes = await writesOf(allowedCall);
  const records = writes.flatMap((write) => write.records);
  const everything = [...records, ...writes.flatMap((write) => write.rows)];
  const call = allowedCall(memoryStore());
  const times = await race({ call, records: () => records.map(digestOf), everything: () => everything.map(digestOf) });
  report('Memory: an allowed call', times.call, 'serialising and hashing its audit records', times.records, {
    within: 4,
  });
  report('Memory: an allowed call', times.call, 'the same for its records and rows', times.everything, { within: 4 });

  const heapAfter = async (calls) => {
    for (let at = 0; at < calls; at++) await call();
    globalThis.gc();
    return process.memoryUsage().heapUsed / 2 ** 20;
  };
  const [early, late] = [await heapAfter(MILLION / 10), await heapAfter(0.9 * MILLION)];
  const cells = [
    `${late.toFixed(1)} MiB`,
    'after 100,000',
    `${early.toFixed(1)} MiB`,
    `${(late / early).toFixed(2)}x the size`,
  ];
  console.log(
    `| Memory: heap after a million calls | ${cells.join(' | ')} | ≤ 1.1x: ${late <= 1.1 * early ? 'met' : '**missed**'} |`,
  );
}

await inMemory();
await durable('SQLite', sqlite);
await scale('SQLite', sqlite);
const { findPostgres, startPostgres } = await tsImport('../../scripts/postgres/server.ts', import.meta.url);
if (findPostgres()) {
  const server = await startPostgres();
  await durable('PostgreSQL', () => postgres(server));
  await scale('PostgreSQL', () => postgres(server));
  server.remove();
} else {
  console.log('| PostgreSQL is not installed, so its cases were skipped | | | | | |');
}
