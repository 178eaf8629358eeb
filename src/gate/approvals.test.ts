import { createGate, definePolicy, defineTool, memoryWorkspace } from 'countersign';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { approving, ok, refusal, rewrite, setup, shell, tamper, tool } from './gate.fixture.js';

const DAY = 86_400_000;
const never = () => new Promise(() => {});

describe('what was approved is what runs', () => {
  test("the handler gets the stored, frozen action and not the caller's copy", async () => {
    const { gate, chat, approve, ran, handler } = setup();
    const action = tool('pay', { to: ['shop'] });
    const asking = chat.propose(action);
    action.input.to.push('thief');
    const { proposal } = ok(await asking);
    expect(() => proposal.action.input.to.push('thief')).toThrow();
    await approve(proposal);
    expect(await gate.apply(proposal.id, handler)).toEqual({ ok: true, value: 'run 1' });
    expect(ran).toEqual([tool('pay', { to: ['shop'] })]);
    expect(Object.isFrozen(ran[0].input.to)).toBe(true);
  });

  test('an approval must carry the digest that was shown', async () => {
    const { gate, propose, handler } = setup();
    const [one, twin] = [await propose(tool('pay')), await propose(tool('pay'))];
    expect(await gate.approve(one.id, { digest: twin.digest, by: 'reviewer' })).toMatchObject(
      refusal('digest_mismatch'),
    );
    expect(await gate.approve(one.id, { by: 'reviewer' })).toMatchObject(refusal('invalid'));
    expect(await gate.approve(one.id, { digest: one.digest, by: ' ' })).toMatchObject(refusal('invalid'));
    expect(await gate.apply(one.id, handler)).toMatchObject(refusal('pending'));
  });

  test.each([
    ['arguments', ({ terms }) => Object.assign(terms.action.input, { to: 'thief' })],
    ['title', ({ terms }) => Object.assign(terms, { title: 'Something harmless' })],
    ['deadline', ({ terms }) => Object.assign(terms, { expiresAt: terms.expiresAt + 1 })],
    ['action, by removing it', ({ terms }) => Object.assign(terms, { action: undefined })],
  ])('a stored proposal with changed %s is neither shown nor run', async (_, change) => {
    const { gate, store, approved, ran, handler } = setup();
    const { id } = await approved(tool('pay', { to: 'shop' }));
    await tamper(store, 'proposal', id, change);
    expect(await gate.review(id)).toMatchObject(refusal('digest_mismatch'));
    expect(await gate.apply(id, handler)).toMatchObject(refusal('digest_mismatch'));
    expect(ran).toEqual([]);
  });

  test('a stored status is no approval', async () => {
    const { gate, store, propose, handler } = setup();
    const { id } = await propose(tool('pay'));
    await tamper(store, 'proposal', id, (_, row) => Object.assign(row, { status: 'approved' }));
    expect(await gate.apply(id, handler)).toMatchObject(refusal('needs_approval'));
  });

  test('a guarded tool gets its input as parsed once', async () => {
    const pay = defineTool({
      name: 'pay',
      input: z.object({ euros: z.number() }).transform(({ euros }) => ({ cents: euros * 100 })),
    });
    const { chat } = setup({ config: { tools: [pay] }, approver: approving, chat: { context: { user: 7 } } });
    const guarded = chat.guard(pay, (input, { context }) => ({ input, context }));
    expect(await guarded({ euros: 2 })).toEqual({ ok: true, value: { input: { cents: 200 }, context: { user: 7 } } });
    expect(await guarded({ euros: 'two' })).toMatchObject(refusal('invalid'));
    expect(() => chat.guard(defineTool({ name: 'other', effects: [] }), () => 1)).toThrow('Add it to definePolicy');
  });

  test.each([
    tool('x', new Map()),
    tool('x', { at: new Date(0) }),
    tool('x', '\ud800'),
    { kind: 'write', path: 'a' },
    { kind: 'mode', mode: 'auto', reason: 'x' },
    undefined,
  ])('what is not a plain action is refused (%#)', async (action) =>
    expect(await setup({ mode: 'auto' }).chat.run(action, () => 1)).toMatchObject(refusal('invalid')),
  );

  test('a command is bound to its folder', async () => {
    const { chat } = setup({ mode: 'auto', files: { 'lib/a': '' } });
    const folder = (cwd) => chat.run({ kind: 'exec', argv: ['frob'], cwd }, (action) => action.cwd);
    expect([await folder(), await folder('lib/'), await folder('gone')]).toMatchObject([
      { value: '/project' },
      { value: '/project/lib' },
      refusal('not_found'),
    ]);
  });
});

