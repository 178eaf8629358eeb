// The calls and the databases that the suites about stores share.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGate, definePolicy, memoryStore } from 'countersign';
import { postgresStore, sqliteStore } from 'countersign/sql';
import Database from 'libsql';
import pg from 'pg';
import { postgresServer } from './postgres.js';

const folder = mkdtempSync(join(tmpdir(), 'countersign-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
export const root = join(folder, 'project');
mkdirSync(root);
const rules = [
  { verdict: 'allow', tool: 'weather' },
  { verdict: 'ask', tool: 'pay' },
];
export const policy = definePolicy({ root, rules });
let serial = 0;

export function must(result) {
  assert(result.ok, result.message);
  return result;
}

/** What one pass of `flow` writes to a store, once the first has opened its conversation. */
export async function writesOf(flowOn) {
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

export function allowedCall(store) {
  const chat = createGate({ policy, store }).conversation({ mode: 'work' });
  const handler = ({ input }) => ({ city: input.city, forecast: 'Rain in the morning, clearing later', high: 14 });
  return async () =>
    must(await chat.run({ kind: 'tool', name: 'weather', input: { city: `City ${serial++}` } }, handler));
}

/** Proposes, approves and applies an action. */
export async function approved(gate, chat, action, handler) {
  const { id, digest } = must(await chat.propose(action)).proposal;
  must(await gate.approve(id, { digest, by: 'ada' }));
  must(await gate.apply(id, handler));
}

export function approvedCall(store, gate = createGate({ policy, store })) {
  const chat = gate.conversation({ mode: 'work' });
  return () => approved(gate, chat, { kind: 'tool', name: 'pay', input: { invoice: serial++ } }, () => 'paid');
}

export function sqlite() {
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

/** Runs `cases` with a function that opens a new database on a throwaway PostgreSQL server. */
export async function onPostgres(cases) {
  const server = await postgresServer();
  if (server) await cases('PostgreSQL', () => postgres(server));
}
