import { definePolicy } from 'countersign';
import { describe, expect, test } from 'vitest';
import { ok, refusal, setup, tool } from '../gate.fixture.js';

const HOUR = 3_600_000;
const REFUND = tool('refund', { amount: 900 });
const asking = (...demands) => ({ rules: demands.map((approvers) => ({ verdict: 'ask', tool: 'refund', approvers })) });

/** A pending refund that Rae asked for. Tests change `roles` as a directory would. */
async function pendingRefund(demands = [{ role: 'finance', count: 2 }], options = {}) {
  const roles = { ann: ['finance'], bob: ['finance'], cat: ['finance'], rae: ['finance'], max: ['manager'] };
  const rolesOf = async ({ by, scope }) => (scope === 'acme' && roles[by]) || [];
  const made = setup({ config: asking(...demands), rolesOf, chat: { scope: 'acme', requester: 'rae' }, ...options });
  const { gate, handler } = made;
  const proposal = await made.propose(REFUND);
  const { id, digest } = proposal;
  const scope = 'acme';
  return {
    ...made,
    roles,
    proposal,
    approve: (by) => made.approve(proposal, by),
    apply: (on = gate) => on.apply(id, handler, { scope }),
    status: () => made.status(proposal),
    review: async () => ok(await gate.review(id, { scope })).review,
    events: async (type) => ok(await gate.audit({ scope })).events.filter((event) => event.type === type),
    answers: {
      reject: (by) => gate.reject(id, { scope, by }),
      amend: (by) => gate.amend(id, { scope, by, digest, action: tool('refund', { amount: 1 }) }),
      withdraw: (by) => gate.resolve(id, { scope, by, outcome: 'cancelled' }),
    },
  };
}

