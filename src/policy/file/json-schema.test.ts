import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { policyJsonSchema } from './json-schema.js';

const shipped = JSON.parse(readFileSync(new URL('../../../schema/policy.schema.json', import.meta.url), 'utf8'));

test('the shipped schema is current (if not, run schema/generate.ts)', () => {
  expect(shipped).toEqual(policyJsonSchema());
});

test.each([
  [{ $schema: 'x', rules: [{ verdict: 'ask', tool: 'pay', except: { amount: { lt: 50 } } }] }, true],
  [{ programs: { a: { subcommands: { b: { operands: 'read' } } } } }, true],
  [{ rules: [{ verdict: 'ask', read: 'a', write: 'a' }] }, false],
  [{ rules: [{ verdict: 'ask', tool: 'pay', when: 5 }] }, false],
  [{ root: '/' }, false],
])('it judges %j', (file, valid) => {
  expect(z.fromJSONSchema(shipped).safeParse(file).success).toBe(valid);
});
