// Each feature on an input and on ten times that input. Memory is all that a run allocates on the JavaScript heap.
import assert from 'node:assert/strict';
import { GCProfiler, getHeapStatistics } from 'node:v8';
import {
  createGate,
  createRedactor,
  definePolicy,
  digestOf,
  memoryStore,
  memoryWorkspace,
  parsePolicy,
  parseUntrusted,
  quoteUntrusted,
  redact,
  sha256,
  untrusted,
  verifyAudit,
} from 'countersign';
import { comparePolicies, lintPolicy } from 'countersign/testing';
import { renderHtml, renderText } from 'countersign/ui';
import * as z from 'zod';
import { race, report } from '../measure.js';

// "About ten times": a larger input also fits the processor's caches less well.
const MOST = 15;
const root = '/project';
const plain = definePolicy({ root });

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const source = (lines) => times(lines, (n) => `const value${n} = compute(${(n * 7919) % 10_007});\n`).join('');
const log = (lines) => times(lines, (n) => (n % 50 ? `GET /items/${n} 200\n` : `DB_PASSWORD=x${n}Qz81kd\n`)).join('');
const records = (count) => times(count, (n) => ({ id: n, name: `item ${n}`, tags: ['a', 'b'] }));
const rules = (count) =>
  times(count, (n) => ({
    verdict: n % 4 ? 'allow' : 'deny',
    ...[{ write: `packages/p${n}/**` }, { run: `tool${n} build *` }, { net: `*.s${n}.example.com` }][n % 3],
  }));

function must(result) {
  assert(result.ok, result.message);
  return result;
}

/** Proposes the same change to each file, in a gate of its own. */
async function proposing(files, change) {
  const gate = createGate({ policy: plain, workspace: memoryWorkspace(files, { root }) });
  const changes = Object.entries(files).map(([path, text]) => ({ path, base: sha256(text), ...change }));
  const { proposal } = must(await gate.conversation({ mode: 'work' }).propose({ kind: 'edit', changes }));
  return { gate, ...proposal };
}

const editing = (files, change) => async () => {
  const { gate, id, digest } = await proposing(files, change);
  must(await gate.approve(id, { digest, by: 'bench' }));
  must(await gate.apply(id));
  must(await gate.revert(id));
};

async function afterCalls(count, mode) {
  const store = memoryStore();
  const gate = createGate({ policy: plain, store });
  const chat = gate.conversation({ mode });
  for (let n = 0; n < count; n++) await chat.run({ kind: 'tool', name: 'send', input: { n } }, () => n);
  return { gate, store };
}

const using = (input, run) => () => run(input);
const everyLine = { edits: [{ find: 'compute', replace: 'derive', all: true }] };

// What is counted, the smaller count, and how to prepare a run.
const CASES = {
  'parsePolicy: rules': [
    1000,
    (n) => using(JSON.stringify({ rules: rules(n) }), (text) => parsePolicy(text, { root, trusted: true })),
  ],
  'lintPolicy: rules': [1000, (n) => using(definePolicy({ root, rules: rules(n) }), lintPolicy)],
  'comparePolicies, a tenth added: rules': [
    500,
    (n) =>
      using(
        [n, n * 1.1].map((count) => definePolicy({ root, rules: rules(count) })),
        (both) => comparePolicies(...both),
      ),
  ],
  'decide: commands in a script': [
    50,
    (n) =>
      using(times(n, (i) => `grep -n name${i} src/f${i}.ts`).join('\n'), (command) =>
        assert.equal(plain.decide({ kind: 'shell', command }, { mode: 'plan' }).verdict, 'allow'),
      ),
  ],
  'digestOf: records': [2000, (n) => using(records(n), digestOf)],
  'redact: lines': [10_000, (n) => using(log(n), redact)],
  'redactor.value: records': [2000, (n) => using(records(n), createRedactor().value)],
  'quoteUntrusted: lines': [
    5000,
    (n) => using(untrusted(log(n), 'child'), (text) => quoteUntrusted(text, { maxLength: n * 100 })),
  ],
  'parseUntrusted: records': [
    500,
    (n) =>
      using(untrusted(`Here: ${JSON.stringify(records(n))}`, 'child'), (text) =>
        must(parseUntrusted(text, z.array(z.object({ id: z.number() })))),
      ),
  ],
  'Edit and revert one line: lines': [
    10_000,
    (n) => editing({ 'a.ts': source(n) }, { edits: [{ find: 'value5 ', replace: 'five ' }] }),
  ],
  'Edit and revert every line: lines': [5000, (n) => editing({ 'a.ts': source(n) }, everyLine)],
  'Edit and revert: files': [
    100,
    (n) => editing(Object.fromEntries(times(n, (i) => [`src/f${i}.ts`, source(20)])), everyLine),
  ],
  'Review, as text and HTML: changed lines': [
    1000,
    async (n) => {
      const { gate, id } = await proposing({ 'a.ts': source(n) }, everyLine);
      return async () => {
        const { review } = must(await gate.review(id));
        return [renderText(review), renderHtml(review)];
      };
    },
  ],
  'Allowed calls in one conversation: calls': [200, (n) => () => afterCalls(n, 'auto')],
  'Requests left pending: calls': [50, (n) => () => afterCalls(n, 'work')],
  'verifyAudit: calls': [
    500,
    async (n) => using(await afterCalls(n, 'auto'), async ({ store }) => must(await verifyAudit(store))),
  ],
};

async function allocated(run) {
  globalThis.gc();
  const profiler = new GCProfiler();
  const before = getHeapStatistics().used_heap_size;
  profiler.start();
  await run();
  const after = getHeapStatistics().used_heap_size;
  const used = ({ heapStatistics }) => heapStatistics.usedHeapSize;
  return profiler.stop().statistics.reduce((sum, gc) => sum + used(gc.beforeGC) - used(gc.afterGC), after - before);
}

for (const [what, [count, prepare]] of Object.entries(CASES)) {
  const runs = { small: await prepare(count), large: await prepare(count * 10) };
  const ns = await race(runs, { rounds: 7, warmMs: 300 });
  const memory = (await allocated(runs.large)) / (await allocated(runs.small));
  const label = `${what.replace(': ', `: ${(count * 10).toLocaleString('en')} `)}, in ${memory.toFixed(1)}x the memory`;
  report(label, ns.large, 'a tenth of that', ns.small, { within: MOST });
}
