// What changes between the verdict and the run, and must stop it.
import { definePolicy, memoryStore } from 'countersign';
import { describe, expect, test } from 'vitest';
import { ok, refusal, rewrite, setup, shell, tool } from './gate.fixture.js';

const DAY = 86_400_000;
const edit = rewrite('a.txt', 'one\n', 'two\n');
const pay = tool('pay');
const never = () => new Promise(() => {});
const withRules = (...rules) => ({ policy: definePolicy({ root: '/project', rules }) });
/** The clock of a process that has died: it renews no claim. */
const stopped = ({ now }) => ({ clock: { now, after: () => () => {} } });

/** A gate in auto mode in which something happens once, while a validator runs in a phase. */
function interrupted(phase, happen) {
  const stop = new AbortController();
  let waiting = true;
  const validator = async (_, call) => {
    if (call.phase !== phase || !waiting) return true;
    waiting = false;
    await happen({ ...world, stop });
    return true;
  };
  const world = setup({ mode: 'auto', validators: [validator], expiresAfterMs: 1000 });
  return { ...world, child: world.chat.child({ mode: 'auto' }), signal: stop.signal };
}

describe.each([
  ["the parent's mode tightens", ({ chat }) => chat.setMode('plan'), 'denied'],
  ['the parent is cancelled', ({ chat }) => chat.cancel(), 'cancelled'],
  ['the caller aborts', ({ stop }) => stop.abort(), 'cancelled'],
])('if %s', (_, happen, code) => {
  test('while a call is judged, nothing is written', async () => {
    const { child, signal, workspace } = interrupted('review', happen);
    expect([await child.run(edit, { signal }), workspace.get('a.txt')]).toMatchObject([refusal(code), 'one\n']);
  });

  test('while a proposal is rechecked, nothing is written', async () => {
    const { gate, child, signal, workspace } = interrupted('write', happen);
    const { id } = ok(await child.propose(edit)).proposal;
    expect([await gate.apply(id, { signal }), workspace.get('a.txt')]).toMatchObject([refusal(code), 'one\n']);
  });
});

test('a proposal that expires while it is rechecked is not applied', async () => {
  const { gate, propose } = interrupted('write', ({ clock }) => clock.advance(1000));
  expect(await gate.apply((await propose(edit)).id)).toMatchObject(refusal('expired'));
});

test('a call that is aborted after its approval cannot be applied later', async () => {
  const { gate, chat, propose, signal } = interrupted('write', ({ stop }) => stop.abort());
  const { id } = await propose(edit, { callId: 'c' });
  expect([await chat.run(edit, { callId: 'c', signal }), await gate.apply(id)]).toMatchObject(
    ['cancelled', 'cancelled'].map(refusal),
  );
});

test('a call that is aborted while its claim is written does not reach the handler', async () => {
  const { open, store, approved, ran, handler } = setup();
  const { id } = await approved(pay);
  const stop = new AbortController();
  const commit = (batch) => stop.abort() ?? store.commit(batch);
  const result = await open({ store: { ...store, commit } }).apply(id, handler, { signal: stop.signal });
  expect([result, ran]).toMatchObject([refusal('cancelled'), []]);
});

test('a claim is kept alive after the answer to a renewal is lost', async () => {
  const { open, store, clock, approved, status } = setup();
  const proposal = await approved(pay);
  let losesAnswer = false;
  async function commit(batch) {
    const records = await store.commit(batch);
    if (!losesAnswer) return records;
    losesAnswer = false;
    throw new Error('the connection was lost');
  }
  await new Promise((started) => open({ store: { ...store, commit } }).apply(proposal.id, () => started() ?? never()));
  losesAnswer = true;
  for (let renewal = 0; renewal < 9; renewal++) await clock.advance(20_000);
  expect(await status(proposal)).toBe('running');
});

