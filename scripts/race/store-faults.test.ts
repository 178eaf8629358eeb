import { createGate, definePolicy, memoryWorkspace, sha256, verifyAudit } from 'countersign';
import { sqliteStore } from 'countersign/sql';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { payment } from './gate.js';

const policy = definePolicy({ root: '/project', rules: [{ verdict: 'allow', tool: 'lookup' }] });
const edit = { kind: 'edit', changes: [{ path: 'a.txt', base: sha256('old'), content: 'new' }] };
const lookup = { kind: 'tool', name: 'lookup', input: {} };
// By then a claim that nobody renewed has lapsed.
const later = { now: () => Date.now() + 10 * 60_000, after: () => () => {} };

/** A store whose nth operation fails: before it acts, after it has acted, or along with every later one. */
function failing(store, nth, how) {
  let count = 0;
  const wrap =
    (name) =>
    async (...args) => {
      const hit = how === 'and stays down' ? ++count >= nth : ++count === nth;
      if (!hit) return store[name](...args);
      if (how === 'after acting') await store[name](...args);
      throw new Error('injected');
    };
  return { ...store, get: wrap('get'), list: wrap('list'), commit: wrap('commit'), reached: () => count >= nth };
}

async function session(gate, action, handler) {
  const chat = gate.conversation({ id: 'chat', mode: 'work' });
  if (action === lookup) return chat.run(action, handler, { callId: 'call' });
  const asked = await chat.propose(action, { callId: 'call' });
  if (!asked.ok) return asked;
  const { id, digest } = asked.proposal;
  await gate.approve(id, { digest, by: 'ada' });
  return action === edit ? gate.apply(id) : gate.apply(id, handler);
}

const cases = Object.entries({ 'an approved call': payment(1), 'an allowed call': lookup, 'an edit': edit }).flatMap(
  ([what, action]) => ['before acting', 'after acting', 'and stays down'].map((how) => [what, how, action]),
);

test.each(cases)(
  '%s runs at most once, and only when claimed, whichever store operation fails %s',
  async (_, how, action) => {
    for (let nth = 1; ; nth++) {
      const store = sqliteStore(new Database(':memory:'));
      const statuses = async () => (await store.list({ kind: 'proposal', limit: 10 })).map(({ status }) => status);
      const runs = [];
      const note = async () => void runs.push(await statuses());
      const files = memoryWorkspace({ 'a.txt': 'old' });
      const workspace = { ...files, commit: (...args) => note().then(() => files.commit(...args)) };
      const faulty = failing(store, nth, how);

      const first = await session(createGate({ policy, workspace, store: faulty }), action, note);
      expect(first.ok, `what the caller hears when operation ${nth} fails`).toBe(runs.length === 1);
      await session(createGate({ policy, workspace, store, clock: later }), action, note);

      // Only a claim whose answer was lost may leave the action undone.
      const lostClaim =
        how === 'after acting' && runs.length === 0 && ['unknown', 'failed'].includes((await statuses())[0]);
      expect(runs, `the runs when operation ${nth} fails`).toEqual(lostClaim ? [] : [['running']]);
      expect(await verifyAudit(store)).toMatchObject({ ok: true });
      if (!faulty.reached()) return expect(nth).toBeGreaterThan(5);
    }
  },
);