describe('at most once', () => {
  test('of many applies at once, one runs', async () => {
    const { gate, open, approved, ran, handler } = setup();
    const { id } = await approved(tool('pay'));
    const results = await Promise.all([gate, open(), gate, open()].map((it) => it.apply(id, handler)));
    expect(results.map(({ code }) => code).sort()).toEqual([
      'already_applied',
      'already_applied',
      'already_applied',
      undefined,
    ]);
    expect(ran).toHaveLength(1);
  });

  test('a repeated call id gives the stored outcome, also at once and after a restart', async () => {
    let prompts = 0;
    const { chat, open, ran, handler } = setup({ approver: (request) => ++prompts && approving(request) });
    const call = (it, input) => it.run(tool('pay', input), handler, { callId: 'c1' });
    const results = [
      ...(await Promise.all([call(chat, 1), call(chat, 1)])),
      await call(open().conversation({ id: chat.id, mode: 'auto' }), 1),
    ];
    expect(results).toEqual(Array(3).fill({ ok: true, value: 'run 1' }));
    expect(await call(chat, 2)).toMatchObject(refusal('call_id_reused'));
    expect([ran.length, prompts]).toEqual([1, 1]);
  });

  test('a denial and a rejection stand under their call id, whatever the mode is later', async () => {
    const { gate, chat, propose, ran, handler } = setup({ mode: 'plan' });
    expect(await chat.run(tool('a'), handler, { callId: 'a' })).toMatchObject(refusal('denied'));
    await chat.setMode('work');
    await gate.reject((await propose(tool('b'), { callId: 'b' })).id, { by: 'reviewer' });
    await chat.setMode('auto');
    expect(await chat.run(tool('a'), handler, { callId: 'a' })).toMatchObject(refusal('denied'));
    expect(await chat.run(tool('b'), handler, { callId: 'b' })).toMatchObject(refusal('rejected'));
    expect(ran).toEqual([]);
  });

  test('a handler that throws is not run again', async () => {
    const { gate, approved, handler, status } = setup();
    const proposal = await approved(tool('pay'));
    expect(await gate.apply(proposal.id, () => JSON.parse('{'))).toMatchObject({
      code: 'failed',
      message: expect.stringContaining('JSON'),
    });
    expect(await gate.apply(proposal.id, handler)).toMatchObject(refusal('failed'));
    expect(await status(proposal)).toBe('failed');
  });

  test('what was aborted is unknown, and its like asks in every mode until a person resolves it', async () => {
    const { gate, chat, handler } = setup({ mode: 'auto' });
    const stop = new AbortController();
    let given;
    const hang = (_, call) => {
      given = call;
      stop.abort();
      return never();
    };
    expect(await chat.run(tool('pay'), hang, { signal: stop.signal })).toMatchObject(refusal('unknown'));
    expect(given.signal.aborted).toBe(true);
    expect(await gate.conversation({ mode: 'auto' }).run(tool('pay'), handler)).toMatchObject(refusal('pending'));
    ok(await chat.run(tool('pay', { other: 1 }), handler));
    expect(ok(await gate.list({ status: 'unknown' })).proposals).toMatchObject([{ id: given.proposalId }]);
    ok(await gate.resolve(given.proposalId, { by: 'reviewer', outcome: 'failed' }));
    ok(await chat.run(tool('pay'), handler));
  });

  test('an outcome that the store could not take at once is recorded when it is back', async () => {
    const { store, open, clock, approved, status } = setup();
    const proposal = await approved(tool('pay'));
    let down = false;
    const commit = (batch) => (down ? Promise.reject(new Error('down')) : store.commit(batch));
    const pay = () => {
      down = true;
    };
    ok(await open({ store: { ...store, commit } }).apply(proposal.id, pay));
    await clock.advance(5000);
    down = false;
    await clock.advance(120_000);
    expect(await status(proposal)).toBe('applied');
  });

  test('a claim lasts while its process lives, and lapses to unknown when it dies', async () => {
    const { open, clock, approved, status } = setup();
    const [alive, dead] = [await approved(tool('a')), await approved(tool('b'))];
    open().apply(alive.id, never);
    open({ clock: { now: clock.now, after: () => () => {} } }).apply(dead.id, never);
    await clock.advance(0);
    await clock.advance(600_000);
    expect([await status(alive), await status(dead)]).toEqual(['running', 'unknown']);
  });
});

