import { expect, test, vi } from 'vitest';
import { issueDeviceKey } from '../guards/index.js';
import { closing, send } from './http.fixture.js';
import { listenRelay } from './index.node.js';

const { key, keyHash } = issueDeviceKey();
const authorization = `Bearer ${key}`;

test('serves a known device until it is removed', async () => {
  const devices = [{ id: 'laptop', keyHash }];
  const handler = async (request, { device }) =>
    Response.json([device.id, await request.text(), request.headers.get('authorization')]);
  const { origin } = await closing(listenRelay(handler, { devices: async () => devices }));
  const post = (headers) => send(`${origin}/poll`, { method: 'POST', headers, body: 'hi' });
  expect((await post({ authorization })).text).toBe('["laptop","hi",null]');
  for (const headers of [
    {},
    { authorization: `Bearer ${keyHash}` },
    { authorization, origin },
    { authorization, host: 'a' },
  ]) {
    expect((await post(headers)).status).toBe(403);
  }
  devices.pop();
  expect((await post({ authorization })).status).toBe(403);
});

test('lets nobody in when the devices cannot be read', async () => {
  const handler = vi.fn();
  const { origin } = await closing(listenRelay(handler, { devices: () => Promise.reject(new Error()), onError() {} }));
  expect((await send(origin, { headers: { authorization } })).status).toBe(500);
  expect(handler).not.toHaveBeenCalled();
});

test("removing a device cuts its open stream, and no other device's", async () => {
  const other = issueDeviceKey();
  const devices = [other, { keyHash }];
  const cancelled = [];
  const handler = (_, { device }) =>
    new Response(
      new ReadableStream({
        start: (controller) => controller.enqueue(new Uint8Array(1)),
        cancel: () => void cancelled.push(device.keyHash),
      }),
    );
  const { origin } = await closing(listenRelay(handler, { devices: () => devices }));
  const kept = await fetch(origin, { headers: { authorization: `Bearer ${other.key}` } });
  const removed = await fetch(origin, { headers: { authorization } });
  devices.pop();
  await expect(removed.text()).rejects.toThrow();
  await vi.waitFor(() => expect(cancelled).toEqual([keyHash]));
  await kept.body.cancel();
});
