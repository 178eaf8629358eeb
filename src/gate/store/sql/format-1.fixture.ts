// Prints format-1.sql, as the real gate writes it: node --import tsx src/gate/store/sql/format-1.fixture.ts --print
// That file stands for stores in the field. Once its format is released, never write it again; add one for the next.
import { createGate, definePolicy, memoryWorkspace, sha256 } from 'countersign';
import { sqliteStore } from 'countersign/sql';
import Database from 'libsql';

export const scope = 'acme';
export const secret = `ghp_${'Zk3Vq8Lw2Xn7'.repeat(3)}`;
export const pay = (invoice) => ({ kind: 'tool', name: 'pay', input: { invoice, memo: 'café\0' } });

/** The host of the fixture, a given time after it was written. */
export function hostOn(store, text, laterMs = 0) {
  let ids = laterMs;
  const workspace = memoryWorkspace({ 'a.txt': text });
  const gate = createGate({
    policy: definePolicy({ root: '/project' }),
    store,
    workspace,
    key: 'the key of the format 1 fixture, which guards nothing',
    clock: { now: () => 1_800_000_000_000 + laterMs, after: () => () => {} },
    newId: () => `id-${++ids}`,
  });
  return { gate, workspace, chat: gate.conversation({ id: 'chat', scope, mode: 'plan' }) };
}

async function write(store) {
  const { gate, chat } = hostOn(store, 'old\n');
  const approve = async (action, callId, always?) => {
    const { id, digest } = (await chat.propose(action, { callId })).proposal;
    const offer = (await gate.review(id, { scope })).review.offers[0]?.id;
    await gate.approve(id, { scope, digest, by: 'ada', always: always && { offer, lasts: 'saved' } });
    return id;
  };
  await chat.setMode('work', { by: 'ada' });
  await chat.propose(pay(1), { callId: 'pending' });
  await approve(
    { kind: 'fetch', url: 'https://example.com/', headers: { authorization: `Bearer ${secret}` } },
    'approved',
  );
  await gate.apply(await approve(pay(2), 'applied'), () => 'paid', { scope });
  await gate.apply(
    await approve({ kind: 'edit', changes: [{ path: 'a.txt', base: sha256('old\n'), content: 'new\n' }] }, 'edit'),
    { scope },
  );
  await approve({ kind: 'tool', name: 'lookup', input: {} }, 'granted', true);
  const abort = new AbortController();
  await gate.apply(await approve(pay(3), 'unknown'), () => new Promise(() => abort.abort()), {
    scope,
    signal: abort.signal,
  });
}

function dump(db) {
  const literal = (value) => (typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value));
  return db
    .prepare('SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL')
    .all()
    .flatMap(({ type, name, sql }) => {
      const rows = type === 'table' ? db.prepare(`SELECT * FROM ${name}`).raw().all() : [];
      return [`${sql};`, ...rows.map((row) => `INSERT INTO ${name} VALUES (${row.map(literal).join(', ')});`)];
    })
    .join('\n');
}

if (process.argv.includes('--print')) {
  const db = new Database(':memory:');
  await write(sqliteStore(db));
  console.log(`-- A store of format 1, written by format-1.fixture.ts. Every later release must open it.\n${dump(db)}`);
}
