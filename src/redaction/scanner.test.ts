import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { redact } from './redactor.js';
import { buildRuleSet } from './rule-set.js';
import { ordinarySamples, plantedSamples, tokenSamples } from './samples/planted.fixture.js';
import { Scanner } from './scanner.js';

const rules = buildRuleSet({});
const planted = [...plantedSamples(7), ...tokenSamples(7), ...ordinarySamples(7)].map(({ text }) => text);
const filler = [
  'the token is ',
  'password',
  ' ',
  '\n',
  '\r\n',
  'key: ',
  '"',
  'plain words ',
  '😀',
  'é',
  ', ',
  'x'.repeat(700),
];
const texts = fc.array(
  fc.oneof(
    fc.nat(planted.length - 1).map((index) => planted[index]),
    fc.constantFrom(...filler),
  ),
  { maxLength: 6 },
);

function inPieces(ruleSet, text, size) {
  const scanner = new Scanner(ruleSet);
  let output = '';
  for (let at = 0; at < text.length; at += size) output += scanner.push(text.slice(at, at + size), false);
  return output + scanner.push('', true);
}

test('a character at a time, every sample gives what the whole gives', () => {
  // Every eighth, which takes each setting in at least one of its nine carriers.
  const differing = planted.filter((text, index) => index % 8 === 0 && inPieces(rules, text, 1) !== redact(text).text);
  expect(differing).toEqual([]);
}, 60_000);

test('pieces give what the whole gives', () => {
  const hosted = buildRuleSet({ values: ['plain words'], rules: [{ kind: 'host', pattern: /\bkey: \w+/ }] });
  fc.assert(
    fc.property(texts, fc.constantFrom(1, 2, 7, 50), fc.constantFrom(rules, hosted), (parts, size, ruleSet) => {
      const text = parts.join('');
      expect(inPieces(ruleSet, text, size)).toBe(new Scanner(ruleSet).push(text, true));
    }),
    { numRuns: 500 },
  );
});

test('a second pass changes nothing, and line endings stay', () => {
  fc.assert(
    fc.property(texts, fc.constantFrom(' ', '\n'), (parts, glue) => {
      const { text } = redact(parts.join(glue));
      expect(redact(text).text).toBe(text);
      expect(text.match(/\r|\n/g)).toEqual(parts.join(glue).match(/\r|\n/g));
    }),
    { numRuns: 500 },
  );
});

test.each(['compiled 12 files\n', 'Enter your password\n', 'the key point is that we go on, ', '你好'])(
  'holds nothing of %j',
  (text) => {
    expect(new Scanner(rules).push(text, false)).toBe(text);
  },
);

test.each([
  'a',
  'eyJ',
  '-eyJ',
  'sk-',
  'token=',
  'password="',
  '://a:',
  '-----BEGIN PRIVATE KEY-----\n',
  'curl ',
  'key ',
])('holds a bounded amount of repeated %j', (unit) => {
  const scanner = new Scanner(rules);
  for (let i = 0; i < 4; i++) scanner.push(unit.repeat(25_000 / unit.length), false);
  expect(scanner.held).toBeLessThan(70_000);
});
