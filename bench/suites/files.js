import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createGate, definePolicy } from 'countersign';
import { nodeWorkspace } from 'countersign/node';
import { structuredPatch } from 'diff';
import { race, report } from '../measure.js';

const TREE_FILES = Number(process.env.TREE_FILES ?? 100_000);
const ONCE_A_ROUND = { rounds: 5, roundMs: 1e-6 };
const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'countersign-bench-')));

const source = (lines, seed = 0) =>
  Array.from({ length: lines }, (_, n) =>
    n % 5 === 4 ? '}\n' : `  const value${n} = compute(${(n * 7919 + seed) % 10_007}, options);\n`,
  ).join('');

function project(name, files) {
  const root = join(scratch, name);
  for (const [path, text] of files) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), text);
  }
  const gate = createGate({ policy: definePolicy({ root }), workspace: nodeWorkspace(root) });
  return { root, gate, chat: gate.conversation({ mode: 'work' }) };
}

function must(result) {
  assert(result.ok, result.message);
  return result;
}

/** One line changes in each file. The floor hashes both versions, diffs them, and replaces the file. */
async function proposeAndApply(what, count, lines) {
  const paths = Array.from({ length: count }, (_, n) => `src/part${n % 20}/file${n}.ts`);
  const versions = ['first', 'second'].map((word) => source(lines).replace(`value${lines / 2} `, `${word} `));
  const hashes = versions.map((text) => hash('sha256', text));
  const files = paths.map((path) => [path, versions[0]]);
  const { gate, chat } = project(`gate-${count}`, files);
  const floor = (flush) => {
    const { root } = project(`floor-${count}-${flush}`, files);
    let turn = 0;
    return () => {
      const next = versions[++turn % 2];
      for (const file of paths.map((path) => join(root, path))) {
        const old = fs.readFileSync(file);
        hash('sha256', old);
        hash('sha256', next);
        structuredPatch('', '', old.toString(), next);
        fs.writeFileSync(`${file}.new`, next, { flush });
        fs.renameSync(`${file}.new`, file);
      }
    };
  };
  let turn = 0;
  const ours = async () => {
    const now = turn++ % 2;
    const edits = [now === 0 ? { find: 'first', replace: 'second' } : { find: 'second', replace: 'first' }];
    const changes = paths.map((path) => ({ path, base: hashes[now], edits }));
    const { id, digest } = must(await chat.propose({ kind: 'edit', changes })).proposal;
    must(await gate.approve(id, { digest, by: 'bench' }));
    must(await gate.apply(id));
  };
  const ns = await race({ ours, flushed: floor(true), unflushed: floor(false) }, count > 1 ? ONCE_A_ROUND : {});
  report(`Propose and apply, ${what}`, ns.ours, 'hash, diff, flushed write', ns.flushed, { within: 2 });
  report(`Propose and apply, ${what}`, ns.ours, 'the same, not flushed', ns.unflushed, { within: 2 });
}

async function reviewWhole(what, change) {
  const text = source(10_000);
  const { gate, chat } = project(what, [['big.ts', text]]);
  const changes = [{ path: 'big.ts', base: hash('sha256', text), content: change(text) }];
  const ours = async () => {
    const { id } = must(await chat.propose({ kind: 'edit', changes })).proposal;
    must(await gate.review(id));
    must(await gate.reject(id, { by: 'bench' }));
  };
  report(`Review ${what} of 10,000 lines`, (await race({ ours }, ONCE_A_ROUND)).ours, 'one second', 1e9, { within: 1 });
}

async function searchTree() {
  const { root, chat } = project(
    'tree',
    Array.from({ length: TREE_FILES }, (_, n) => [
      `p${n % 50}/d${(n >> 4) % 100}/f${n}.ts`,
      source(30, n) + (n % 1000 === 0 ? 'needle();\n' : ''),
    ]),
  );
  const found = Math.ceil(TREE_FILES / 1000);
  const ours = async () => assert.equal(must(await chat.search({ query: 'needle' })).matches.length, found);
  const grep = () =>
    assert.equal(`${spawnSync('grep', ['-rnIF', 'needle', root]).stdout}`.split('\n').length, found + 1);
  const check = async () => {
    const decision = must(await chat.decide({ kind: 'shell', command: 'grep -r needle .' }));
    assert.equal(decision.verdict, 'allow');
  };
  const ns = await race({ ours, check, grep }, { ...ONCE_A_ROUND, rounds: 3 });
  const files = `${TREE_FILES.toLocaleString('en')} files`;
  report(`Search ${files}`, ns.ours, '`grep -r`', ns.grep, { cost: true });
  report(`Check what \`grep -r\` would read of ${files}`, ns.check, '`grep -r`', ns.grep, { cost: true });
}

try {
  await proposeAndApply('a 10,000-line file', 1, 10_000);
  await proposeAndApply('500 files', 500, 100);
  await reviewWhole('a rewrite', (text) => text.replaceAll('value', 'result'));
  await reviewWhole('a shuffle', (text) =>
    text
      .split('\n')
      .map((_, n, all) => all[(n * 7919) % 10_000])
      .join('\n'),
  );
  await searchTree();
} finally {
  fs.rmSync(scratch, { recursive: true });
}
