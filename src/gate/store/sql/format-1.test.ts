import { readFileSync } from 'node:fs';
import Database from 'libsql';
import { expect, test, vi } from 'vitest';
import { verifyAudit } from '../verify.js';
import { hostOn, pay, scope, secret } from './format-1.fixture.js';
import { sqliteStore } from './sqlite.js';

const sql = readFileSync(new URL('./format-1.sql', import.meta.url), 'utf8');

async function opened() {
  const db = new Database(':memory:');
  db.exec(sql);
  const store = sqliteStore(db);
  const host = hostOn(store, 'new\n', 60 * 60_000);
  const find = async (status, kind) =>
    (await host.gate.list({ scope, status })).proposals.find((proposal) => proposal.kind === kind);
  return { ...host, store, find };
}

test('a pending proposal can be approved and applied, and the chain goes on', async () => {
  const { gate, store, find } = await opened();
  const { head } = await verifyAudit(store, { scope });
  const { id, digest } = await find('pending', 'tool');
  await gate.approve(id, { scope, digest, by: 'grace' });
  expect(await gate.apply(id, (action) => action, { scope })).toEqual({ ok: true, value: pay(1) });
  expect((await verifyAudit(store, { scope, head })).count).toBeGreaterThan(head.seq);
});

test('an approved action runs with its sealed secret, which is nowhere in clear', async () => {
  const { gate, find } = await opened();
  const handler = vi.fn();
  await gate.apply((await find('approved', 'fetch')).id, handler, { scope });
  expect(handler.mock.calls[0][0].headers.authorization).toBe(`Bearer ${secret}`);
  expect(sql).not.toContain(secret);
});

test('an applied edit can be reverted', async () => {
  const { gate, workspace, find } = await opened();
  await gate.revert((await find('applied', 'edit')).id, { scope });
  expect(workspace.get('a.txt')).toBe('old\n');
});

test('the mode, the grant and the call ids still hold', async () => {
  const { chat } = await opened();
  const handler = vi.fn();
  expect(await chat.mode()).toMatchObject({ mode: 'work' });
  expect(await chat.decide({ kind: 'tool', name: 'lookup', input: {} })).toMatchObject({ verdict: 'allow' });
  expect(await chat.run(pay(2), handler, { callId: 'applied' })).toMatchObject({ ok: true, value: 'paid' });
  expect(await chat.run(pay(3), handler, { callId: 'unknown' })).toMatchObject({ code: 'unknown' });
  expect(handler).not.toHaveBeenCalled();
});
