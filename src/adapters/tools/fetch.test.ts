import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { approving } from '../../gate/gate.fixture.js';
import { outcomeText } from '../shared/call.js';
import { desk, SECRET } from '../shared/desk.fixture.js';
import { fetchTool } from './fetch.js';
import { runFetch } from './run-fetch.js';

let seen = [];
const bodies = {
  '/long': `${'x '.repeat(49_990)}${SECRET} and more`.repeat(2),
  '/binary': '\0\u0001',
  '/huge': 'x'.repeat(5e6),
};
const server = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray());
  seen.push(`${request.method} ${request.url} ${request.headers['x-tag']} ${body}`);
  if (request.url === '/cut') return void response.destroy();
  if (request.url === '/moved') response.writeHead(302, { location: '/there' });
  response.end(bodies[request.url] ?? 'hello');
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const origin = `http://127.0.0.1:${server.address().port}`;
beforeEach(() => {
  seen = [];
});
afterAll(() => server.close().closeAllConnections());

async function get(path, more, options = { approver: approving }) {
  return outcomeText(
    await fetchTool()
      .call(desk(options).chat, { url: origin + path, ...more })
      .run(),
  );
}

test('sends what was approved, and nothing before that', async () => {
  const request = { method: 'patch', headers: [{ name: 'x-tag', value: 't' }], body: 'b' };
  expect(await get('/a?q=1', request, {})).toMatch(/waiting/);
  expect(await get('/a?q=1', request)).toBe('HTTP 200\n\nhello');
  expect(seen).toEqual(['PATCH /a?q=1 t b']);
});

test('reports a redirect without following it', async () => {
  expect(await get('/moved')).toContain(`HTTP 302\nIt redirects to ${origin}/there.`);
  expect(seen).toHaveLength(1);
});

test('cuts a long body only after it is redacted', async () => {
  const text = await get('/long');
  expect(text).toContain('Showing the first 100000');
  expect(text).not.toContain(SECRET.slice(0, 8));
});

test('says so where a body is not text, or is too large', async () => {
  expect(await get('/binary')).toContain('not text');
  expect(await get('/huge')).toContain('larger than');
});

test('runFetch is the same request as a handler of its own', async () => {
  const { chat } = desk({ approver: approving });
  const value = async (path) => (await chat.run({ kind: 'fetch', url: origin + path }, runFetch)).value;
  expect(await value('/a')).toEqual({ status: 200, text: 'hello' });
  expect(await value('/moved')).toEqual({ status: 302, text: '', location: `${origin}/there` });
  expect(await value('/binary')).toEqual({ status: 200, text: '', binary: true });
  await expect(runFetch({ kind: 'shell', command: 'ls' })).rejects.toThrow(/shell action/);
});

test('a request that fails says why', async () => {
  expect(await get('/cut')).toMatch(/fetch failed: other side closed/);
});
