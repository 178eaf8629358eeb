import { expect, test } from 'vitest';
import { closing, send } from './http.fixture.js';
import { listenAppSandbox } from './index.node.js';

async function start() {
  const sandbox = await closing(listenAppSandbox());
  return { ...sandbox, mount: (app, parent = 'http://app.localhost') => sandbox.mount(app, parent) };
}

test('each app has a random path, and a policy with only what it declared', async () => {
  const { mount } = await start();
  const [app, other] = [mount({ html: '<p>A', connect: ['https://api.example.com'] }), mount({ html: '<p>B' })];
  const view = await send(new URL('view?x=1', app.url).href);
  expect(view).toMatchObject({ text: '<p>A', headers: { 'referrer-policy': 'no-referrer' } });
  expect(view.headers['content-security-policy'].split('; ')).toEqual(
    expect.arrayContaining(["default-src 'none'", 'connect-src https://api.example.com', 'sandbox allow-scripts']),
  );
  app.close();
  expect([(await send(app.url)).status, (await send(other.url)).status]).toEqual([404, 200]);
});

test('answers only GET, with the exact Host and the whole path', async () => {
  const { mount, origin } = await start();
  const { url } = mount({ html: '<p>A' });
  expect((await send(url, { method: 'POST' })).status).toBe(404);
  expect((await send(url, { headers: { host: 'example.com' } })).status).toBe(403);
  expect(await send(`${origin}/view`)).toMatchObject({ status: 404, text: '' });
});

test('refuses local hosts, a huge or malformed app and a 65th one', async () => {
  const { mount } = await start();
  for (const source of ['https://localhost', 'https://127.0.0.1', 'https://printer.local', 'http://example.com', '*'])
    expect(mount({ html: '', resources: [source] })).toMatchObject({ code: 'unsafe_source' });
  for (const html of [undefined, {}]) expect(mount({ html })).toMatchObject({ code: 'invalid' });
  expect(mount({ html: 'x'.repeat(5 * 1024 * 1024 + 1) })).toMatchObject({ code: 'too_large' });
  const apps = Array.from({ length: 65 }, () => mount({ html: '' }));
  expect(apps.findIndex(({ ok }) => !ok)).toBe(64);
});

test.each(['*', 'http://app.localhost\nx: y', 'http://app.localhost/', 'https://*.example.com'])(
  'throws for the parent %j',
  async (parent) => {
    const { mount } = await start();
    expect(() => mount({ html: '' }, parent)).toThrow(/^parent: /);
  },
);
