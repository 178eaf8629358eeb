// Consumers: how soon an event reaches a handler, how fast a backlog drains, and what an idle one asks of PostgreSQL.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGate, definePolicy, memoryStore } from 'countersign';
import { postgresStore, sqliteStore } from 'countersign/sql';
import Database from 'libsql';
import pg from 'pg';
import { report } from '../measure.js';
import { postgresServer } from '../postgres.js';

const ROUNDS = 200;
const TENANTS = 1000;
const BACKLOG = { scopes: 20, events: 1000 };
const IDLE_SECONDS = 30;

const policy = definePolicy({});
const median = (samples) => samples.sort((a, b) => a - b)[samples.length >> 1];
const scopesOf = (count) => Array.from({ length: count }, (_, at) => `tenant-${at}`);
const append = (store, scope, length = 1) =>
  store.commit({ scope, audit: Array.from({ length }, () => ({ type: 'denied', at: Date.now(), title: 'Refund' })) });

/** Resolves with the time at which `listener` has been called `count` times. */
function arrivals() {
  let arrived = () => {};
  const wait = (count) =>
    new Promise((resolve) => {
      let left = count;
      arrived = () => --left === 0 && resolve(performance.now());
    });
  return { wait, listener: () => void arrived() };
}

/** From the start of a commit on one connection to a handler on another, beside a subscriber that stores nothing. */
async function latency(label, open) {
  const [writer, gate] = [open(), createGate({ policy, store: open() })];
  const { wait, listener } = arrivals();
  async function measure(scope) {
    const samples = [];
    for (let round = 0; round < ROUNDS; round++) {
      // Uneven pauses keep the commits from falling in step with a store that polls.
      await sleep(10 + (round % 25));
      const [arrival, start] = [wait(1), performance.now()];
      await append(writer, scope);
      samples.push((await arrival) - start);
    }
    return median(samples) * 1e6;
  }
  const consumer = await gate.consume('latency', listener);
  const ours = await measure('consumed');
  await consumer.stop();
  const unsubscribe = gate.subscribe(listener, { scope: 'subscribed' });
  await gate.audit({ scope: 'subscribed' });
  report(`From a commit to a consumer's handler, ${label}`, ours, 'to a subscriber', await measure('subscribed'), {
    cost: true,
  });
  unsubscribe();
}

/** A consumer that was stopped catches up, beside reading the same records once. */
async function backlog(label, open) {
  const store = open();
  const gate = createGate({ policy, store });
  const { wait, listener } = arrivals();
  const scopes = scopesOf(BACKLOG.scopes);
  const total = BACKLOG.scopes * BACKLOG.events;
  await (await gate.consume('backlog', listener)).stop();
  for (const scope of scopes) await append(store, scope, BACKLOG.events);
  let start = performance.now();
  for (const scope of scopes) await store.records(scope, { limit: BACKLOG.events });
  const floor = performance.now() - start;
  const done = wait(total);
  start = performance.now();
  const consumer = await gate.consume('backlog', listener);
  const ours = (await done) - start;
  await consumer.stop();
  const each = (ms) => (ms * 1e6) / total;
  report(`Each event of a backlog of ${total}, ${label}`, each(ours), 'only reading it', each(floor), { cost: true });
}

/** The queries that PostgreSQL gets while nothing happens, after each of `tenants` has had an event. */
async function idleQueries(server, tenants) {
  let queries = 0;
  class Client extends pg.Client {
    query(...given) {
      queries++;
      return super.query(...given);
    }
  }
  const pool = new pg.Pool({ connectionString: await server.createDatabase(), Client });
  const store = postgresStore(pool);
  const { wait, listener } = arrivals();
  const consumer = await createGate({ policy, store }).consume('idle', listener);
  const done = wait(tenants);
  for (const scope of scopesOf(tenants)) await append(store, scope);
  await done;
  await sleep(2000);
  queries = 0;
  await sleep(IDLE_SECONDS * 1000);
  const rate = queries / IDLE_SECONDS;
  await consumer.stop();
  await pool.end();
  return rate;
}

const folder = mkdtempSync(join(tmpdir(), 'countersign-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
const memory = memoryStore({ history: 100_000 });
const stores = { 'in memory': () => memory, 'on SQLite': () => sqliteStore(new Database(join(folder, 'gate.db'))) };
const server = await postgresServer();
const pools = [];
if (server) {
  const connectionString = await server.createDatabase();
  stores['on PostgreSQL'] = () => postgresStore(pools[pools.push(new pg.Pool({ connectionString })) - 1]);
}
for (const [label, open] of Object.entries(stores)) {
  await latency(label, open);
  await backlog(label, open);
}
await Promise.all(pools.map((pool) => pool.end()));
if (server) {
  const [many, one] = [await idleQueries(server, TENANTS), await idleQueries(server, 1)];
  const target = `no growth: ${many <= one * 1.25 ? 'met' : '**missed**'}`;
  console.log(
    `| Queries a second of an idle consumer, ${TENANTS} tenants | ${many.toFixed(2)} | one tenant | ${one.toFixed(2)} | | ${target} |`,
  );
}
