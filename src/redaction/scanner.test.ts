import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plantSecrets } from '../../scripts/redaction-accuracy/planted.js';
import { redact } from './redactor.js';
import { buildRuleSet } from './rule-set.js';
import { Scanner } from './scanner.js';

const rules = buildRuleSet({});
const planted = plantSecrets(7, 600).map(({ text }) => text);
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
const texts = fc.array(fc.oneof(fc.constantFrom(...planted), fc.constantFrom(...filler)), { maxLength: 6 });

function inPieces(ruleSet, text, size) {
  const scanner = new Scanner(ruleSet);
  let output = '';
  for (let at = 0; at < text.length; at += size) output += scanner.push(text.slice(at, at + size), false);
  return output + scanner.push('', true);
}

test('pieces give what the whole gives', () => {
  const hosted = buildRuleSet({ values: ['plain words'], rules: [{ kind: 'host', pattern: /\bkey: \w+/ }] });
  fc.assert(
    fc.property(texts, fc.constantFrom(1, 2, 7, 50), fc.constantFrom(rules, hosted), (parts, size, ruleSet) => {
      const text = parts.join('');
      expect(inPieces(ruleSet, text, size)).toBe(new Scanner(ruleSet).push(text, true));
    }),
    { numRuns: 1500 },
  );
});

test('a second pass changes nothing, and line endings stay', () => {
  fc.assert(
    fc.property(texts, fc.constantFrom(' ', '\n'), (parts, glue) => {
      const { text } = redact(parts.join(glue));
      expect(redact(text).text).toBe(text);
      expect(text.match(/\r|\n/g)).toEqual(parts.join(glue).match(/\r|\n/g));
    }),
    { numRuns: 1500 },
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
  for (let i = 0; i < 20; i++) scanner.push(unit.repeat(10_000 / unit.length), false);
  expect(scanner.held).toBeLessThan(70_000);
});
