import { createHash } from 'node:crypto';
import canonicalize from 'canonicalize';
import { canonicalJson, digestOf } from 'countersign';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sha256 as portable } from './sha256.js';
import { sha256 as native } from './sha256.node.js';

test('agrees with another implementation of RFC 8785 on any JSON', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
      expect(canonicalJson(value)).toBe(canonicalize(value));
    }),
    { numRuns: 2000 },
  );
});

test.each([
  [{ b: 1, a: [true, null] }, '{"a":[true,null],"b":1}'],
  [{ 10: 0, 9: 0, '😀': 0, '\ufb33': 0 }, '{"10":0,"9":0,"😀":0,"\ufb33":0}'],
  [[-0, 1e21, 1e-7, 0.1 + 0.2], '[0,1e+21,1e-7,0.30000000000000004]'],
  ['"\\\n\u001f\u007f/', '"\\"\\\\\\n\\u001f\u007f/"'],
  [{ a: undefined, b: 1 }, '{"b":1}'],
  [JSON.parse('{"__proto__":1}'), '{"__proto__":1}'],
])('writes %j', (value, text) => {
  expect(canonicalJson(value)).toBe(text);
});

const cycle = {};
cycle.self = cycle;

test.each([
  [{ a: new Map([[1, 2]]) }, 'a: is a Map'],
  [{ a: [new Date(0)] }, 'a.0: is a Date'],
  [[Number.NaN], '0: is NaN'],
  [[undefined], '0: is undefined'],
  [new Array(1), '0: is undefined'],
  [{ a: 1n }, 'a: is a bigint'],
  [{ toJSON: () => 1 }, 'toJSON: is a function'],
  ['\ud800', 'half of a surrogate pair'],
  [cycle, 'circular'],
])('refuses what JSON would lose or change (%#)', (value, message) => {
  expect(() => canonicalJson(value)).toThrow(message);
});

test('a digest is the SHA-256 of the canonical text, on every platform', () => {
  expect(digestOf({ b: 1, a: 'é' })).toBe(createHash('sha256').update('{"a":"é","b":1}').digest('hex'));
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.uint8Array()), (data) => portable(data) === native(data)),
  );
});

test.each([255, 256, 257, 1000])('a list of %i items has every comma, and a fault in it its place', (length) => {
  const list = Array.from({ length }, (_, n) => ({ n }));
  expect(canonicalJson(list)).toBe(JSON.stringify(list));
  expect(() => canonicalJson([...list, Number.NaN])).toThrow(`${length}: is NaN`);
});
