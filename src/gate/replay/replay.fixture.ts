import { definePolicy, defineTool } from 'countersign';
import * as fc from 'fast-check';
import { expect } from 'vitest';
import * as z from 'zod';
import { ok, rewrite, setup, shell, tool } from '../gate.fixture.js';
import { DAY, HOUR } from '../time.js';

export const policyOf = (config) => definePolicy({ root: '/project', ...config });

/** A policy that uses all that a verdict can depend on. */
const CONFIG = {
  tools: [
    defineTool({ name: 'ticket', marks: ['untrusted', 'private'] }),
    defineTool({ name: 'lookup', vouches: ['email'] }),
    defineTool({ name: 'send', sends: ['to'] }),
    defineTool({ name: 'refund', input: z.object({ order: z.string(), amount: z.number().transform((n) => n / 10) }) }),
    defineTool({ name: 'note', effects: ({ name }) => [{ kind: 'write', path: `notes/${name}` }] }),
  ],
  rules: [
    { verdict: 'allow', tool: ['ticket', 'lookup', 'send', 'refund', 'close'] },
    { verdict: 'ask', tool: 'refund', over: { sum: 'amount', max: 20, per: 'order', withinMs: DAY } },
    { verdict: 'deny', tool: 'refund', without: { tool: 'lookup', same: 'order' } },
    { verdict: 'ask', tool: 'close', marked: 'untrusted' },
    { verdict: 'deny', tool: 'close', when: (_, { context }) => context.tier === 'trial' },
    { verdict: 'ask', run: 'ls *', over: { max: 2, in: 'conversation' } },
    { verdict: 'deny', read: 'private/**' },
  ],
};
const FILES = { 'a.txt': 'one\n', '.env': 'MODE=test\n', 'private/b.txt': 'two\n', 'src/c.ts': '' };

const order = fc.constantFrom('A', 'B');
const address = fc.constantFrom('A@example.com', 'B@example.com', 'other@example.org');
const action = fc.oneof(
  order.map((order) => tool('lookup', { order })),
  fc.record({ order, amount: fc.constantFrom(50, 120, 190) }).map((input) => tool('refund', input)),
  address.map((to) => tool('send', { to })),
  fc.constantFrom(tool('ticket'), tool('close'), tool('note', { name: 'x' }), tool('other')),
  fc
    .constantFrom('ls src', 'cat .env', 'cat private/*', 'grep -r x src', 'npm test', 'rm -r src')
    .map((it) => shell(it)),
  fc.constantFrom(rewrite('new.txt', null, 'x'), { kind: 'fetch', url: 'https://example.org/a' }),
);
const who = fc.nat(2);
const step = fc.oneof(
  {
    weight: 9,
    arbitrary: fc.record({
      who,
      run: fc.array(action, { minLength: 1, maxLength: 3 }),
      answer: fc.nat(3),
      fails: fc.nat(5),
    }),
  },
  fc.record({ who, decide: action, reserve: fc.boolean() }),
  fc.record({ who, read: fc.constantFrom('a.txt', 'private/b.txt', '.env') }),
  fc.record({ who, mode: fc.constantFrom('plan', 'work', 'auto') }),
  fc.record({ who, mark: fc.constantFrom('untrusted', 'private') }),
  fc.record({ who, vouch: address }),
  fc.record({ revoke: fc.constant(true) }),
  fc.record({ wait: fc.constantFrom(1, 13 * HOUR) }),
);

async function play({ gate, clock, scope }, chats, { who = 0, ...step }) {
  const chat = chats[who];
  const approver = async ({ review: { digest, offers } }) => {
    if (step.answer === 0) return { decision: 'reject', by: 'kim' };
    const always = step.answer > 1 &&
      offers[0] && { offer: offers[0].id, lasts: step.answer > 2 ? 'saved' : 'conversation' };
    return { decision: 'approve', by: 'kim', digest, always: always || undefined };
  };
  function handler({ input }) {
    if (step.fails === 0) throw new Error('no');
    return { isError: step.fails === 1, email: `${input?.order}@example.com` };
  }
  const run = (it) => (it.kind === 'edit' ? chat.run(it, { approver }) : chat.run(it, handler, { approver }));
  if (step.run) await Promise.all(step.run.map(run));
  if (step.decide) await chat.decide(step.decide, { reserve: step.reserve });
  if (step.read) await chat.read(step.read);
  if (step.mode) await chat.setMode(step.mode);
  if (step.mark) await chat.mark(step.mark);
  if (step.vouch) await chat.vouch(step.vouch);
  if (step.wait) await clock.advance(step.wait);
  if (step.revoke) for (const { id } of ok(await gate.grants({ scope })).grants) await gate.revoke(id, { scope });
}

/** Plays random conversations on a store, and checks that the policy in force replays with no changes. */
export async function checkFaithful(store, numRuns, options = {}) {
  let [scopes, calls] = [0, 0];
  const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 25 }), async (steps) => {
    const scope = `tenant ${scopes++}`;
    const chat = { scope, context: { tier: 'paid' } };
    const world = setup({ store, config: CONFIG, files: FILES, chat, ...options });
    const child = world.chat.child({ mode: 'auto', rules: [{ verdict: 'ask', tool: 'lookup', when: { order: 'B' } }] });
    const other = world.open().conversation({ mode: 'work', scope, context: { tier: 'trial' } });
    for (const one of steps) await play({ ...world, scope }, [world.chat, child, other], one);
    const report = ok(await world.gate.replay(policyOf(CONFIG), { scope }));
    expect(report).toMatchObject({ changes: [], unreplayable: 0 });
    calls += report.calls;
  });
  await fc.assert(property, { seed: 7, numRuns, endOnFailure: true });
  expect(calls).toBeGreaterThan(numRuns * 10);
}

/** Checks that history which is rebuilt from the calls alone, in a replay and in a shadow, is what a gate would have had. */
export async function checkRebuilt(store, numRuns) {
  let scopes = 0;
  // The same verdicts, but nothing that the live policy found out can be reused.
  const respelled = policyOf({
    tools: [...CONFIG.tools, defineTool({ name: 'unused', marks: [] })],
    rules: CONFIG.rules.map((rule) => (rule.over?.sum ? { ...rule, tool: ['refund', 'unused'] } : rule)),
  });
  const inTurn = step.filter(({ decide }) => !decide).map((one) => ({ ...one, run: one.run?.slice(0, 1) }));
  const property = fc.asyncProperty(fc.array(inTurn, { minLength: 25, maxLength: 40 }), async (steps) => {
    const scope = `rebuilt ${scopes++}`;
    const world = setup({ store, config: CONFIG, files: FILES, chat: { scope, context: {} }, shadow: respelled });
    const chats = [world.chat, world.chat.child({ mode: 'auto' })];
    chats.push(world.open().conversation({ mode: 'work', scope, id: world.chat.id, context: {} }));
    for (const one of steps) await play({ ...world, scope }, chats, one);
    const report = ok(await world.gate.replay(respelled, { scope }));
    expect(report).toMatchObject({
      changes: [],
      unreplayable: 0,
      shadow: { calls: report.calls, failed: 0, changes: [] },
    });
  });
  await fc.assert(property, { seed: 11, numRuns, endOnFailure: true });
}
