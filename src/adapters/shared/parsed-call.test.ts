import { expect, test } from 'vitest';
import * as z from 'zod';
import { tool } from '../../gate/gate.fixture.js';
import { desk } from './desk.fixture.js';
import { parsedCall } from './parsed-call.js';

const schema = z.object({ amount: z.number().max(100), unit: z.string().default('EUR') });

async function amendedTo(input) {
  const { gate, chat, approve, ran, execute } = desk();
  const call = parsedCall(chat, {
    name: 'pay',
    input: { amount: 1, unit: 'EUR' },
    parse: (value) => ({ ...schema.safeParse(value), value: schema.safeParse(value).data }),
    execute: (amended) => execute(amended.parsed),
  });
  const { id, digest } = (await call.run({ callId: 'a' })).proposal;
  const { proposal } = await gate.amend(id, { digest, by: 'reviewer', action: tool('pay', input) });
  await approve(proposal);
  return { outcome: await call.run({ callId: 'a' }), card: (await gate.review(proposal.id)).review.outcome, ran };
}

test('an amendment that fits the schema runs', async () => {
  expect((await amendedTo({ amount: 2, unit: 'USD' })).ran).toEqual([{ amount: 2, unit: 'USD' }]);
});

test.each([
  ['rejects', { amount: 500, unit: 'EUR' }],
  ['would add to', { amount: 2 }],
])('an amendment that the schema %s does not run', async (_, input) => {
  expect(await amendedTo(input)).toMatchObject({
    outcome: { code: 'invalid', message: expect.stringMatching(/^Nothing ran: .*amended/) },
    card: { label: 'Not run', detail: expect.stringContaining('schema of pay') },
    ran: [],
  });
});

test("nobody is said to have amended an input that the policy's own schema changed", async () => {
  const { chat, execute } = desk({ config: { tools: [{ name: 'count', input: schema }] } });
  const call = parsedCall(chat, { name: 'count', input: { amount: 1 }, parse: () => ({ success: false }), execute });
  expect(await call.run()).toMatchObject({ code: 'invalid', message: expect.not.stringContaining('amended') });
});

test('a date is shown as text, and what text cannot show is refused', async () => {
  const { chat, execute } = desk();
  const callWith = (input) => parsedCall(chat, { name: 'count', input, execute });
  expect(callWith({ on: [new Date(0)] }).action.input).toEqual({ on: ['1970-01-01T00:00:00.000Z'] });
  expect(await callWith({ on: new Date(0) }).run()).toMatchObject({ ok: true });
  expect(await callWith({ to: new Set(['ann']) }).run()).toMatchObject({ code: 'invalid' });
});