describe('a recheck', () => {
  test('that refuses is final, whatever the mode is later', async () => {
    const { gate, chat, approved, handler } = setup();
    const { id } = await approved(pay);
    for (const mode of ['plan', 'auto']) {
      await chat.setMode(mode);
      expect(await gate.apply(id, handler)).toMatchObject(refusal('denied'));
    }
  });

  test('refuses what the policy alone approved, once its like is in doubt', async () => {
    const { gate, open, clock, propose, handler } = setup({ mode: 'auto' });
    const [lost, twin] = [await propose(pay), await propose(pay)];
    open(stopped(clock)).apply(lost.id, never);
    await clock.advance(60_000);
    expect(await gate.apply(twin.id, handler)).toMatchObject(refusal('needs_approval'));
  });

  test('refuses what a grant approved, once that is revoked', async () => {
    const { gate, propose, handler } = setup();
    const first = await propose(pay);
    const always = { offer: ok(await gate.review(first.id)).review.offers[0].id, lasts: 'saved' };
    ok(await gate.approve(first.id, { digest: first.digest, by: 'reviewer', always }));
    const { id, status } = await propose(pay);
    ok(await gate.revoke(ok(await gate.grants()).grants[0].id));
    expect([status, await gate.apply(id, handler)]).toMatchObject(['approved', refusal('needs_approval')]);
  });

  test("does not count the requester's approval towards a new demand", async () => {
    const { open, approved, handler } = setup({ chat: { requester: 'reviewer' } });
    const later = open(withRules({ verdict: 'ask', tool: 'pay', approvers: 1 }));
    expect(await later.apply((await approved(pay)).id, handler)).toMatchObject({
      code: 'pending',
      proposal: { approvals: [] },
    });
  });

  test('gives predicates the context that was stored, or the one that is passed', async () => {
    const { open, approved, handler } = setup({ chat: { context: { user: 1 } } });
    const barring = (user) =>
      open(withRules({ verdict: 'deny', tool: 'pay', when: (_, { context }) => context?.user === user }));
    expect([
      await barring(1).apply((await approved(pay)).id, handler),
      await barring(2).apply((await approved(pay)).id, handler, { context: { user: 2 } }),
    ]).toMatchObject(['denied', 'denied'].map(refusal));
  });

  test('refuses a mode that the policy no longer has', async () => {
    const { chat, open, approve } = setup({ config: { modes: { own: { base: 'auto' } } } });
    const { proposal } = await chat.requestMode('own', { reason: 'Speed.' });
    await approve(proposal);
    expect(await open(withRules()).apply(proposal.id)).toMatchObject(refusal('stale'));
  });

  test.each([
    ['leads elsewhere', { ok: true, path: 'other', type: 'folder' }, 'effects_changed'],
    ['is gone', { ok: true, path: 'lib', type: null }, 'not_found'],
  ])('refuses a command whose folder %s', async (_, found, code) => {
    const { open, workspace, approved, handler } = setup({ files: { 'lib/a': '' } });
    const { id } = await approved(shell('frob', { cwd: 'lib' }));
    const locate = async (path) => (path === 'lib' ? found : workspace.locate(path));
    expect(await open({ workspace: { ...workspace, locate } }).apply(id, handler)).toMatchObject(refusal(code));
  });
});

test('a link that is turned after the verdict leads no edit to a file that was not judged', async () => {
  const { open, store, workspace } = setup({ files: { 'a.txt': 'one\n', '.git/config': 'one\n' } });
  let turned = false;
  const locate = (path) => workspace.locate(turned && path === 'a.txt' ? '.git/config' : path);
  // Grants are read after the paths are judged, and before the edit is worked out.
  const list = (query) => {
    turned ||= query.kind === 'grant' && query.scope !== undefined;
    return store.list(query);
  };
  const chat = open({ workspace: { ...workspace, locate }, store: { ...store, list } }).conversation({ mode: 'work' });
  const changes = [...edit.changes, { path: 'b.txt', base: null, content: '' }];
  expect(await chat.propose({ kind: 'edit', changes })).toMatchObject(refusal('stale'));
});

