import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { outcome, tree } from '../support.fixture.js';
import { buildDesktop } from './build.js';
import { app, openWindow } from './window.fixture.js';

const release = await buildDesktop({ release: true });

test('a release build holds no code that starts a process, and says that it has no runtime', async () => {
  expect(release.host).not.toMatch(/child_process|runtimeBridge|worker_threads/);
  const at = tree();
  writeFileSync(at('host.mjs'), release.host);
  const { createDesktop } = await import(pathToFileURL(at('host.mjs')).href);
  const client = await openWindow(createDesktop({ app, dataFolder: at('data'), pickFolder: async () => {} }));
  expect(outcome(await client.call('get_runtime_status'))).toBe('runtime_not_installed');
});

test('a release build with the development runtime does not build', async () => {
  await expect(buildDesktop({ release: true, devRuntime: true })).rejects.toThrow('A release build cannot hold');
  expect((await buildDesktop({ release: false, devRuntime: true })).host).toContain('node:child_process');
});

test('neither side of the desktop holds network code, the gate, the probe or the coordinator', () => {
  const page = release.assets['/page.js'].body;
  expect(page).not.toMatch(/^import\b/m);
  for (const code of [release.host, page]) {
    expect(code).not.toMatch(/["'](node:)?(net|https?|http2|tls|dgram|dns)["']\s*[;)]/);
    expect(code).not.toMatch(/\bfetch\(|XMLHttpRequest|WebSocket|createGate|runProbe|Coordinator/);
  }
});