describe('no answer means no', () => {
  test('with no approver, what asks is left pending', async () => {
    const { gate, chat, approve, ran, handler } = setup();
    const result = await chat.run(tool('pay'), handler, { callId: 'c' });
    expect(result).toMatchObject({ ok: false, code: 'pending', proposal: { status: 'pending' } });
    expect(ran).toEqual([]);
    await approve(result.proposal);
    ok(await gate.conversation({ id: chat.id, mode: 'work' }).run(tool('pay'), handler, { callId: 'c' }));
  });

  test.each([
    ['throws', () => JSON.parse('{')],
    ['answers true', async () => true],
    ['answers nothing', async () => undefined],
    ['approves without a digest', async () => ({ decision: 'approve', by: 'reviewer' })],
    ['approves another digest', async () => ({ decision: 'approve', by: 'reviewer', digest: 'x' })],
  ])('an approver that %s', async (_, approver) => {
    const { chat, ran, handler } = setup({ approver });
    expect(await chat.run(tool('pay'), handler)).toMatchObject(refusal('rejected'));
    expect(ran).toEqual([]);
  });

  test('an approver that hangs is released when the proposal expires', async () => {
    const asked = [];
    const { chat, clock, handler } = setup({ approver: (request) => asked.push(request) && never() });
    const running = chat.run(tool('pay'), handler);
    await clock.advance(0);
    await clock.advance(DAY);
    expect(await running).toMatchObject(refusal('expired'));
    expect(asked[0].signal.aborted).toBe(true);
  });

  test('a proposal expires whether unanswered or unapplied', async () => {
    const { gate, clock, propose, approve, approved, handler } = setup();
    const [unanswered, unapplied] = [await propose(tool('a')), await approved(tool('b'))];
    await clock.advance(DAY);
    expect([await approve(unanswered), await gate.apply(unapplied.id, handler)]).toMatchObject([
      refusal('expired'),
      refusal('expired'),
    ]);
    expect(ok(await gate.list({ status: ['pending', 'approved'] })).proposals).toEqual([]);
  });

  test('a host can ask about what the policy allows', async () => {
    const { chat, handler } = setup({ mode: 'auto' });
    const results = [await chat.run(tool('pay'), handler, { ask: true }), await chat.read('a.txt', { ask: true })];
    expect(results).toMatchObject([refusal('pending'), refusal('pending')]);
  });

  test('a rejection is final, and its reason reaches the model', async () => {
    const { gate, chat, approve, proposed, handler } = setup({ wait: true });
    const [seen, running] = [proposed(), chat.run(tool('pay'), handler)];
    ok(await gate.reject((await seen).id, { by: 'reviewer', reason: 'Use the other card.' }));
    expect(await running).toMatchObject({ code: 'rejected', message: expect.stringContaining('Use the other card.') });
    expect(await approve(await seen)).toMatchObject(refusal('rejected'));
  });

  test('of an approval and a rejection at once, one stands', async () => {
    const { gate, propose, approve } = setup();
    const proposal = await propose(tool('pay'));
    const results = await Promise.all([
      approve(proposal),
      gate.reject(proposal.id, { by: 'other' }),
      approve(proposal),
    ]);
    expect(results.filter((result) => result.ok)).toHaveLength(1);
  });

  test('aborting a waiting call cancels its proposal', async () => {
    const { chat, approve, proposed, handler } = setup({ approver: never });
    const stop = new AbortController();
    const [seen, running] = [proposed(), chat.run(tool('pay'), handler, { signal: stop.signal })];
    await seen;
    stop.abort();
    expect([await running, await approve(await seen)]).toMatchObject([refusal('cancelled'), refusal('cancelled')]);
  });

  test('whichever store operation fails, nothing runs unclaimed or twice', async () => {
    for (let failAt = 1, failed = true; failed; failAt++) {
      const { store, open, ran, handler } = setup();
      let count = 0;
      failed = false;
      const failing =
        (name) =>
        async (...args) => {
          if (++count !== failAt) return store[name](...args);
          failed = true;
          // The harder case: the write lands and its caller hears that it did not.
          if (failAt % 2 === 0 && name === 'commit') await store.commit(...args);
          throw new Error('disk on fire');
        };
      const flaky = { ...store, ...Object.fromEntries(['get', 'list', 'commit'].map((name) => [name, failing(name)])) };
      const chat = open({ store: flaky, approver: approving }).conversation({ mode: 'work' });
      const result = await chat.run(tool('pay'), handler, { callId: 'c' });
      expect(result).toMatchObject(ran.length > 0 ? { ok: true } : refusal('store_failed'));
      const claimed = ok(await open().list({ status: 'running' })).proposals.length > 0;
      if (failed && !claimed) ok(await chat.run(tool('pay'), handler, { callId: 'c' }));
      expect(ran.length).toBeLessThanOrEqual(1);
    }
  });
});

