import { once } from 'node:events';
import { askWaiting, httpApprovals, localApprovals } from 'countersign/transport';
import { expect, test } from 'vitest';
import { approving, ok, refusal, setup, tool } from '../../gate/gate.fixture.js';

test("asks about each in turn, and records the connection's name", async () => {
  const { gate, propose, status, clock } = setup();
  const proposals = [];
  for (const name of ['approve', 'reject', 'defer']) {
    proposals.push(await propose(tool(name)));
    await clock.advance(1);
  }
  const asked = [];
  const { answers } = await askWaiting(localApprovals(gate, { by: 'ada' }), async (request) => {
    const decision = request.proposal.action.name;
    asked.push(decision);
    return decision === 'approve' ? approving(request) : { decision, by: 'someone else' };
  });
  expect(asked).toEqual(['approve', 'reject', 'defer']);
  expect(await Promise.all(proposals.map(status))).toEqual(['approved', 'rejected', 'pending']);
  expect(answers).toMatchObject([{ value: { approvals: [{ by: 'ada' }] } }, { ok: true }]);
});

test('asks about an amendment, and tells of an answer that did not count', async () => {
  const { gate, propose } = setup();
  await propose(tool('pay', { amount: 9 }));
  const { answers } = await askWaiting(localApprovals(gate, { by: 'ada' }), async ({ review, proposal }) =>
    proposal.action.input.amount === 9
      ? { decision: 'amend', by: 'ada', digest: review.digest, action: tool('pay', { amount: 1 }) }
      : { decision: 'approve', by: 'ada', digest: 'another' },
  );
  expect(answers).toMatchObject([{ value: { status: 'pending' } }, refusal('digest_mismatch')]);
});

test('takes the card down when someone else answers, or the caller gives up', async () => {
  const { gate, propose, approve, status } = setup();
  const caller = new AbortController();
  for (const [end, after] of [
    [approve, 'approved'],
    [() => caller.abort(), 'pending'],
  ]) {
    const proposal = await propose(tool('pay'));
    const late = async ({ signal }) => {
      await Promise.all([once(signal, 'abort'), end(proposal)]);
      return { decision: 'reject', by: 'ada' };
    };
    expect(ok(await askWaiting(localApprovals(gate, { by: 'ada' }), late, caller)).answers).toEqual([]);
    expect(await status(proposal)).toBe(after);
  }
});

test.each([
  ['never answers', () => new Promise(() => {})],
  ['throws', (signal) => new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))],
])('goes on past an approver that %s once its card is down', async (_how, dialog) => {
  const { gate, propose, approve, status, clock } = setup();
  const first = await propose(tool('first'));
  await clock.advance(1);
  const second = await propose(tool('second'));
  const asked = await askWaiting(localApprovals(gate, { by: 'ada' }), (request) => {
    if (request.review.id === second.id) return approving(request);
    void approve(first);
    return dialog(request.signal);
  });
  expect([ok(asked).answers.length, await status(second)]).toEqual([1, 'approved']);
});

test('says why the server cannot be asked', async () => {
  const client = httpApprovals('https://app.test/', { fetch: async () => new Response('', { status: 401 }) });
  expect(await askWaiting(client, approving)).toMatchObject(refusal('not_granted'));
});