describe('roles', () => {
  test('two people with the role must approve, and neither may be the requester', async () => {
    const { approve, apply, review, ran } = await pendingRefund();
    expect(await approve('max')).toMatchObject({
      code: 'not_an_approver',
      message: expect.stringContaining('finance'),
    });
    expect(await approve('rae')).toMatchObject(refusal('not_an_approver'));
    expect(ok(await approve('ann')).proposal.status).toBe('pending');
    expect(await approve('ann')).toMatchObject(refusal('already_answered'));
    expect(await apply()).toMatchObject(refusal('pending'));
    ok(await approve('bob'));
    expect(await review()).toMatchObject({
      approvers: [{ role: 'finance', count: 2 }],
      approvals: [{ by: 'ann', roles: ['finance'] }, { by: 'bob' }],
    });
    ok(await apply());
    expect(ran).toHaveLength(1);
  });

  test('an approval stops counting at the next answer once its role is lost', async () => {
    const { approve, roles, events } = await pendingRefund();
    await approve('ann');
    roles.ann = [];
    expect(ok(await approve('bob')).proposal).toMatchObject({ status: 'pending', approvals: [{ by: 'bob' }] });
    expect((await events('answered')).at(-1).message).toMatch(/^ann no longer has the role/);
    expect(ok(await approve('cat')).proposal.status).toBe('approved');
  });

  test('a role that is lost before running reopens the request, which then runs once', async () => {
    const { approve, apply, roles, events, ran } = await pendingRefund();
    await approve('ann');
    await approve('bob');
    roles.ann = [];
    for (const result of await Promise.all([apply(), apply()]))
      expect(result).toMatchObject({ code: 'pending', proposal: { approvals: [{ by: 'bob' }] } });
    expect(await events('reopened')).toMatchObject([{ status: 'pending', asked: true }]);
    await approve('cat');
    await Promise.all([apply(), apply()]);
    expect(ran).toHaveLength(1);
  });

  test('an answer is not too late if an earlier one no longer counts', async () => {
    const { approve, apply, roles } = await pendingRefund([{ role: 'finance' }]);
    await approve('ann');
    expect(await approve('bob')).toMatchObject(refusal('already_answered'));
    roles.ann = [];
    expect(ok(await approve('bob')).proposal).toMatchObject({ status: 'approved', approvals: [{ by: 'bob' }] });
    ok(await apply());
  });

  test('a waiting call goes on waiting when its approver loses the role', async () => {
    const lookups = { ann: [['finance'], []], bob: [['finance'], ['finance']] };
    const rolesOf = ({ by }) => lookups[by].shift();
    const { chat, handler, proposed, approve, clock, ran } = setup({
      config: asking({ role: 'finance' }),
      rolesOf,
      wait: true,
    });
    const [next, result] = [proposed(), chat.run(REFUND, handler)];
    ok(await approve(await next, 'ann'));
    await clock.advance(1000);
    expect(ran).toEqual([]);
    ok(await approve(await next, 'bob'));
    expect(await result).toEqual({ ok: true, value: 'run 1' });
  });

  test('a person who gains a second role can approve again with it', async () => {
    const { approve, roles } = await pendingRefund([{ role: 'finance' }, { role: 'legal' }]);
    await approve('ann');
    roles.ann = ['finance', 'legal'];
    expect(ok(await approve('ann')).proposal).toMatchObject({ status: 'approved', approvals: [{ by: 'ann' }] });
  });

  test('two spellings of a name are one person, even if both have the role', async () => {
    const { approve, roles } = await pendingRefund();
    roles.ANN = ['finance'];
    await approve('ann');
    expect(await approve('ANN')).toMatchObject(refusal('already_answered'));
  });

  test.each([
    { by: 'ann', runs: true },
    { by: 'max', runs: false },
  ])('a role that the policy demands only later is looked up too, for $by', async ({ by, runs }) => {
    const { approve, apply, open } = await pendingRefund([1]);
    await approve(by);
    const stricter = open({ policy: definePolicy({ root: '/project', ...asking({ role: 'finance' }) }) });
    expect(await apply(stricter)).toMatchObject(runs ? { ok: true } : refusal('pending'));
  });

  test('a request goes on waiting for a role that the policy has come to demand', async () => {
    const { approve, apply, open, review, events, answers, ran } = await pendingRefund([undefined]);
    const stricter = open({ policy: definePolicy({ root: '/project', ...asking({ role: 'finance' }) }) });
    ok(await approve('max'));
    expect(await apply(stricter)).toMatchObject(refusal('pending'));
    expect(await review()).toMatchObject({ status: 'pending', approvers: [{ role: 'finance' }], approvals: [] });
    expect(await events('reopened')).toMatchObject([{ message: expect.stringContaining('policy has changed') }]);
    for (const answer of [approve, answers.reject, answers.amend])
      expect(await answer('max')).toMatchObject(refusal('not_an_approver'));
    expect(ran).toEqual([]);
    ok(await approve('ann'));
    ok(await apply(stricter));
    expect(ran).toHaveLength(1);
  });

  test('an approval still counts if the policy has come to demand a second one', async () => {
    const { approve, apply, open } = await pendingRefund([undefined]);
    const stricter = open({ policy: definePolicy({ root: '/project', ...asking(2) }) });
    await approve('max');
    expect(await apply(stricter)).toMatchObject(refusal('pending'));
    expect(await approve('max')).toMatchObject(refusal('already_answered'));
    await approve('ann');
    ok(await apply(stricter));
  });

  test.each([
    { problem: 'is missing', rolesOf: undefined, says: 'without rolesOf' },
    { problem: 'throws', rolesOf: () => Promise.reject(new Error('LDAP is down')), says: 'LDAP is down' },
    { problem: 'gives a string', rolesOf: () => 'finance', says: 'an array' },
    { problem: 'never answers', rolesOf: () => new Promise(() => {}), says: 'two minutes' },
  ])('nothing is approved, run or lost where rolesOf $problem', async ({ rolesOf, says }) => {
    const { approve, apply, open, clock, proposal, ran } = await pendingRefund([{ role: 'finance' }]);
    const broken = open({ rolesOf });
    const expectUnavailable = async (result) => {
      await clock.advance(120_000);
      expect(await result).toMatchObject({ code: 'roles_unavailable', message: expect.stringContaining(says) });
    };
    const { id, digest } = proposal;
    await expectUnavailable(broken.approve(id, { scope: 'acme', digest, by: 'ann' }));
    const approver = async () => ({ decision: 'approve', by: 'ann', digest });
    await expectUnavailable(broken.ask(id, { scope: 'acme', approver }));
    ok(await approve('ann'));
    await expectUnavailable(apply(broken));
    expect(ran).toEqual([]);
    ok(await apply());
  });

  test.each(['reject', 'amend'])(
    'asked to confirm, a person without the role cannot %s an approval away',
    async (decision) => {
      const { gate, approve, proposal, status } = await pendingRefund([{ role: 'finance' }]);
      await approve('ann');
      const { id, digest } = proposal;
      const approver = async () => ({ decision, by: 'max', ...(decision === 'amend' && { digest, action: REFUND }) });
      expect(await gate.ask(id, { scope: 'acme', approver })).toMatchObject(refusal('not_an_approver'));
      expect(await status()).toBe('approved');
    },
  );

  test('rolesOf is not called where no rule names a role', async () => {
    const rolesOf = () => Promise.reject(new Error('called'));
    const { approve, apply } = await pendingRefund([{ named: ['ann'] }], { rolesOf });
    expect(ok(await approve('ann')).proposal.approvals[0].roles).toBeUndefined();
    ok(await apply());
  });
});