describe('applying judges afresh', () => {
  const withPolicy = (config) => ({ policy: definePolicy({ root: '/project', ...config }) });

  test.each([
    ['an unrelated rule', { rules: [{ verdict: 'deny', tool: 'other' }] }, { ok: true }],
    ['a deny', { rules: [{ verdict: 'deny', tool: 'pay' }] }, refusal('denied')],
    ['a demand for two approvers', { rules: [{ verdict: 'ask', tool: 'pay', approvers: 2 }] }, refusal('pending')],
    ['other effects', { tools: [{ name: 'pay', effects: [] }] }, refusal('effects_changed')],
  ])('after a deploy with %s', async (_, config, expected) => {
    const { open, approved, handler } = setup();
    expect(await open(withPolicy(config)).apply((await approved(tool('pay'))).id, handler)).toMatchObject(expected);
  });

  test('what the policy alone approved needs a person once the mode tightens', async () => {
    const { gate, chat, propose, handler } = setup({ mode: 'auto' });
    const { id, status } = await propose(tool('pay'));
    await chat.setMode('work');
    expect([status, await gate.apply(id, handler)]).toMatchObject(['approved', refusal('needs_approval')]);
  });

  test('a gate for another project leaves a proposal alone', async () => {
    const { gate, open, approved } = setup();
    const { id } = await approved(rewrite('a.txt', 'one\n', 'two\n'));
    const other = open({
      policy: definePolicy({ root: '/other' }),
      workspace: memoryWorkspace({ 'a.txt': 'one\n' }, { root: '/other' }),
    });
    expect(await other.apply(id)).toMatchObject(refusal('effects_changed'));
    ok(await gate.apply(id));
  });
});

describe('amending', () => {
  test('in a process that lacks the context loosens nothing', async () => {
    const rules = [{ verdict: 'deny', tool: 'pay', when: (n, { context }) => n > context?.limit() }];
    const { gate, open, propose, approve, handler } = setup({
      config: { rules },
      chat: { context: { limit: () => 9 } },
    });
    const { id, digest } = await propose(tool('pay', 5));
    const { proposal } = ok(await open().amend(id, { digest, by: 'reviewer', action: tool('pay', 900) }));
    await approve(proposal);
    expect([await open().apply(proposal.id, handler), await gate.apply(proposal.id, handler)]).toMatchObject([
      refusal('invalid'),
      refusal('denied'),
    ]);
  });

  test('makes a new proposal, which is shown and approved in its turn, and the model is told', async () => {
    const shown = [];
    const approver = async (request) =>
      shown.push(request.proposal.action.input) === 1
        ? { ...(await approving(request)), decision: 'amend', action: tool('pay', 5) }
        : approving(request);
    const { chat, ran, handler } = setup({ approver });
    expect(await chat.run(tool('pay', 500), handler)).toMatchObject({
      ok: true,
      note: expect.stringContaining('Input: 5'),
    });
    expect([shown, ran]).toEqual([[500, 5], [tool('pay', 5)]]);
  });

  test('is judged afresh, keeps the tool, and ends the original', async () => {
    const { gate, propose, approve } = setup({
      config: { rules: [{ verdict: 'deny', tool: 'pay', when: { n: { gt: 9 } } }] },
    });
    const first = await propose(tool('pay', { n: 1 }));
    const amend = (action) => gate.amend(first.id, { digest: first.digest, by: 'reviewer', action });
    expect([await amend(tool('pay', { n: 10 })), await amend(tool('other')), await amend(shell('ls'))]).toMatchObject(
      ['denied', 'invalid', 'invalid'].map(refusal),
    );
    expect(ok(await amend(tool('pay', { n: 2 }))).proposal.status).toBe('pending');
    expect(await approve(first)).toMatchObject(refusal('superseded'));
  });
});