test('of two applies of a mode switch at once, one counts', async () => {
  const { gate, chat, approve } = setup();
  const { proposal } = await chat.requestMode('auto', { reason: 'Speed.' });
  await approve(proposal);
  const results = await Promise.all([gate.apply(proposal.id), gate.apply(proposal.id)]);
  expect(results.map(({ code }) => code).sort()).toEqual(['already_applied', undefined]);
});

test('a mode that the host tightens during another write is tightened', async () => {
  const { chat } = setup({ mode: 'auto' });
  await chat.mode();
  await Promise.all([chat.requestMode('work', { reason: 'Care.' }), chat.setMode('work'), chat.setMode('plan')]);
  expect(await chat.run(edit)).toMatchObject(refusal('denied'));
});

describe('cancelling', () => {
  test('ends the open proposals of every descendant, and holds against another write', async () => {
    const { chat, approved, status } = setup();
    const { proposal } = ok(await chat.child({ mode: 'work' }).propose(pay));
    const own = await approved(pay);
    await Promise.all([chat.setMode('auto'), chat.cancel(), chat.setMode('auto')]);
    expect([await status(proposal), await status(own), await chat.run(edit)]).toMatchObject([
      'cancelled',
      'cancelled',
      refusal('cancelled'),
    ]);
  });

  test('stops a handler in another process', async () => {
    const { chat, open, clock, approved } = setup();
    let result;
    open()
      .apply((await approved(pay)).id, never)
      .then((outcome) => {
        result = outcome;
      });
    await clock.advance(0);
    await chat.cancel();
    await clock.advance(60_000);
    expect(result).toMatchObject(refusal('unknown'));
  });

  test('stops an approved proposal even if the process dies after its first write', async () => {
    const { gate, chat, open, store, approved, handler } = setup();
    const { id } = await approved(pay);
    await open({ store: { ...store, list: () => Promise.reject(new Error('down')) } })
      .conversation({ id: chat.id, mode: 'work' })
      .cancel();
    expect(await gate.apply(id, handler)).toMatchObject(refusal('cancelled'));
  });
});

describe('an edit whose end was not seen', () => {
  const two = { kind: 'edit', changes: [...edit.changes, { path: 'b.txt', base: null, content: '' }] };

  test.each([
    ['whose workspace threw', async () => JSON.parse('{')],
    ['that is half written', (workspace) => workspace.set('b.txt', '') ?? never()],
  ])('and %s is unknown, and its like asks', async (_, commit) => {
    const { chat, open, clock, workspace, propose, status } = setup({ mode: 'auto' });
    const proposal = await propose(two);
    open({ workspace: { ...workspace, commit: () => commit(workspace) }, ...stopped(clock) }).apply(proposal.id);
    await clock.advance(60_000);
    expect(await status(proposal)).toBe('unknown');
    workspace.set('b.txt', null);
    expect(await chat.run(two)).toMatchObject(refusal('pending'));
  });

  test('is settled only once its claim has lapsed, by a gate that can see its files at rest', async () => {
    const { open, clock, workspace, propose, status } = setup({ mode: 'auto' });
    const proposal = await propose(edit);
    open({ workspace: { ...workspace, commit: never }, ...stopped(clock) }).apply(proposal.id);
    await clock.advance(0);
    expect(await status(proposal)).toBe('running');
    const later = { clock: { ...clock, now: () => clock.now() + 60_000 } };
    for (const blind of [
      { workspace: undefined },
      { workspace: { ...workspace, root: '/other' }, policy: definePolicy({ root: '/other' }) },
      { workspace: { ...workspace, recover: async () => ({ ok: true, busy: true }) } },
      { workspace: { ...workspace, recover: async () => ({ ok: false, code: 'io_failed', message: '' }) } },
    ])
      expect(ok(await open({ ...later, ...blind }).get(proposal.id)).proposal.status).toBe('running');
  });

  test('keeps its like in doubt from the moment that its claim lapses', async () => {
    const { open, clock, workspace, propose } = setup({ mode: 'auto' });
    open({ workspace: { ...workspace, commit: never }, ...stopped(clock) }).apply((await propose(edit)).id);
    await clock.advance(60_000);
    const busy = open({ workspace: { ...workspace, recover: async () => ({ ok: true, busy: true }) } });
    expect(await busy.conversation({ mode: 'auto' }).run(edit)).toMatchObject(refusal('pending'));
  });

  test('is unknown where a file cannot be read', async () => {
    const { open, clock, workspace, propose } = setup({ mode: 'auto' });
    const { id } = await propose(rewrite('b.txt', null, ''));
    open({ workspace: { ...workspace, commit: never }, ...stopped(clock) }).apply(id);
    await clock.advance(60_000);
    const read = async () => ({ ok: false, code: 'io_failed', message: '' });
    expect(ok(await open({ workspace: { ...workspace, read } }).get(id)).proposal.status).toBe('unknown');
  });
});