test('a request ends if a total has grown to demand more approvers, since its card did not say so', async () => {
  const rules = [{ verdict: 'ask', tool: 'refund', over: { sum: 'amount', max: 1000 }, approvers: 2 }];
  const { gate, handler, propose, approve, apply, ran } = await pendingRefund([], { config: { rules } });
  const { id, digest } = await propose(tool('refund', { amount: 800 }));
  ok(await gate.approve(id, { scope: 'acme', digest, by: 'max' }));
  ok(await gate.apply(id, handler, { scope: 'acme' }));
  ok(await approve('max'));
  expect(await apply()).toMatchObject(refusal('needs_approval'));
  expect(ran).toHaveLength(1);
});

describe('a request that a changed policy has reopened', () => {
  const SECOND = { verdict: 'ask', tool: 'refund', approvers: 2, reason: 'Refunds now take two people.' };

  /** Max has approved a refund under a policy without rules, and a server with `rules` has tried to run it. */
  async function reopened(rules, config = {}) {
    const made = await pendingRefund([], { config });
    const stricter = made.open({ policy: definePolicy({ root: '/project', rules }) });
    const { offers } = await made.review();
    ok(await made.approve('max'));
    expect(await made.apply(stricter)).toMatchObject(refusal('pending'));
    return { ...made, stricter, offers };
  }

  test.each([
    { before: 'asked', config: {} },
    { before: 'was allowed', config: { rules: [{ verdict: 'allow', tool: 'refund' }] } },
  ])('says why, and notifies people, if it $before before', async ({ config }) => {
    const { review, events } = await reopened([SECOND], config);
    expect((await review()).reasons.slice(-2)).toEqual([expect.stringContaining('policy has changed'), SECOND.reason]);
    expect(await events('reopened')).toMatchObject([{ asked: true }]);
  });

  test('keeps an approval that meets one of the new demands', async () => {
    const { approve, apply, stricter, review } = await reopened(asking({ role: 'manager' }, { role: 'finance' }).rules);
    expect(await review()).toMatchObject({
      approvers: [{ role: 'manager' }, { role: 'finance' }],
      approvals: [{ by: 'max' }],
    });
    ok(await approve('ann'));
    ok(await apply(stricter));
  });

  test('is neither offered nor released by "always allow"', async () => {
    const { gate, propose, apply, review, proposal, offers } = await reopened(asking({ role: 'finance' }).rules);
    const always = ({ id, digest }, by) =>
      gate.approve(id, { scope: 'acme', digest, by, always: { offer: offers[0].id, lasts: 'saved' } });
    ok(await always(await propose(REFUND), 'max'));
    expect(await apply()).toMatchObject(refusal('pending'));
    expect((await review()).offers).toEqual([]);
    expect(await always(proposal, 'ann')).toMatchObject(refusal('invalid'));
  });

  test('keeps its demands on a server whose policy allows it', async () => {
    const allowing = { rules: [{ verdict: 'allow', tool: 'refund' }] };
    const { approve, apply, roles } = await reopened(asking({ role: 'finance' }).rules, allowing);
    ok(await approve('ann'));
    roles.ann = [];
    expect(await apply()).toMatchObject(refusal('pending'));
  });

  test('passes its demands on to an amendment, unless the changed policy judges that', async () => {
    const rules = [{ verdict: 'ask', tool: 'refund', when: { amount: { gt: 100 } }, approvers: { role: 'finance' } }];
    const { answers, stricter } = await reopened(rules, { rules: [{ verdict: 'allow', tool: 'refund' }] });
    const { id, digest, ...first } = ok(await answers.amend('ann')).proposal;
    expect(first).toMatchObject({ status: 'pending', approvers: [{ role: 'finance' }] });
    const again = await stricter.amend(id, { scope: 'acme', by: 'ann', digest, action: tool('refund', { amount: 2 }) });
    expect(ok(again).proposal.approvers).toEqual([]);
  });

  test('keeps its demands, but not their reasons, when it is erased', async () => {
    const { gate, chat, review } = await reopened([SECOND]);
    ok(await gate.erase({ scope: 'acme', conversation: chat.id }));
    expect(await review()).toMatchObject({ approvers: [{ count: 2 }], reasons: [] });
  });
});