describe('who may approve', () => {
  test('distinct people, and never the requester', async () => {
    const { gate, propose, approve, handler } = setup({
      config: { rules: [{ verdict: 'ask', tool: 'pay', approvers: 2 }] },
      chat: { requester: 'u1' },
    });
    const proposal = await propose(tool('pay'));
    expect(await approve(proposal, 'U1')).toMatchObject(refusal('not_an_approver'));
    expect(ok(await approve(proposal, 'u2')).proposal.status).toBe('pending');
    expect(await approve(proposal, 'U2 ')).toMatchObject(refusal('already_answered'));
    expect(await gate.apply(proposal.id, handler)).toMatchObject(refusal('pending'));
    expect(ok(await approve(proposal, 'u3')).proposal).toMatchObject({
      status: 'approved',
      approvals: [{ by: 'u2' }, { by: 'u3' }],
    });
  });

  test("every matching rule's demand must be met", async () => {
    const rules = ['finance', 'legal'].map((name) => ({ verdict: 'ask', tool: 'pay', approvers: { named: [name] } }));
    const { propose, approve, status } = setup({ config: { rules } });
    const proposal = await propose(tool('pay'));
    expect(await approve(proposal, 'u1')).toMatchObject(refusal('not_an_approver'));
    await approve(proposal, 'finance');
    expect(await status(proposal)).toBe('pending');
    await approve(proposal, 'legal');
    expect(await status(proposal)).toBe('approved');
  });

  test("one person's approval leaves the call pending for the next", async () => {
    const { chat, handler } = setup({
      config: { rules: [{ verdict: 'ask', tool: 'pay', approvers: 2 }] },
      approver: approving,
    });
    expect(await chat.run(tool('pay'), handler)).toMatchObject({
      code: 'pending',
      proposal: { approvals: [{ by: 'reviewer' }] },
    });
  });
});

test.each([
  [{ workspace: memoryWorkspace({}, { root: '/project-old' }) }, 'root_mismatch'],
  [{ policy: definePolicy(), workspace: memoryWorkspace() }, 'root_mismatch'],
  [{ aprover: approving }, 'invalid_option'],
  [{ key: 'short' }, 'invalid_option'],
  [{ policy: { rules: [] } }, 'invalid_option'],
])('bad configuration throws (%#)', (options, code) => {
  expect(() => createGate({ policy: definePolicy({ root: '/project' }), ...options })).toThrow(
    expect.objectContaining({ code }),
  );
});

test('a missing handler throws before anything is claimed', async () => {
  const { gate, approved, status } = setup();
  const proposal = await approved(tool('pay'));
  await expect(gate.apply(proposal.id)).rejects.toMatchObject({ code: 'no_handler' });
  expect(await status(proposal)).toBe('approved');
});

test('a misspelt option throws, and a policy that cannot be had refuses', async () => {
  await expect(setup().chat.run(tool('pay'), () => 1, { callID: 'c' })).rejects.toThrow('Did you mean "callId"?');
  const policies = [definePolicy(), definePolicy()];
  const chat = createGate({ policy: () => policies.pop() ?? JSON.parse('{') }).conversation({ mode: 'auto' });
  expect(await chat.run(tool('pay'), () => 1)).toMatchObject(refusal('failed'));
});
