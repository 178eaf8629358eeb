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
