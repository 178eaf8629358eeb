import { localApprovals } from 'countersign/transport';
import { createInbox, createInboxScreen } from 'countersign/ui';
import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ok, refusal, rewrite, setup, tool } from '../../gate/gate.fixture.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

const APPROVE = { decision: 'approve' };
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
/** Lets the gate's work reach the screen, while no time passes. */
const arrive = async () => {
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
};

async function screenWith(names, { reviewer, ...options } = {}) {
  const host = setup(options);
  const proposals = [];
  for (const name of names) {
    proposals.push(await host.propose(typeof name === 'string' ? tool(name) : name));
    await host.clock.advance(1);
  }
  const inbox = createInbox(localApprovals(host.gate, { by: 'ada', ...reviewer }));
  const screen = createInboxScreen(inbox);
  const stop = screen.subscribe(() => {});
  await arrive();
  await pass(1000);
  const shown = () => screen.getSnapshot().open.map(({ review }) => review);
  const rows = () => screen.getSnapshot().groups.flatMap(({ reviews }) => reviews.map(({ summary }) => summary));
  const answer = (given, cards = shown()) => screen.answer(cards, given, { timeStamp: performance.now() });
  return { ...host, proposals, inbox, screen, stop, shown, rows, answer };
}

test('whatever others do, only the card that has been open for a moment is approved', async () => {
  const steps = fc.constantFrom(
    'approve',
    'next',
    'previous',
    'wait',
    'arrives',
    'open is rejected',
    'first is rejected',
  );
  const property = fc.asyncProperty(fc.array(steps, { maxLength: 14 }), async (script) => {
    const { screen, gate, propose, shown, answer, stop, inbox } = await screenWith(['a', 'b', 'c']);
    const meant = [];
    let seen = shown()[0]?.id;
    for (const [index, step] of script.entries()) {
      const before = shown()[0]?.id;
      const other = step === 'open is rejected' ? before : inbox.getSnapshot().waiting[0]?.id;
      if (step === 'approve' && (await answer(APPROVE)).ok) meant.push(seen);
      if (step === 'next' || step === 'previous') screen.step(step === 'next' ? 1 : -1);
      if (step === 'arrives') await propose(tool(`new${index}`));
      if (step.endsWith('rejected') && other) await gate.reject(other, { by: 'bo' });
      if (step === 'wait') await pass(1000);
      await arrive();
      if (before && !['approve', 'next', 'previous'].includes(step)) expect(shown()[0].id).toBe(before);
      if (shown()[0]?.id !== before) seen = undefined;
      if (step === 'wait') seen = shown()[0]?.id;
    }
    stop();
    const approved = ok(await gate.list({ status: 'approved' })).proposals.map(({ id }) => id);
    expect(approved.toSorted()).toEqual(meant.toSorted());
  });
  await fc.assert(property, { numRuns: 40 });
});

test('an answer for a card that is not open, or with another digest, is not sent', async () => {
  const { answer, proposals, status, stop } = await screenWith(['a', 'b']);
  const [a, b] = proposals;
  for (const cards of [[b], [a, b], [{ ...a, digest: b.digest }], []])
    expect(await answer(APPROVE, cards)).toMatchObject(refusal('not_open'));
  expect([await status(a), await status(b)]).toEqual(['pending', 'pending']);
  stop();
});

test('a run of presses approves one request, however long it goes on', async () => {
  const { answer, gate, stop } = await screenWith(['a', 'b', 'c']);
  for (let n = 0; n < 20; n++) {
    await answer(APPROVE);
    await pass(300);
  }
  expect(ok(await gate.list({ status: 'approved' })).proposals).toHaveLength(1);
  stop();
});

test('a row that has just moved cannot be opened, and no row moves under the pointer', async () => {
  const { screen, gate, proposals, rows, stop } = await screenWith(['a', 'b', 'c', 'd']);
  screen.holdList();
  await gate.reject(proposals[1].id, { by: 'bo' });
  await arrive();
  expect(rows()).toHaveLength(4);
  await pass(1000);
  expect([rows(), screen.open(proposals[2].id)]).toEqual([['Calls a', 'Calls c', 'Calls d'], false]);
  await pass(1000);
  expect(screen.open(proposals[2].id)).toBe(true);
  stop();
});

test('a selection holds at most 25 requests, none of them folded, and takes no "always allow"', async () => {
  const long = rewrite('long.txt', null, 'line\n'.repeat(600));
  const { screen, proposals, shown, answer, stop } = await screenWith([long, ...'abcdefghijklmnopqrstuvwxyz']);
  const ids = proposals.map(({ id }) => id);
  screen.select(ids, true);
  expect(screen.getSnapshot()).toMatchObject({ selecting: false, refusal: expect.stringContaining('at most 25') });
  screen.select(ids.slice(0, 3), true);
  expect(shown().map(({ id }) => id)).toEqual(ids.slice(1, 3));
  await pass(1000);
  const always = { offer: shown()[0].offers[0].id, lasts: 'saved' };
  expect(await answer({ ...APPROVE, always })).toMatchObject(refusal('not_offered'));
  ok(await answer(APPROVE));
  expect(screen.getSnapshot().notices).toMatchObject([{ text: 'Approved: 2' }]);
  stop();
});

test('an earlier answer comes back as a notice if it fails', async () => {
  const { screen, gate, proposals, answer, stop } = await screenWith(['a', 'b']);
  ok(await answer(APPROVE));
  await pass(1000);
  ok(await answer(APPROVE));
  await gate.apply(proposals[0].id, () => Promise.reject(new Error('no')));
  await arrive();
  expect(screen.getSnapshot().notices).toMatchObject([
    { id: proposals[1].id, tone: 'neutral' },
    { id: proposals[0].id, tone: 'failure' },
  ]);
  stop();
});

test('an answer that comes too late is explained in words for a person, and the card stays', async () => {
  const { screen, inbox, gate, proposals, answer, shown, stop } = await screenWith(['a', 'b']);
  const { approve } = inbox;
  vi.spyOn(inbox, 'approve').mockImplementation(async (review) => {
    ok(await gate.reject(review.id, { by: 'bo' }));
    return approve(review);
  });
  expect(await answer(APPROVE)).toMatchObject(refusal('rejected'));
  await arrive();
  expect(screen.getSnapshot()).toMatchObject({
    refusal: expect.stringMatching(/^Your answer did not count/),
    open: [{ gone: true }],
  });
  expect(shown()[0].id).toBe(proposals[0].id);
  stop();
});

test('a viewer sees the grants as they change, and cannot withdraw one', async () => {
  const { inbox, gate, shown, screen, stop } = await screenWith(['a'], { reviewer: { role: 'viewer' } });
  expect(screen.getSnapshot().open[0].choices).toEqual([]);
  expect(ok(await inbox.loadGrants()).value).toEqual([]);
  const [{ id, digest, offers }] = shown();
  ok(await gate.approve(id, { by: 'bo', digest, always: { offer: offers[0].id, lasts: 'saved' } }));
  await arrive();
  const [grant] = inbox.getSnapshot().grants;
  expect(await inbox.revoke(grant)).toMatchObject(refusal('not_granted'));
  ok(await gate.revoke(grant.id, { by: 'bo' }));
  await arrive();
  expect(inbox.getSnapshot().grants).toEqual([]);
  stop();
});
