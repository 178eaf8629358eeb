import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { createRedactor } from './index.js';

const { value } = createRedactor();
const token = `ghp_${'a1B2'.repeat(9)}`;
class Wrapped {
  toJSON() {
    return { token };
  }
}

test.each([
  ['an argv', ['--password', 'hunter22']],
  ["curl's argv", ['curl', '-u', 'ada:hunter22']],
  ['a pair', [{ name: 'DB_PASSWORD', value: 'hunter22' }]],
  ['a Map', new Map([['password', 'hunter22']])],
  ['a Set', new Set([token])],
  ['a cause', new Error('failed', { cause: new TypeError(token) })],
  ['a URL', new URL('https://ada:hunter22@example.com')],
  ['Headers', new Headers({ cookie: 'sid=hunter22' })],
  ['toJSON', new Wrapped()],
  ['a Buffer', Buffer.from(token)],
  ['a key', { [token]: 1 }],
])('redacts %s without changing it', (_, input) => {
  const before = inspect(input);
  const result = value(input);
  expect(result.findings.length).toBeGreaterThan(0);
  expect(`${inspect(result, { depth: 9 })} ${JSON.stringify(result)} ${result.value}`).not.toMatch(/hunter22|a1B2/);
  expect(inspect(input)).toBe(before);
  expect(value(result.value).value).toBe(result.value);
});

test('keeps cycles, shares clean parts and survives a getter that throws', () => {
  const input = {
    clean: { maxTokens: 5, at: new Date(0) },
    list: [token],
    get broken() {
      throw new Error();
    },
  };
  input.self = input;
  const result = value(input);
  expect(result.value.self).toBe(result.value);
  expect(result.value.clean).toBe(input.clean);
  expect(result.findings).toEqual([{ kind: 'github-token', start: 0, end: 40, path: ['list', 0] }]);
});

test.each([
  [{ secretKey: 'abc' }, { secretKey: '[redacted:secret-field]' }],
  [{ headers: { 'set-cookie': ['a=b'] } }, { headers: { 'set-cookie': ['[redacted:secret-field]'] } }],
  [{ password: 123456 }, { password: '[redacted:secret-field]' }],
  [
    ['authorization', 'abc'],
    ['authorization', '[redacted:secret-field]'],
  ],
  [{ list: Array(600).fill('a').concat(token) }, { list: Array(600).fill('a').concat('[redacted:github-token]') }],
])('hides what only its place gives away, every time (%#)', (input, expected) => {
  expect([value(input).value, value(input).value]).toEqual([expected, expected]);
});

test.each([{ path: 'src/a.ts', limit: 3, tags: ['a'] }, { token: 'word', password: '' }, null, 5, 'text'])(
  'gives %j back as it is',
  (input) => {
    expect(value(input).value).toBe(input);
  },
);

test('hides what lies too deep, and a list of too many objects', () => {
  const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
  expect(value(nested(1000)).findings).toEqual([]);
  expect(value(nested(1001)).findings).toMatchObject([{ kind: 'unreadable' }]);
  expect(value({ id: 1, rows: Array(250_001).fill({}) }).value).toEqual({ id: 1, rows: '[redacted:unreadable]' });
});
