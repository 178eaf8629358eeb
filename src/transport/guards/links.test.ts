import { expect, test } from 'vitest';
import { checkWebLink, createWindowGuard, findDebugSwitch } from './index.js';

const guard = createWindowGuard({
  app: ['file:///opt/my app/renderer', 'asset://', 'app://main', 'http://localhost:5173'],
  permissions: ['notifications'],
});

test.each([
  ['file:///opt/my%20app/renderer/index.html#/a', true],
  ['asset://any/logo.png', true],
  ['app://main/x', true],
  ['http://localhost:5173', true],
  ['file:///opt/my%20app/renderer-evil/index.html', false],
  ['file:///opt/my%20app/renderer/%2e%2e/x', false],
  ['file:///opt/my%20app/renderer/..%2fx', false],
  ['file://server/opt/my%20app/renderer/x', false],
  ['app://other/x', false],
  ['http://localhost:5173.example.com', false],
  ['http://localhost:5173@example.com', false],
  ['http://localhost:51730', false],
  ['blob:http://localhost:5173/id', false],
  ['about:blank', false],
])('%s is the app: %s', (url, expected) => {
  expect(guard.isApp(url)).toBe(expected);
  expect(guard.allowsPermission('notifications', url)).toBe(expected);
  expect(guard.allowsPermission('media', url)).toBe(false);
  expect(guard.checkLink('https://example.com', url).ok).toBe(expected);
});

test.each(['/opt/app', 'localhost:5173', 'file://', ''])('rejects %j as a place', (place) => {
  expect(() => createWindowGuard({ app: [place] })).toThrow('app[0]');
});

test.each(['file:///x', 'smb://a/b', ' java\nscript:1', 'https://a:b@example.com', '-x', null])(
  'opens no %j',
  (link) => {
    expect(checkWebLink(link)).toMatchObject({ code: 'unsafe_link' });
  },
);

test('gives a link as parsed', () => {
  expect(checkWebLink(' HTTPS://Example.com/a b')).toEqual({ ok: true, url: 'https://example.com/a%20b' });
});

test('finds debugging switches', () => {
  for (const flag of [
    '--remote-debugging-port=0',
    '-remote-debugging-pipe',
    '/Remote-Debugging-Port=1',
    '--inspect-brk',
  ]) {
    expect(findDebugSwitch(['app', flag])).toBe(flag);
  }
  expect(findDebugSwitch(['app', '--inspector-theme', '/inspect/file', 'inspect'])).toBeUndefined();
});
