import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { closing, send } from './http.fixture.js';
import { isRunRequest } from './index.js';
import { listenLoopback } from './index.node.js';

const describeRequest = (request, { runId }) => Response.json({ runId, url: request.url });
const start = (handler = describeRequest, options = {}) => closing(listenLoopback(handler, options));
const dial = (server) => connect(Number(new URL(server.origin).port), '127.0.0.1');

test('gives each run an address, and tells the handler the run but not the token', async () => {
  const server = await start();
  const [a, b] = [server.open('a'), server.open('b')];
  expect(a.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/csr_[\w-]{43}$/);
  expect(server.open('a')).toBe(a);
  expect(await (await fetch(a.url)).json()).toEqual({ runId: 'a', url: `${server.origin}/` });
  expect(await (await fetch(`${b.url}/hook?runId=a`)).json()).toEqual({
    runId: 'b',
    url: `${server.origin}/hook?runId=a`,
  });
  expect(await (await fetch(`${b.url}?x`)).json()).toEqual({ runId: 'b', url: `${server.origin}/?x` });
});

test('refuses any Origin and any other Host, before it looks at the run', async () => {
  const handler = vi.fn();
  const server = await start(handler);
  const { host, port } = new URL(server.origin);
  const origins = ['', 'null', server.origin, 'https://example.com'].map((origin) => ({ origin }));
  const hosts = [`localhost:${port}`, '127.0.0.1', `${host}.example.com`].map((host) => ({ host }));
  for (const headers of [...origins, ...hosts]) {
    for (const url of [server.open('a').url, server.origin]) expect((await send(url, { headers })).status).toBe(403);
  }
  const head = `GET ${new URL(server.open('a').url).pathname} HTTP/1.1\r\nConnection: close\r\n`;
  for (const hostLines of ['', `Host: ${host}\r\nHost: example.com\r\n`]) {
    expect(await text(dial(server).end(`${head}${hostLines}\r\n`))).toMatch(/^HTTP\/1.1 403/);
  }
  expect(handler).not.toHaveBeenCalled();
});

test('answers 404 for an unknown or ended run, and a reopened run has a new address', async () => {
  const server = await start();
  const first = server.open('a');
  for (const url of [server.origin, `${first.url}x`, first.url.slice(0, -1)])
    expect((await send(url)).status).toBe(404);
  first.close();
  const second = server.open('a');
  first.close();
  expect([(await send(first.url)).status, (await send(second.url)).status]).toEqual([404, 200]);
  await server.close();
  expect(() => server.open('b')).toThrow('closed');
});

test("closing a run ends its streams and no other run's", async () => {
  const streams = {};
  const server = await start((request, { runId }) => {
    const stream = { signal: request.signal, cancel: vi.fn() };
    streams[runId] = stream;
    return new Response(new ReadableStream({ cancel: stream.cancel }));
  });
  const [a] = await Promise.all([fetch(server.open('a').url), fetch(server.open('b').url)]);
  server.open('a').close();
  await expect(a.text()).rejects.toThrow();
  await vi.waitFor(() => expect(streams.a.cancel).toHaveBeenCalled());
  expect([streams.a.signal.aborted, streams.b.signal.aborted]).toEqual([true, false]);
});

test('marks requests and their copies as coming from a run', async () => {
  const server = await start((request) =>
    Response.json([request, request.clone(), new Request('http://127.0.0.1/other', request)].map(isRunRequest)),
  );
  expect(await (await fetch(server.open('a').url)).json()).toEqual([true, true, true]);
  expect(isRunRequest(new Request(server.origin))).toBe(false);
});

test('drops a silent connection, but not a call that waits for a person', async () => {
  let answer: (response: Response) => void;
  const server = await start(() => new Promise((resolve) => (answer = resolve)), { idleMs: 500 });
  const waiting = send(server.open('a').url, { method: 'POST', body: '{}' });
  await vi.waitUntil(() => answer, 10_000);
  await once(dial(server).resume(), 'close');
  answer(new Response('yes'));
  expect((await waiting).text).toBe('yes');
});

test('drops connections beyond the limit', async () => {
  const server = await start(() => new Response(new ReadableStream()), { maxConnections: 1 });
  await fetch(server.open('a').url);
  await expect(send(server.open('a').url)).rejects.toThrow();
});

test('answers pipelined requests one at a time, in order', async () => {
  const events = [];
  const server = await start(async (request) => {
    events.push(`start ${await request.text()}`);
    await new Promise(setImmediate);
    return { body: `<${events.push('end')}>` };
  });
  const { host, pathname } = new URL(server.open('a').url);
  const post = (body, more = '') =>
    `POST ${pathname} HTTP/1.1\r\nHost: ${host}\r\n${more}Content-Length: 1\r\n\r\n${body}`;
  const socket = dial(server);
  socket.write(post('a') + post('b', 'Connection: close\r\n'));
  expect(await text(socket)).toMatch(/<2>.*<4>/s);
  expect(events).toEqual(['start a', 'end', 'start b', 'end']);
});
