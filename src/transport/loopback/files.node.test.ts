import { expect, test } from 'vitest';
import { listenFiles } from './files.node.js';
import { closing, send } from './http.fixture.js';

const view = { type: 'text/html', body: '<p>Hello' };

test('serves each set in its own folder, to GET with the exact Host, until it is closed', async () => {
  const server = await closing(listenFiles());
  const [first, second] = [server.share({ view }), server.share({ view: { ...view, csp: "img-src 'self'" } })];
  expect(await send(`${first.url}view?x=1`)).toMatchObject({
    text: '<p>Hello',
    headers: { 'content-security-policy': "default-src 'none'; sandbox", 'referrer-policy': 'no-referrer' },
  });
  expect((await send(`${first.url}view`, { method: 'POST' })).status).toBe(404);
  expect((await send(`${first.url}view`, { headers: { host: 'example.com' } })).status).toBe(403);
  expect((await send(`${server.origin}/view`)).status).toBe(404);
  first.close();
  expect(await send(`${first.url}view`)).toMatchObject({ status: 404, text: '' });
  expect((await send(`${second.url}view`)).headers['content-security-policy']).toBe("img-src 'self'");
});

test.each([{ '../view': view }, { view: { ...view, csp: 'a\nb' } }])('throws for %j', async (files) => {
  const server = await closing(listenFiles());
  expect(() => server.share(files)).toThrow('not plain text');
});
