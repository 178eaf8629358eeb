import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { createService } from './index.js';
import { sample } from './sample.fixture.js';

function post(service, body, { role = 'owner', signal } = {}) {
  const headers = { 'content-type': 'application/json' };
  const init = { method: 'POST', headers, body: JSON.stringify({ version: 1, ...body }), signal };
  return service.fetch({ role }, new Request('https://app.test/', init));
}

test.each([
  [{ command: 'echo', input: 'hi' }, 'owner', 200, { ok: true, value: 'hi' }],
  [{ command: 'echo', input: 'hi' }, 'guest', 403, { code: 'not_granted' }],
  [{ command: 'echo', input: 'hi', role: 'owner' }, 'guest', 400, { code: 'bad_frame' }],
  [{ command: 'constructor' }, 'owner', 400, { code: 'unknown_command' }],
  [{ command: 'remove', input: { id: 2 } }, 'owner', 404, { code: 'not_found' }],
  [{ command: 'relay', input: { ok: false, code: 'constructor', message: '' } }, 'owner', 409, { ok: false }],
  [{ command: 'give', input: 'bigint' }, 'owner', 500, { code: 'invalid_output' }],
])('answers %j for the %s', async (body, role, status, result) => {
  const response = await post(sample().service, body, { role });
  expect([response.status, await response.json()]).toMatchObject([status, result]);
});

test('sends a stream as events', async () => {
  const response = await post(sample().service, { command: 'count', input: { to: 2, after: 'end' } });
  expect(await response.text()).toBe('data: {"ok":true,"value":1}\n\ndata: {"ok":true,"value":2}\n\n');
});

test('ends a stream, and its handler, at an item that is not JSON', async () => {
  const ended = vi.fn();
  async function* items() {
    try {
      yield* [1, 2n, 3];
    } finally {
      ended();
    }
  }
  const manifest = { version: 1, commands: { items: { input: z.void(), output: z.unknown(), stream: true } } };
  const service = createService({ manifest, handlers: { items }, grants: { owner: 'all' } });
  const response = await post(service, { command: 'items' });
  expect(await response.text()).toMatch(/^data: .*"value":1}\n\ndata: .*"invalid_output".*\n\n$/);
  await vi.waitFor(() => expect(ended).toHaveBeenCalled());
});

test('stops a handler when the client goes', async () => {
  const [{ service, seen }, client] = [sample(), new AbortController()];
  const answered = post(service, { command: 'wait' }, client);
  await vi.waitUntil(() => seen.signals.length > 0);
  client.abort();
  expect([(await (await answered).json()).code, seen.signals[0].aborted]).toEqual(['cancelled', true]);
});
