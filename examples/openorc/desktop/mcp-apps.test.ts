import { expect, onTestFinished, test } from 'vitest';
import { listenAppSandbox } from './mcp-apps.js';

async function start() {
  const sandbox = await listenAppSandbox('http://app.localhost');
  onTestFinished(() => sandbox.close());
  return sandbox;
}

test('each app has a random path, and a policy with only what it declared', async () => {
  const { mount } = await start();
  const [app, other] = [mount({ html: '<p>A', connect: ['https://api.example.com'] }), mount({ html: '<p>B' })];
  const view = await fetch(new URL('view', app.url));
  expect(await view.text()).toBe('<p>A');
  expect(view.headers.get('content-security-policy').split('; ')).toEqual(
    expect.arrayContaining(["default-src 'none'", 'connect-src https://api.example.com', 'sandbox allow-scripts']),
  );
  app.close();
  expect([(await fetch(app.url)).status, (await fetch(other.url)).status]).toEqual([404, 200]);
});

test('refuses local hosts, and a 65th app', async () => {
  const { mount } = await start();
  for (const source of ['https://localhost', 'https://127.0.0.1', 'https://printer.local', 'http://example.com', '*'])
    expect(mount({ html: '', resources: [source] })).toMatchObject({ code: 'unsafe_source' });
  const apps = Array.from({ length: 65 }, () => mount({ html: '' }));
  expect(apps.findIndex(({ ok }) => !ok)).toBe(64);
});
