import { expect, test } from 'vitest';
import { checkEndpoint, classifyEndpoint } from './index.js';

test.each([
  ['http://localhost:11434/v1', 'loopback', 'http://localhost:11434'],
  ['http://127.9.9.9', 'loopback', 'http://127.9.9.9:80'],
  ['http://2130706433', 'loopback', 'http://127.0.0.1:80'],
  ['http://[::1]:8', 'loopback', 'http://[::1]:8'],
  ['http://[::ffff:127.0.0.1]', 'loopback', 'http://[::ffff:7f00:1]:80'],
  ['http://box.local', 'lan', 'http://box.local:80'],
  ['https://172.31.0.1', 'lan', 'https://172.31.0.1:443'],
  ['https://[fd00::1]', 'lan', 'https://[fd00::1]:443'],
  ['https://172.32.0.1', 'remote', 'https://172.32.0.1:443'],
  ['http://127.0.0.1.example.com', 'remote', 'http://127.0.0.1.example.com:80'],
  ['http://a.localhost', 'remote', 'http://a.localhost:80'],
  [' HTTPS://API.Example.com:443/v1/\n', 'remote', 'https://api.example.com:443'],
])('%j is %s', (address, scope, origin) => {
  const unencrypted = scope !== 'loopback' && origin.startsWith('http:');
  expect(classifyEndpoint(address).endpoint).toMatchObject({ scope, origin, unencrypted, linkLocal: false });
});

test.each([
  ...[
    '',
    'example.com',
    'ftp://a',
    'http:///a',
    'http://a:hunter2@b',
    'http://@b',
    'http://a?key=hunter2',
    'http://a#',
  ],
  ...['http://a\\@b', 'http://a/%2F', 'http://a/../b', 'http://a/%2e', 'http://a:0', 'http://a:65536', 'http://::1'],
  ...['http://a.', 'http://0.0.0.0', 'http://[::]', 'http://224.0.0.1', 'http://255.255.255.255', 'http://lo\tcalhost'],
  undefined,
])('refuses %j without repeating it', (address) => {
  expect(classifyEndpoint(address)).toEqual({
    ok: false,
    code: 'invalid_endpoint',
    message: expect.not.stringContaining('hunter2'),
  });
});

const consented = ['https://api.example.com:443'];
test.each([
  ['https://API.example.com/v2', { consented }, true],
  ['http://api.example.com:443', { consented }, false],
  ['https://api.example.com:8443', { consented }, false],
  ['https://eu.api.example.com', { consented }, false],
  ['http://127.0.0.1:1234', {}, true],
  ['http://192.168.1.2', { consented: ['junk'] }, false],
  ['https://api.example.com', { builtIn: 'https://api.example.com/v1' }, true],
  ['http://127.0.0.1:1234', { builtIn: 'https://api.example.com/v1' }, false],
])('consent for %s with %j: %s', (address, consent, ok) => {
  expect(checkEndpoint(address, consent)).toMatchObject(ok ? { ok } : { code: 'consent_required' });
});

test('the question names what is risky', () => {
  expect(checkEndpoint('http://169.254.7.7').message).toMatch(/169.254.7.7:80 .*not encrypted.*link-local/);
});