describe.each([{ role: 'finance' }, { named: ['ann', 'rae'] }])('with approvers %j', (demand) => {
  test.each([
    { by: 'ann', may: ['reject', 'amend', 'withdraw'] },
    { by: 'rae', may: ['reject', 'withdraw'] },
    { by: 'max', may: [] },
  ])('$by may $may, and mayAnswer says so', async ({ by, may }) => {
    for (const decision of ['reject', 'amend', 'withdraw']) {
      const { gate, answers, proposal, status } = await pendingRefund([demand]);
      const rights = ok(await gate.mayAnswer(proposal.id, { scope: 'acme', by }));
      expect(rights).toMatchObject({
        approve: by === 'ann',
        amend: may.includes('amend'),
        reject: may.includes('reject'),
      });
      const isAllowed = may.includes(decision);
      expect(await answers[decision](by)).toMatchObject(isAllowed ? { ok: true } : refusal('not_an_approver'));
      expect((await status()) === 'pending').toBe(!isAllowed);
    }
  });
});

describe('reminders and escalation', () => {
  const ESCALATING = { role: 'finance', escalate: { role: 'manager', afterMs: 4 * HOUR } };

  test('are recorded on time and once, however many servers consume', async () => {
    const { gate, open, clock, proposal, events } = await pendingRefund(
      [{ role: 'finance', remindEveryMs: 70_000, escalate: { role: 'manager', afterMs: 100_000 } }],
      { expiresAfterMs: 200_000 },
    );
    const seen = [];
    const keep = ({ type, at, role }) => seen.push([type, at - proposal.createdAt, role]);
    const consumers = await Promise.all([gate, open()].map((on) => on.consume('notify', keep)));
    await clock.advance(300_000);
    await Promise.all(consumers.map((consumer) => consumer.stop()));
    expect(seen).toEqual([
      ['reminded', 70_000, undefined],
      ['escalated', 100_000, 'manager'],
      ['reminded', 140_000, undefined],
      ['expired', 200_000, undefined],
    ]);
    expect(await events('reminded')).toHaveLength(2);
  });

  test('the other role may answer from the delay on, and the first still may', async () => {
    const { approve, apply, answers, clock, review } = await pendingRefund([{ ...ESCALATING, count: 2 }]);
    await clock.advance(4 * HOUR - 1);
    expect(await approve('max')).toMatchObject(refusal('not_an_approver'));
    expect(await answers.reject('max')).toMatchObject(refusal('not_an_approver'));
    expect((await review()).escalatedTo).toBeUndefined();
    await clock.advance(1);
    expect((await review()).escalatedTo).toEqual(['manager']);
    ok(await approve('max'));
    ok(await approve('ann'));
    ok(await apply());
  });

  test('an amendment stays escalated', async () => {
    const { gate, answers, clock } = await pendingRefund([ESCALATING]);
    await clock.advance(4 * HOUR);
    const { id, digest } = ok(await answers.amend('max')).proposal;
    expect(ok(await gate.approve(id, { scope: 'acme', digest, by: 'max' })).proposal.status).toBe('approved');
  });

  test('reminders that were missed become one', async () => {
    const { clock, status, events } = await pendingRefund([{ remindEveryMs: HOUR }]);
    await clock.advance(5.5 * HOUR);
    await Promise.all([status(), status()]);
    expect(await events('reminded')).toMatchObject([{ waitedMs: 5.5 * HOUR }]);
    await clock.advance(0.5 * HOUR);
    await status();
    expect(await events('reminded')).toHaveLength(2);
  });

  test('a demand that is met neither reminds nor escalates', async () => {
    const { approve, clock, status, events } = await pendingRefund([
      { ...ESCALATING, remindEveryMs: HOUR },
      { role: 'legal' },
    ]);
    await approve('ann');
    await clock.advance(5 * HOUR);
    expect(await status()).toBe('pending');
    expect([...(await events('reminded')), ...(await events('escalated'))]).toEqual([]);
  });
});

test('events say which tool was called, how long people took, and how long it ran', async () => {
  const { gate, approve, clock, proposal } = await pendingRefund();
  for (const by of ['ann', 'bob']) await clock.advance(HOUR).then(() => approve(by));
  ok(await gate.apply(proposal.id, () => clock.advance(250), { scope: 'acme' }));
  const { events } = ok(await gate.audit({ scope: 'acme', after: 1 }));
  expect(
    events.map(({ type, tool, asked, waitedMs, durationMs }) => [type, tool, asked, waitedMs, durationMs]),
  ).toEqual([
    ['proposed', 'refund', true, undefined, undefined],
    ['answered', 'refund', true, HOUR, undefined],
    ['approved', 'refund', true, 2 * HOUR, undefined],
    ['running', 'refund', true, undefined, undefined],
    ['applied', 'refund', true, undefined, 250],
  ]);
});
