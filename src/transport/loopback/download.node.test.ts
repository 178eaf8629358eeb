import { expect, test } from 'vitest';
import { listenDownload } from './download.node.js';
import { closing, send } from './http.fixture.js';

test('gives the file only for its own password, and never to a page', async () => {
  const body = 'update'.repeat(100_000);
  const { origin, authorization } = await closing(listenDownload(new Blob([body])));
  const other = await closing(listenDownload(new Blob([])));
  const statusOf = async (headers, method) => (await send(origin, { headers, method })).status;
  expect((await send(`${origin}/update.zip`, { headers: { authorization } })).text).toBe(body);
  expect(await statusOf({ authorization }, 'HEAD')).toBe(200);
  expect(await statusOf({})).toBe(401);
  expect(await statusOf({ authorization: other.authorization })).toBe(401);
  expect(await statusOf({ authorization, origin })).toBe(403);
  expect(await statusOf({ authorization, host: 'example.com' })).toBe(403);
  expect(await statusOf({ authorization }, 'POST')).toBe(405);
});
