// Tenants on PostgreSQL, through a proxy that adds 5 ms to each round trip.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { tsImport } from 'tsx/esm/api';
import { report } from '../measure.js';
import { postgresServer } from '../postgres.js';

const DELAY_MS = 5;
const CONVERSATIONS = 50;
const PHASE_MS = 1500;
const DAY = 86_400_000;

// The proxy has a thread of its own, so that a busy host does not slow the network too.
if (!isMainThread) {
  const { startProxy } = await tsImport('../../scripts/postgres/proxy.ts', import.meta.url);
  const proxy = await startProxy(workerData, DELAY_MS);
  parentPort.on('message', () => parentPort.postMessage(proxy.roundTrips));
  parentPort.postMessage(proxy.url);
  await new Promise(() => {});
}

const { createGate, definePolicy } = await import('countersign');
const { postgresStore } = await import('countersign/sql');
const { default: pg } = await import('pg');
const server = await postgresServer();
if (!server) process.exit();
const network = new Worker(new URL(import.meta.url), { workerData: await server.createDatabase() });
const [connectionString] = await once(network, 'message');

const policy = definePolicy({
  rules: [
    { verdict: 'allow', tool: ['lookup', 'refund', 'credit'] },
    { verdict: 'ask', tool: 'refund', over: { sum: 'amount', max: 1e9, per: 'customer', withinMs: DAY } },
    { verdict: 'ask', tool: 'credit', over: { sum: 'amount', max: 1e9, withinMs: DAY } },
  ],
});
const pools = [];
let daysAhead = 0;
const clock = {
  now: () => Date.now() + daysAhead * DAY,
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

function startServer() {
  pools.push(new pg.Pool({ connectionString, idleTimeoutMillis: 0 }));
  const store = postgresStore(pools.at(-1));
  return { store, gate: createGate({ policy, store, clock }) };
}

let serial = 0;

/** Opens a conversation, and gives a function that makes one allowed call in it, under a call id. */
async function conversation({ gate }, scope, name = 'lookup') {
  const chat = gate.conversation({ scope, mode: 'work' });
  const call = async () => {
    const input = { customer: chat.id, order: serial++, amount: 1 };
    const result = await chat.run({ kind: 'tool', name, input }, () => ({ status: 'shipped' }), {
      callId: `${serial}`,
    });
    assert(result.ok, result.message);
  };
  await call();
  return call;
}

const many = (open) => Promise.all(Array.from({ length: CONVERSATIONS }, (_, at) => open(at)));

async function roundTripsOf(work) {
  const count = async () => (await Promise.all([once(network, 'message'), network.postMessage(null)]))[0][0];
  const before = await count();
  await work();
  return (await count()) - before;
}

/** Keeps each conversation calling for a while. Gives nanoseconds: the time per call of all together, and latencies. */
async function keepCalling(calls, ms = PHASE_MS) {
  const start = performance.now();
  const times = [];
  await Promise.all(
    calls.map(async (call) => {
      for (let from = start; from < start + ms; from = performance.now()) {
        await call();
        times.push((performance.now() - from) * 1e6);
      }
    }),
  );
  times.sort((a, b) => a - b);
  const each = ((performance.now() - start) * 1e6) / times.length;
  return { each, median: times[times.length >> 1], slow: times[Math.floor(times.length * 0.95)] };
}

function reportCount(what, count, goal, most, beside = ' | ') {
  const target = goal ? `${goal}: ${count <= most ? 'met' : '**missed**'}` : '';
  console.log(`| ${what} | ${Number(count.toFixed(2))} | ${beside} | | ${target} |`);
}

function reportLatency(what, times, alone) {
  report(`${what}, median`, times.median, 'alone', alone.median, { within: 2 });
  report(`${what}, 95th percentile`, times.slow, 'alone', alone.slow, { cost: true });
}

const [a, b] = [startServer(), startServer()];
const quiet = await conversation(a, 'quiet');
const busy = await many(() => conversation(a, 'busy'));
const elsewhere = await conversation(b, 'quiet');
await Promise.all([keepCalling(busy), keepCalling([quiet])]);

const trips = await roundTripsOf(async () => {
  for (let n = 0; n < 10; n++) await quiet().then(elsewhere);
});
reportCount('Round trips of an allowed call, two servers taking turns in one tenant', trips / 20, '≤ 2', 2);
reportCount("Round trips of a new conversation's first call", await roundTripsOf(() => conversation(a, 'quiet')));

const alone = await keepCalling([quiet]);
for (const [what, calls] of Object.entries({
  '': busy,
  ', on two servers': await many((at) => conversation(at % 2 ? a : b, 'busy')),
  ', each adding to a total of its own': await many(() => conversation(a, 'busy', 'refund')),
  ', all adding to one total': await many(() => conversation(a, 'busy', 'credit')),
})) {
  const { each } = await keepCalling(calls);
  report(`A call among ${CONVERSATIONS} conversations of one tenant${what}`, each, 'one', alone.each, { faster: 10 });
}
const [beside] = await Promise.all([keepCalling([quiet]), keepCalling(busy)]);
reportLatency(`A quiet tenant's call beside those ${CONVERSATIONS}`, beside, alone);

// Upkeep believes a jump of the clock once it has stood for a while, and all those calls are then due.
daysAhead = 8;
await a.gate.upkeep();
daysAhead = 9;
reportLatency("A quiet tenant's call a week later, during upkeep", await keepCalling([quiet], 1000), alone);
const backlog = () => a.store.list({ kind: 'replay', dueBy: clock.now() - DAY, limit: 1 });
assert.equal((await backlog()).length, 1, 'upkeep had ended before the calls did');
await a.gate.upkeep();
assert.equal((await backlog()).length, 0);

async function idleRoundTrips(tenants) {
  const stops = Array.from({ length: tenants }, (_, at) => a.gate.subscribe(() => {}, { scope: `tenant ${at}` }));
  while ((await roundTripsOf(() => sleep(200))) > 0);
  const count = await roundTripsOf(() => sleep(3000));
  for (const stop of stops) stop();
  return count;
}
const one = await idleRoundTrips(1);
reportCount(
  'Idle queries in 3 s, 1,000 tenants subscribed',
  await idleRoundTrips(1000),
  'no more',
  one,
  `one | ${one}`,
);

await Promise.all(pools.map((pool) => pool.end()));
await network.terminate();
