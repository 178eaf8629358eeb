import { expect, test, vi } from 'vitest';
import { closing, send, serve } from './http.fixture.js';
import { listenPage } from './index.node.js';
import { pageFetch } from './page-fetch.js';

const assets = { '/': { type: 'text/html', body: '<p>inbox' } };
const bearer = (token) => ({ authorization: `Bearer ${token}` });

async function setUp() {
  const handler = (request, { user }) =>
    Response.json([user, request.headers.get('authorization')], { headers: { 'x-frame-options': 'ALLOW' } });
  const server = await closing(listenPage(handler, { assets }));
  const [entry, token] = server.link('ada').split('#');
  const enter = (token) => send(entry, { method: 'POST', headers: bearer(token) });
  return { server, token, enter, api: (headers) => send(`${server.origin}/api`, { headers }) };
}

test('a link buys one session, and nothing else opens the API', async () => {
  const { token, enter, api } = await setUp();
  expect(token).toMatch(/^csi_[\w-]{43}$/);
  expect([(await api()).status, (await api(bearer(token))).status]).toEqual([401, 401]);
  const { text: session, headers } = await enter(token);
  expect(headers['set-cookie']).toBeUndefined();
  expect((await api(bearer(session))).text).toBe('["ada",null]');
  expect([(await enter(token)).status, (await enter(session)).status]).toEqual([403, 200]);
  expect((await (await setUp()).api(bearer(session))).status).toBe(401);
});

test("a browser's own request for an icon is not refused", async () => {
  const { server } = await setUp();
  expect(await send(`${server.origin}/favicon.ico`)).toMatchObject({ status: 204, text: '' });
});

test('refuses other origins and hosts, even with a session', async () => {
  const { server, token, enter, api } = await setUp();
  const session = bearer((await enter(token)).text);
  expect((await api({ ...session, origin: server.origin, 'sec-fetch-site': 'same-origin' })).status).toBe(200);
  for (const headers of [
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { host: `localhost:${new URL(server.origin).port}` },
    { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'iframe' },
  ]) {
    expect((await api({ ...session, ...headers })).status).toBe(403);
  }
  for (const { headers } of [await api(session), await send(server.origin)]) {
    expect(headers).toMatchObject({ 'x-frame-options': 'DENY', 'cache-control': 'no-store' });
    expect(headers['content-security-policy']).toContain("frame-ancestors 'none'");
  }
});

test('pageFetch sends the session to its own origin only', async () => {
  const echo = (incoming, outgoing) => outgoing.end(incoming.headers.authorization);
  const [own, other] = [await serve(echo), await serve(echo)];
  vi.stubGlobal('location', { origin: own }).stubGlobal('localStorage', { getItem: () => 'token' });
  expect([await (await pageFetch(own)).text(), await (await pageFetch(other)).text()]).toEqual(['Bearer token', '']);
  vi.unstubAllGlobals();
});
