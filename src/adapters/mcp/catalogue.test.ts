import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { expect, test, vi } from 'vitest';
import { Catalogue } from './catalogue.js';

const listing = (inputSchema) => async () => ({ tools: [{ name: 'a', inputSchema }] });
const SCHEMAS = [
  ...['string', 'integer', 'number', 'array', 'object', ['string', 'null']].map((type) => ({ type })),
  { type: 'string', pattern: '^\\p{L}+$' },
  { type: 'string', format: 'uri-reference' },
  { type: 'string', maxLength: 1 },
  { type: 'number', multipleOf: 0.5, minimum: 1 },
  { enum: ['é', 1, null] },
  { enum: [{ b: 1 }, [1]] },
  { const: { b: 1 } },
  { type: 'array', items: { type: 'number' }, minItems: 1 },
  { type: 'object', properties: { b: { type: 'number' } }, required: ['b'], additionalProperties: false },
  { type: 'object', properties: { constructor: { type: 'string' } }, additionalProperties: true, required: [] },
  { oneOf: [{ required: ['b'] }, { required: ['c'] }] },
  { allOf: [{ type: 'object', properties: { b: { type: 'number' } } }, { required: ['b'] }] },
  { type: 'string', nullable: true },
  { not: { type: 'string' } },
  { $ref: '#/properties/other' },
];
const VALUES = ['é', '😀', '', 1, 1.5, 2 ** 60, null, [], [1], {}, { b: 1 }, { b: 1, c: 1 }];

test.each(SCHEMAS)("turns down nothing that the SDK's own validator takes: %j", async (value) => {
  const schema = { type: 'object', properties: { value, other: { type: 'number' } } };
  const validate = new AjvJsonSchemaValidator().getValidator(schema);
  for (const input of VALUES.map((value) => ({ value })).filter((input) => validate(input).valid))
    expect(await new Catalogue().faultIn('a', input, listing(schema)), JSON.stringify(input)).toBeUndefined();
});

test('looks at the list again before it turns a call down', async () => {
  const catalogue = new Catalogue();
  const needing = (type) => listing({ type: 'object', properties: { b: { type } } });
  expect(await catalogue.faultIn('a', { b: 1 }, needing('string'))).toContain('expected string');
  expect(await catalogue.faultIn('a', { b: 1 }, needing('number'))).toBeUndefined();
});

test('an empty cursor leads to another page, and a repeated one ends the list', async () => {
  const list = vi.fn(async ({ cursor }) => ({ tools: [{ name: cursor === '' ? 'b' : 'a' }], nextCursor: '' }));
  expect(await new Catalogue().faultIn('b', {}, list)).toBeUndefined();
  expect(list).toHaveBeenCalledTimes(2);
});
