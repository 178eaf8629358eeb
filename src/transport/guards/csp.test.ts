import { expect, test } from 'vitest';
import { checkRemoteSources, contentSecurityPolicy } from './csp.js';

test('is strict by default, and a list replaces one directive', () => {
  const policy = contentSecurityPolicy({ 'connect-src': ['ipc:', 'http://ipc.localhost', 'ws://localhost:1420'] });
  expect(policy.split('; ')).toEqual(
    expect.arrayContaining([
      "default-src 'none'",
      "script-src 'self'",
      'connect-src ipc: http://ipc.localhost ws://localhost:1420',
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'none'",
    ]),
  );
});

test.each([
  ["'unsafe-inline'", 'allowInline'],
  ['https://*.example.com:8443', 'allowRemote'],
])('%s needs %s', (source, option) => {
  expect(() => contentSecurityPolicy({ 'style-src': [source] })).toThrow(option);
  expect(contentSecurityPolicy({ 'style-src': [source] }, { [option]: true })).toContain(`style-src ${source};`);
});

test.each([
  ...['*', 'https:', 'data:', "'unsafe-eval'", 'self', 'http://example.com', 'https://*.com', 'https://10.0.0.1'],
  ...['https://8.8.8.8', 'https://0x8.8', 'https://a.local', 'https://a.com; img-src *', 'https://a.com\n', "'self' *"],
])('never takes %j for scripts', (source) => {
  expect(() => contentSecurityPolicy({ 'script-src': [source] }, { allowInline: true, allowRemote: true })).toThrow(
    'script-src',
  );
  expect(checkRemoteSources([source])).toMatchObject({ code: 'unsafe_source' });
});

test('rejects a misspelt directive', () => {
  expect(() => contentSecurityPolicy({ scripts: [] })).toThrow('unknown directive');
});

test('declared sources must be few and public', () => {
  expect(checkRemoteSources(['https://a.com'])).toEqual({ ok: true, sources: ['https://a.com'] });
  for (const declared of [
    ['https://localhost'],
    ['https://a.localhost'],
    ["'self'"],
    [1],
    'x',
    Array(65).fill('https://a.com'),
  ]) {
    expect(checkRemoteSources(declared).ok).toBe(false);
  }
});
