import { expect, test } from 'vitest';
import * as z from 'zod';
import { parseUntrusted, pickUntrusted, quoteUntrusted, toPathSegment, untrusted } from '../index.js';

const from = (text) => untrusted(text, 'child');

test('cannot be interpolated or serialised', () => {
  expect(() => `${from('a')}`).toThrow(/quoteUntrusted/);
  expect(() => JSON.stringify([from('a')])).toThrow(/quoteUntrusted/);
});

test('a quote cannot be closed, and says when it is cut', () => {
  expect(quoteUntrusted(from(quoteUntrusted(from('a')))).match(/<\/?untrusted/g)).toHaveLength(2);
  expect(quoteUntrusted(from(`ghp_${'a1'.repeat(18)}`), { maxLength: 9 })).toMatch(/Cut: .*\n\[redacted\n/);
});

test.each([
  ['Here [1] it is:\n```json\n{"n": 1}\n```', { value: { n: 1 } }],
  ['{"n": 1} or {"n": 2}', { code: 'ambiguous_match' }],
  ['{"a": {"n": 1}', { code: 'invalid' }],
  ['{"n": "1"}', { code: 'invalid' }],
  ['none', { code: 'no_match' }],
])('parses %j', (text, expected) => {
  expect(parseUntrusted(from(text), z.object({ n: z.number() }))).toMatchObject(expected);
});

test.each([
  ['**Bug**.', 'bug'],
  ['Answer: `feature`', 'feature'],
  ['Bug. It crashes.', 'bug'],
  ['not a bug', undefined],
  ['bug\nfeature', undefined],
  ['constructor', undefined],
])('picks from %j', (text, expected) => {
  expect(pickUntrusted(from(text), { bug: 1, feature: 2 }).value).toBe(expected);
});

test('path segments are safe and distinct', () => {
  const segments = ['a', 'A', '../a', '..', '', 'con', '-rf', 'é'.repeat(300), '\ud800', '\ud801'].map((text) =>
    toPathSegment(from(text)),
  );
  expect(new Set(segments).size).toBe(10);
  for (const segment of segments) expect(segment).toMatch(/^(?!con$)[a-z\d][\w-]{0,63}$/);
});
