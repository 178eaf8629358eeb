import { scriptedApprover } from 'countersign/testing';
import { expect, test, vi } from 'vitest';
import { approving, ok, refusal, rewrite, setup } from './gate.fixture.js';

const edit = (content = 'two\n') => rewrite('a.txt', 'one\n', content);
const failing = () => {
  throw new Error('no screen');
};
const misdirected = async () => ({ decision: 'approve', by: 'reviewer', digest: '0'.repeat(64) });
const rejecting = async () => ({ decision: 'reject', by: 'reviewer' });
const deferring = async () => ({ decision: 'defer' });

test("another process puts a stored proposal to its gate's approver, and applies nothing", async () => {
  const { open, propose, status } = setup();
  const waiting = await propose(edit());
  const later = open({ approver: approving });
  expect(ok(await later.ask(waiting.id)).proposal).toMatchObject({ id: waiting.id, approvals: [{ by: 'reviewer' }] });
  expect(await status(waiting)).toBe('approved');
  ok(await later.apply(waiting.id));
  expect(await later.ask(waiting.id)).toMatchObject(refusal('already_applied'));
});

test.each([
  ['pending', rejecting, 'rejected', 'rejected'],
  ['pending', failing, 'rejected', 'rejected'],
  ['pending', misdirected, 'rejected', 'rejected'],
  ['pending', deferring, 'pending', 'pending'],
  ['approved', approving, undefined, 'approved'],
  ['approved', rejecting, 'cancelled', 'cancelled'],
  ['approved', failing, 'cancelled', 'cancelled'],
  ['approved', misdirected, 'cancelled', 'cancelled'],
  ['approved', deferring, 'pending', 'approved'],
])('a proposal that is %s, put to %o, gives %s and is then %s', async (before, approver, code, after) => {
  const { gate, propose, approved, status } = setup();
  const proposal = await (before === 'pending' ? propose : approved)(edit());
  expect([(await gate.ask(proposal.id, { approver })).code, await status(proposal)]).toEqual([code, after]);
});

test('an amendment is asked about in its turn, and is the one that is given', async () => {
  const { gate, propose, chat } = setup();
  const { id } = await propose(edit());
  const amend = ({ review }) => ({ decision: 'amend', by: 'reviewer', digest: review.digest, action: edit('three\n') });
  const approver = scriptedApprover([amend, 'approve']);
  ok(await gate.apply(ok(await gate.ask(id, { approver })).proposal.id));
  expect([approver.requests.length, ok(await chat.read('a.txt')).text]).toEqual([2, 'three\n']);
  expect(await gate.ask(id, { approver })).toMatchObject(refusal('superseded'));
});

test.each(['propose', 'approved'])('the card comes down when the proposal expires, after %s', async (make) => {
  const world = setup({ expiresAfterMs: 1000 });
  const approver = scriptedApprover(['hang']);
  const asked = world.gate.ask((await world[make](edit())).id, { approver });
  await vi.waitUntil(() => approver.requests.length > 0, 20_000);
  await world.clock.advance(1000);
  expect([(await asked).code, approver.requests[0].signal.aborted]).toEqual(['expired', true]);
});

test('it keeps to its scope, and needs somebody to ask', async () => {
  const { gate, propose } = setup({ chat: { scope: 'acme' } });
  const { id } = await propose(edit());
  expect(await gate.ask(id, { approver: approving })).toMatchObject(refusal('not_found'));
  await expect(gate.ask(id, { scope: 'acme' })).rejects.toMatchObject({ code: 'invalid_option' });
  ok(await gate.ask(id, { scope: 'acme', approver: approving }));
});
