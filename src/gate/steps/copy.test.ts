import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { frozenCopy } from './copy.js';

const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);

test('gives what a round trip through JSON gives, with keys in their order', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      expect(JSON.stringify(frozenCopy(value).value)).toBe(JSON.stringify(value));
    }),
  );
});

test('the copy is frozen, reads each field once, and keeps __proto__ as a field', () => {
  let reads = 0;
  const given = Object.defineProperty(JSON.parse('{"__proto__":{"a":[-0]}}'), 'n', {
    get: () => ++reads,
    enumerable: true,
  });
  const { value } = frozenCopy(given);
  expect([JSON.stringify(value), reads, value.a]).toEqual(['{"__proto__":{"a":[0]},"n":1}', 1, undefined]);
  expect(Object.isFrozen(value) && Object.isFrozen(Object.values(value)[0].a)).toBe(true);
});

test.each([
  ['a.0: is a Map', { a: [new Map()] }],
  ['NaN', [Number.NaN]],
  ['undefined', Array(1)],
  ['surrogate', { '\ud800': 1 }],
  ['more than 128 deep', nested(130)],
])('refuses what is not plain JSON, naming %s', (cause, value) => {
  expect(frozenCopy(value)).toMatchObject({ code: 'invalid', message: expect.stringContaining(cause) });
});

test('stops at a limit, however much lies beyond it', () => {
  const doubling = (leaf) => Array.from({ length: 60 }).reduce((inner) => [inner, inner], leaf);
  for (const leaf of [1, 'x'.repeat(2 ** 20)]) expect(frozenCopy(doubling(leaf)).code).toBe('too_large');
  expect(frozenCopy(nested(128)).ok).toBe(true);
});