describe('an unknown outcome', () => {
  const lose = async ({ chat }, how) => {
    const stop = new AbortController();
    await chat.run(pay, () => stop.abort() ?? never(), { signal: stop.signal, ...how });
  };

  test('is kept however old it is and however short of room the store is', async () => {
    const world = setup({ mode: 'auto', store: memoryStore({ history: 2 }), revertWindowMs: 0 });
    const { gate, chat, clock, handler } = world;
    await lose(world);
    await clock.advance(8 * DAY);
    ok(await gate.get(ok(await gate.list()).proposals[0].id));
    for (let n = 0; n < 10; n++) ok(await chat.run(tool('x', n), handler));
    expect(await chat.run(pay, handler)).toMatchObject(refusal('pending'));
  });

  test('also stops the same action that was allowed before it', async () => {
    const world = setup({ mode: 'auto' });
    const { id } = await world.propose(pay);
    await lose(world);
    expect((await world.gate.apply(id, world.handler)).ok).toBe(false);
    expect(world.ran).toEqual([]);
  });

  test('is not cleared by an approver that fails after someone else has answered', async () => {
    const { gate, open, store, approve, status } = setup();
    let proposal;
    const approver = async (request) => {
      ({ proposal } = await approve(request.proposal));
      const stop = new AbortController();
      await gate.apply(proposal.id, () => stop.abort() ?? never(), { signal: stop.signal });
      throw new Error('no screen');
    };
    const unaware = open({ approver, store: { ...store, watch: async () => () => {} } });
    await unaware.conversation({ mode: 'work' }).run(pay, () => 1);
    expect(await status(proposal)).toBe('unknown');
  });

  test('that a person resolved as failed stays a failure under its call id', async () => {
    const world = setup({ mode: 'auto' });
    const { gate, chat, handler } = world;
    await lose(world, { callId: 'c' });
    ok(await gate.resolve(ok(await gate.list()).proposals[0].id, { by: 'reviewer', outcome: 'failed' }));
    expect(await chat.run(pay, handler, { callId: 'c' })).toMatchObject(refusal('failed'));
  });
});

test('a conversation in use keeps its mode however short of room the store is', async () => {
  const { gate, chat, clock } = setup({ mode: 'plan', store: memoryStore({ history: 0 }) });
  await chat.mode();
  await clock.advance(2 * DAY);
  await chat.mode();
  expect(await gate.conversation({ id: chat.id, mode: 'auto' }).run(edit)).toMatchObject(refusal('denied'));
});

test('a clock that is broken expires a proposal', async () => {
  const { open, clock, approved, ran, handler } = setup();
  const { id } = await approved(pay);
  await open({ clock: { ...clock, now: () => Number.NaN } }).apply(id, handler);
  expect(ran).toEqual([]);
});
