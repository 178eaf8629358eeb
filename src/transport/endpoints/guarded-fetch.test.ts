import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { serve } from '../loopback/http.fixture.js';
import { guardedFetch } from './index.js';

const read = async (listener, options, init) =>
  (await guardedFetch(await serve(listener), options).fetch('/', init)).text();

test('sends relative addresses below the endpoint, and takes a Request', async () => {
  const origin = await serve(async (incoming, outgoing) => outgoing.end(`${incoming.url} ${await text(incoming)}`));
  const { fetch } = guardedFetch(`${origin}/v1/`);
  for (const input of ['models', '/models', new URL(`${origin}/v1/models`)]) {
    const response = await fetch(input);
    expect([response.url, await response.text()]).toEqual([`${origin}/v1/models`, '/v1/models ']);
  }
  expect(await (await fetch(new Request(`${origin}/x`, { method: 'POST', body: 'hi' }))).text()).toBe('/x hi');
});

test('gives no fetch without consent', () => {
  expect(guardedFetch('https://api.example.com')).toMatchObject({ code: 'consent_required' });
});

test('reaches no other origin, directly or by redirect', async () => {
  const reached = vi.fn();
  const other = await serve(reached);
  const { fetch } = guardedFetch(await serve((_, outgoing) => outgoing.writeHead(307, { location: other }).end()));
  for (const input of [other, other.slice(5), `/${other}`, new Request(other)]) {
    await expect(fetch(input)).rejects.toMatchObject({ code: 'wrong_origin' });
  }
  await expect(fetch('/', { redirect: 'follow' })).rejects.toMatchObject({ code: 'redirect' });
  expect(reached).not.toHaveBeenCalled();
});

test('bounds the size after decompression', async () => {
  const zipped = (_, outgoing) =>
    outgoing.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('x'.repeat(1000)));
  expect(await read(zipped, { maxBytes: 1000 })).toHaveLength(1000);
  await expect(read(zipped, { maxBytes: 999 })).rejects.toMatchObject({ code: 'too_large' });
});

test.each([() => {}, (_, outgoing) => outgoing.write('a')])('bounds silence: %#', async (listener) => {
  await expect(read(listener, { silenceMs: 100 })).rejects.toMatchObject({ code: 'silent' });
});

test('bounds the total time of a lively stream', async () => {
  const lively = (_, outgoing) => {
    const timer = setInterval(() => outgoing.write('a'), 5);
    outgoing.on('close', () => clearInterval(timer));
  };
  await expect(read(lively, { totalMs: 150 })).rejects.toMatchObject({ code: 'timeout' });
});

test("obeys the caller's signal", async () => {
  const controller = new AbortController();
  await expect(read(() => controller.abort('stop'), {}, { signal: controller.signal })).rejects.toBe('stop');
});
