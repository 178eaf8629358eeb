import { once } from 'node:events';
import { get } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { inspect } from 'node:util';
import { expect, test, vi } from 'vitest';
import { send, serve } from './http.fixture.js';
import { toNodeHandler } from './index.node.js';

const mount = (handler, options) => serve(toNodeHandler(handler, options));
const failure = (promise) =>
  promise.then(
    () => 'no error',
    (error) => error.name,
  );

test.each(
  Object.entries({
    kind: (r) => [r instanceof Request, r.constructor === Request, String(r), inspect(r).includes('POST')],
    fields: (r) => [r.method, r.url, r.headers.get('x-a'), r.bodyUsed, r.redirect, r.signal.aborted],
    json: (r) => r.json(),
    text: (r) => r.text(),
    bytes: async (r) => [...new Uint8Array(await r.arrayBuffer())],
    body: (r) => new Response(r.body).text(),
    'a second read': async (r) => [await r.text(), await failure(r.json()), r.bodyUsed, await failure(r.blob())],
    clone: async (r) => [await r.clone().text(), await r.text()],
    copy: async (r) => [await new Request(r, { headers: { a: 'b' } }).text(), r.bodyUsed],
    'copy as options': (r) => new Request('http://127.0.0.1/', r).text(),
    'changed headers': (r) => [r.headers.set('x-a', '2'), r.clone().headers.get('x-a')],
    'own fields': (r) => Object.assign(r, { user: 'ada' }).user,
  }),
)('the request behaves like a constructed one: %s', async (_name, use) => {
  const url = `${await mount(async (request) => Response.json(await use(request)))}/a?b=c`;
  const init = { method: 'POST', headers: { 'x-a': '1' }, body: '\uFEFF{"é":1}' };
  expect(await (await fetch(url, init)).text()).toBe(JSON.stringify(await use(new Request(url, init))));
});

test('sends status, headers, every cookie and a length', async () => {
  const headers = [
    ['set-cookie', 'a=1'],
    ['set-cookie', 'b=2'],
  ];
  const url = await mount(() => new Response('é', { status: 201, headers }));
  expect(await send(url)).toMatchObject({
    status: 201,
    text: 'é',
    headers: { 'set-cookie': ['a=1', 'b=2'], 'content-length': '2' },
  });
  expect(await send(url, { method: 'HEAD' })).toMatchObject({ status: 201, text: '' });
  expect((await send(await mount(() => new Response(null, { status: 204 })))).status).toBe(204);
  const plain = await mount(() => ({ status: 202, headers: { a: 'b' }, body: 'é' }));
  expect(await send(plain)).toMatchObject({ status: 202, text: 'é', headers: { a: 'b' } });
});

test('sends each event as it happens, and aborts on disconnect', async () => {
  const seen = { cancel: vi.fn() };
  const url = await mount((request) => {
    seen.signal = request.signal;
    return new Response(
      new ReadableStream({ start: (events) => Object.assign(seen, { events }), cancel: seen.cancel }),
    );
  });
  const reader = (await fetch(url)).body.pipeThrough(new TextDecoderStream()).getReader();
  for (const event of ['data: 1\n\n', 'data: 2\n\n']) {
    seen.events.enqueue(Buffer.from(event));
    expect((await reader.read()).value).toBe(event);
  }
  await reader.cancel();
  await vi.waitFor(() => expect([seen.signal.aborted, seen.cancel.mock.calls.length]).toEqual([true, 1]), 10_000);
});

test('produces no faster than the client reads', async () => {
  let pulls = 0;
  const url = await mount(
    () => new Response(new ReadableStream({ pull: (body) => body.enqueue(new Uint8Array(1e6 + pulls++)) })),
  );
  const [response] = await once(get(url), 'response');
  await setTimeout(200);
  expect(pulls).toBeLessThan(50);
  response.destroy();
});

test.each([{}, { 'transfer-encoding': 'chunked' }])('refuses a body over the limit: %j', async (headers) => {
  const url = await mount(async (request) => ({ body: await request.text() }), { maxBodyBytes: 10 });
  expect((await send(url, { method: 'POST', headers, body: 'x'.repeat(10) })).text).toBe('x'.repeat(10));
  expect((await send(url, { method: 'POST', headers, body: 'x'.repeat(11) })).status).toBe(413);
  expect((await fetch(url, { method: 'POST', body: new Uint8Array(8e6) })).status).toBe(413);
});

test.each([
  () => Promise.reject(new Error('secret')),
  () => undefined,
  () => ({ headers: { a: 'secret\r\nb: c' }, body: '' }),
  () => Response.error(),
])('answers 500 and tells only the host: %#', async (handler) => {
  const onError = vi.fn();
  expect(await send(await mount(handler, { onError }))).toMatchObject({
    status: 500,
    text: expect.not.stringContaining('secret'),
  });
  expect(onError).toHaveBeenCalledOnce();
});

test('cuts the connection when a body fails midway, so that it cannot pass for whole', async () => {
  const start = vi.fn();
  const url = await mount(() => new Response(new ReadableStream({ start })), { onError() {} });
  const response = await fetch(url);
  start.mock.lastCall[0].error(new Error('broken'));
  await expect(response.text()).rejects.toThrow();
});

test('lets neither the Host choose the path nor the path choose the host', async () => {
  const url = await mount((request) => ({ body: request.url }));
  expect((await send(url, { headers: { host: 'a/admin?' } })).status).toBe(400);
  expect((await send(url, { path: '//other/x' })).text).toBe(`${url}//other/x`);
});
