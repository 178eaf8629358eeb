import assert from 'node:assert/strict';
import { createGate, definePolicy, defineTool, memoryStore } from 'countersign';
import { postgresStore, sqliteStore } from 'countersign/sql';
import Database from 'libsql';
import pg from 'pg';
import { GATE_WARM_UP, race, report } from '../measure.js';
import { postgresServer } from '../postgres.js';

const EARLIER_CALLS = Number(process.env.EARLIER_CALLS ?? 1_000_000);
const allow = { verdict: 'allow', tool: ['lookup', 'refund'] };
const plain = definePolicy({ rules: [allow] });
const remembering = definePolicy({
  tools: [
    defineTool({ name: 'lookup', marks: ['untrusted', 'private'], vouches: ['card'] }),
    defineTool({ name: 'refund', sends: ['card'] }),
  ],
  rules: [
    allow,
    { verdict: 'ask', tool: 'refund', over: { sum: 'amount', max: 1e12, per: 'customerId', withinMs: 86_400_000 } },
    { verdict: 'deny', tool: 'refund', without: { tool: 'lookup', same: 'customerId' } },
  ],
});
let serial = 0;

/** An allowed refund. With the rules that remember, it adds to a total, needs a look-up and has a vouched destination. */
async function refunds(policy, store) {
  const chat = createGate({ policy, store }).conversation({ mode: 'work' });
  const run = async (name, input) => {
    const result = await chat.run({ kind: 'tool', name, input }, () => ({ card: 'card_1' }));
    assert(result.ok, result.message);
  };
  await run('lookup', { customerId: 'c1' });
  return () => run('refund', { customerId: 'c1', card: 'card_1', amount: 12.34, order: serial++ });
}

async function withAndWithout(name, open) {
  const times = await race(
    {
      ours: await refunds(remembering, await open()),
      plain: await refunds(plain, await open()),
    },
    GATE_WARM_UP,
  );
  report(`${name}: a call with three kinds of history`, times.ours, 'one without', times.plain, { within: 1.3 });
}

async function afterMany() {
  const [few, many] = [await refunds(remembering, memoryStore()), await refunds(remembering, memoryStore())];
  for (let count = 0; count < EARLIER_CALLS; count++) await many();
  const times = await race({ few, many });
  // "No slower", to within what two runs of the same thing differ by.
  report(
    `Memory: the same after ${EARLIER_CALLS.toLocaleString('en')} calls`,
    times.many,
    'on a new store',
    times.few,
    { within: 1.1 },
  );
}

async function onPostgres(server) {
  let queries = 0;
  const pools = [];
  async function open() {
    const pool = new pg.Pool({ connectionString: await server.createDatabase() });
    pool.on('connect', (client) => {
      const query = client.query.bind(client);
      client.query = (...given) => ++queries && query(...given);
    });
    pools.push(pool);
    return postgresStore(pool);
  }
  async function roundTrips(policy) {
    const refund = await refunds(policy, await open());
    const before = queries;
    for (let count = 0; count < 100; count++) await refund();
    return (queries - before) / 100;
  }
  const [ours, without] = [await roundTrips(remembering), await roundTrips(plain)];
  const met = ours <= without ? 'met' : '**missed**';
  console.log(`| PostgreSQL: round trips of such a call | ${ours} | one without | ${without} | | none added: ${met} |`);
  await withAndWithout('PostgreSQL', open);
  await Promise.all(pools.map((pool) => pool.end()));
}

await withAndWithout('Memory', memoryStore);
await withAndWithout('SQLite in memory', () => sqliteStore(new Database(':memory:')));
await afterMany();
const server = await postgresServer();
if (server) await onPostgres(server);
