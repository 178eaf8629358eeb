import { expect, test } from 'vitest';
import { engineOf } from '../policy.js';
import { parsePolicy } from './index.js';

const options = { root: '/w', trusted: true, name: 'p.json' };
const clean = '{\n  "rules": [\n    { "verdict": "deny", "read": "données" }\n  ]\n}\n';
const verdictOn = (policy, action, mode = 'work') => policy.decide(action, { mode }).verdict;

function faultIn(text, given = options) {
  try {
    parsePolicy(text, given);
  } catch (error) {
    return error;
  }
}

test.each([
  ['a BOM', `\ufeff${clean}`],
  ['CRLF', clean.replaceAll('\n', '\r\n')],
  ['comments', `// ours\n${clean.replace('[', '[ /* few */')}`],
  ['trailing commas', clean.replace('" }', '", },').replace(']', '],')],
  ['a verdict in another case', clean.replace('deny', 'DENY')],
  ['$schema', clean.replace('{', '{ "$schema": "x",')],
])('a file with %s is the clean file', (_, text) => {
  expect(engineOf(parsePolicy(text, options)).digest).toBe(engineOf(parsePolicy(clean, options)).digest);
});

test("a mode's settings may be in another case too", () => {
  const policy = parsePolicy('{ "modes": { "ci": { "base": "Work", "readInside": "Deny" } } }', options);
  expect(verdictOn(policy, { kind: 'read', path: 'a' }, 'ci')).toBe('deny');
});

test.each([
  [clean.replace('"read"', '"raed"'), 'p.json:3:26: rules[0].raed: this key is not known. Did you mean "read"?'],
  [clean.replace('deny', 'deyn'), 'p.json:3:7: rules[0].verdict: "deyn" is not allowed here. Did you mean "deny"?'],
  [clean.replace('"verdict": "deny", ', ''), 'p.json:3:5: rules[0].verdict: this is missing'],
  [clean.replace('données', 'a[b'), 'p.json:3:26: rules[0].read: the pattern "a[b"'],
  [clean.replace('" }', '", "match": ["x"] }'), 'p.json:3:55: rules[0].match[0]: the rule does not match'],
  [clean.replace('" }', '", "verdict": "allow" }'), 'p.json:3:45: the key "verdict" is a duplicate'],
  [
    `\ufeff${clean.replace('rules', 'Rules').replaceAll('\n', '\r\n')}`,
    'p.json:2:3: Rules: this key is not known. Did you mean "rules"?',
  ],
  [clean.replace('"deny",', '"deny"'), 'p.json:3:25: a comma is missing'],
  [clean.replace('"deny"', '“deny”'), 'Use straight double quotes'],
  [clean.replace('données', 'C:\\data'), 'lone backslash'],
  ['{ "root": "/" }', 'Only the host sets it'],
  ['{ "permissions": {} }', 'init --from-claude'],
  ['{ "rules": [], "__proto__": {} }', 'cannot be a key'],
  ['{"deny": [', 'a [ is never closed'],
  ['[]', 'p.json:1:1: a policy must be an object'],
  ['{} {}', 'more text after the end'],
  ['', 'the file is empty'],
  ['// nothing\n', 'the file is empty'],
])('rejects %j', (text, message) => {
  expect(faultIn(text)).toMatchObject({ code: 'invalid_policy', message: expect.stringContaining(message) });
});

test('refuses a file past its limits', () => {
  expect(faultIn('['.repeat(1e6)).message).toContain('nested over 64');
  expect(faultIn(' '.repeat(9e6)).message).toContain('longer than');
});

test('gives line and column without a name too', () => {
  expect(faultIn('{\n 1 }', { trusted: true })).toMatchObject({ line: 2, column: 2, place: 'line 2, column 2' });
});

test('a fault in the options is not blamed on the file', () => {
  expect(faultIn(clean, { root: '/w' })).toMatchObject({ code: 'invalid_option', place: 'trusted' });
  expect(faultIn(clean, { root: 'w', trusted: true })).toMatchObject({ place: 'root' });
});

test('an untrusted layer only tightens, and what it loses is reported', () => {
  const org = parsePolicy('{ "rules": [{ "verdict": "allow", "write": "src" }] }', options);
  const text = JSON.stringify({
    rules: [
      { verdict: 'allow', write: 'docs' },
      { verdict: 'deny', write: 'src/gen' },
    ],
    secretPaths: { remove: ['**/.env'] },
  });
  const policy = parsePolicy(text, { trusted: false, name: 'project', layers: [org] });
  expect(['src/a', 'docs/a', 'src/gen/a'].map((path) => verdictOn(policy, { kind: 'write', path }))).toEqual([
    'allow',
    'ask',
    'deny',
  ]);
  expect(verdictOn(policy, { kind: 'read', path: '.env' })).toBe('ask');
  expect(policy.ignored).toHaveLength(2);
});
