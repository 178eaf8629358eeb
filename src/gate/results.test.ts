import { expect, test } from 'vitest';
import { createGate, definePolicy, defineTool } from '../index.js';

const link = 'https://example.com/t?token=k7Qx2mVd9TzR4bWn8LcY';
const tools = [
  defineTool({ name: 'look', effects: [] }),
  defineTool({ name: 'track', effects: [], publicFields: ['orders.link'] }),
  defineTool({ name: 'send' }),
];
const open = () =>
  createGate({ policy: definePolicy({ tools, rules: [{ verdict: 'allow', tool: '*' }] }) }).conversation({
    mode: 'auto',
  });
const call = (name, input = {}) => ({ kind: 'tool', name, input });

/** The outcomes of a call and of its repeat. */
async function twice(value, name = 'look') {
  const chat = await open();
  const first = await chat.run(call(name), () => value, { callId: 'a' });
  return [first, await chat.run(call(name), () => 'ran again', { callId: 'a' })];
}

test.each([
  ['bytes', { file: Buffer.from([0, 255, 1]), samples: new Float32Array([1.5]), raw: new ArrayBuffer(2) }],
  ['collections', new Map([[1, new Set(['a'])]])],
  ['what JSON lacks', [new Date(0), 2n ** 70n, Number.NaN, undefined, '\ud800', new URL('https://example.com')]],
  ['field named __proto__', JSON.parse('{"__proto__":{"a":1},"b":2}')],
  ['what looks encoded', [{ $: 'Date', content: 0 }]],
])('a repeat gives the same %s', async (_, value) => {
  for (const outcome of await twice(value)) expect(outcome.value).toEqual(value);
});

const circular = {};
circular.self = circular;
test.each([
  ['too large', () => Buffer.alloc(25 * 1024 * 1024, ' ')],
  ['circular', () => circular],
  ['too deep', () => JSON.parse('['.repeat(300) + ']'.repeat(300))],
])('a result that is %s to store arrives once, and its repeat is refused', async (_, make) => {
  const value = make();
  const [first, repeat] = await twice(value);
  expect(first.value === value).toBe(true);
  expect(repeat).toMatchObject({ code: 'already_applied', message: expect.stringMatching(/already ran/) });
});

test.each([
  [JSON.parse('['.repeat(6000) + ']'.repeat(6000)), /5,000 levels/],
  [{ file: new Blob(['a']) }, /a blob/],
])('a result that cannot be read is refused, and says that the action ran (%#)', async (value, cause) => {
  for (const outcome of await twice(value)) {
    expect(outcome).toMatchObject({ ok: false, message: expect.stringMatching(/^It ran, so do not repeat it/) });
    expect(outcome.message).toMatch(cause);
  }
});

test('a public field arrives whole, and can be sent on', async () => {
  const [first, repeat] = await twice({ orders: [{ link }], link }, 'track');
  expect(first.value).toEqual({ orders: [{ link }], link: 'https://example.com/t?token=[redacted:url-parameter]' });
  expect(repeat.value).toEqual(first.value);
  const sent = [];
  await (await open()).run(call('send', { body: first.value.orders[0].link }), ({ input }) => sent.push(input.body));
  expect(sent).toEqual([link]);
});

test('a title leaves out a field that could hold a secret', async () => {
  const { proposal } = await (await open()).propose(
    call('send', { magic: 'open sesame', door: 'north', orderId: 'A-17' }),
  );
  expect(proposal.title).toBe('Call send (door: north, orderId: A-17)');
});
