// Remote approvals: how soon an answer reaches the waiting call, and what 1,000 waiting runs hold.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGate, definePolicy, memoryStore } from 'countersign';
import { toNodeHandler } from 'countersign/node';
import { approvalsHandler, httpApprovals, localApprovals } from 'countersign/transport';
import { createInbox } from 'countersign/ui';
import { race, report } from '../measure.js';

const RUNS = 1000;
const policy = definePolicy({});
const refund = (n) => ({ kind: 'tool', name: 'refund', input: { order: n } });
const median = (samples) => samples.sort((a, b) => a - b)[samples.length >> 1];
const row = (what, ours, beside = '', other = '', target = '') =>
  console.log(`| ${what} | ${ours} | ${beside} | ${other} | | ${target} |`);
const verdict = (goal, met) => `${goal}: ${met ? 'met' : '**missed**'}`;

async function listen(listener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/`, close: () => server.close().closeAllConnections() };
}

/** Starts runs that wait for a person. Gives them, with their proposals, once all are stored. */
async function startRuns(gate, count, handler = () => {}) {
  const chat = gate.conversation({ mode: 'work' });
  const proposals = [];
  const stop = gate.subscribe(
    ({ type, proposal, digest }) => type === 'proposed' && proposals.push({ id: proposal, digest }),
  );
  const runs = Array.from({ length: count }, (_, n) => chat.run(refund(n), handler));
  while (proposals.length < count) await sleep(1);
  stop();
  return { proposals, done: Promise.all(runs), cancel: () => chat.cancel() };
}

/** From sending an answer over HTTP to the start of the waiting call's handler, beside a bare request's arrival. */
async function latency(others) {
  const gate = createGate({ policy, wait: true });
  let arrived;
  const arrive = () => {
    arrived = performance.now();
  };
  const ours = await listen(toNodeHandler(approvalsHandler(gate, { authenticate: () => ({ by: 'ada' }) })));
  const bare = await listen((request, response) => request.resume().on('end', () => response.end(arrive())));
  const client = httpApprovals(ours.url);
  const background = await startRuns(gate, others);
  const samples = { ours: [], bare: [] };
  for (let round = 0; round < 500; round++) {
    const { proposals, done } = await startRuns(gate, 1, arrive);
    const input = { ...proposals[0], decision: 'approve' };
    let start = performance.now();
    assert.ok((await client.call('answer', input)).ok && (await done)[0].ok);
    samples.ours.push(arrived - start);
    await sleep(1);
    start = performance.now();
    await (await fetch(bare.url, { method: 'POST', body: JSON.stringify(input) })).text();
    samples.bare.push(arrived - start);
  }
  const what = `From an HTTP answer to the waiting handler, ${others} others waiting`;
  report(what, median(samples.ours) * 1e6, 'a bare POST arriving', median(samples.bare) * 1e6);
  await background.cancel();
  ours.close();
  bare.close();
}

async function heap() {
  // So that what the case before has stopped is let go.
  await sleep(100);
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

async function waiting() {
  const store = memoryStore();
  let reads = 0;
  const counted = Object.fromEntries(
    ['get', 'list', 'records'].map((name) => [
      name,
      (...args) => {
        reads++;
        return store[name](...args);
      },
    ]),
  );
  const gate = createGate({ policy, wait: true, store: { ...store, ...counted } });
  const empty = await heap();
  const { proposals, done } = await startRuns(gate, RUNS);
  await sleep(500);
  const [before, readsBefore] = [await heap(), reads];
  await sleep(5000);
  const [after, polls] = [await heap(), reads - readsBefore];
  const megabytes = (bytes) => `${((bytes - empty) / 1e6).toFixed(2)} MB`;
  row(`Store reads while ${RUNS} runs wait for 5 s`, polls, '', '', verdict('none', polls === 0));
  const flat = verdict('flat', after - before < (before - empty) * 0.02);
  row(`Heap of ${RUNS} waiting runs after 5 s`, megabytes(after), 'at the start', megabytes(before), flat);

  const client = localApprovals(gate, { by: 'ada' });
  const times = await race(
    {
      inbox: () =>
        new Promise((resolve) => {
          const stop = createInbox(client).subscribe(({ waiting }) => waiting.length === RUNS && resolve(stop()));
        }),
      list: () => gate.list({ status: 'pending', limit: RUNS }),
    },
    { rounds: 7 },
  );
  report(`Opening an inbox of ${RUNS} reviews`, times.inbox, 'gate.list alone', times.list);

  for (const { id, digest } of proposals) await gate.approve(id, { digest, by: 'ada' });
  assert.ok((await done).every(({ ok }) => ok));
}

/** Batch after batch. A finished proposal is kept through the revert window, so only beyond that can the heap be flat. */
async function batches(label, options) {
  const gate = createGate({ ...options, policy, wait: true, store: memoryStore({ history: 2 * RUNS }) });
  const stop = createInbox(localApprovals(gate, { by: 'ada' })).subscribe(() => {});
  const empty = await heap();
  const heaps = [];
  for (let batch = 0; batch < 8; batch++) {
    const { proposals, done } = await startRuns(gate, RUNS);
    await sleep(200);
    heaps.push((await heap()) - empty);
    for (const { id, digest } of proposals) await gate.approve(id, { digest, by: 'ada' });
    await done;
    // Listing does the upkeep that would otherwise come within a minute.
    await gate.list();
  }
  stop();
  const [third, last] = [heaps[2], heaps[7]];
  const shown = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
  const what = `Heap with an inbox open, eighth batch of ${RUNS} runs, ${label}`;
  row(what, shown(last), 'third batch', shown(third), verdict('flat', last < third * 1.1));
}

await waiting();
await batches('all within the revert window', {});
await batches('the earlier ones past it', { revertWindowMs: 0 });
await latency(0);
await latency(RUNS);
