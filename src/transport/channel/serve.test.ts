import { PassThrough } from 'node:stream';
import { expect, test, vi } from 'vitest';
import { connectChannel, serveChannel } from './index.js';
import { streamPort } from './index.node.js';
import { collect, manifest, sample } from './sample.fixture.js';

const HELLO = '{"protocol":1,"version":1}\n';

function serve(limits = {}) {
  const { service, seen } = sample();
  const [up, down] = [new PassThrough(), new PassThrough()];
  const server = serveChannel(service, streamPort(up, down), { caller: { role: 'owner' }, ...limits });
  const connect = (theirs = manifest, options = {}) => connectChannel(theirs, streamPort(down, up), options);
  return { server, seen, up, down, connect };
}

test('refuses another version, naming both', async () => {
  expect(await serve().connect({ ...manifest, version: 2 })).toMatchObject({
    code: 'unsupported_version',
    message: expect.stringMatching(/version 1 .* version 2 /),
  });
});

test('gives up on a server that never shakes hands', async () => {
  const port = streamPort(new PassThrough(), new PassThrough());
  expect(await connectChannel(manifest, port, { handshakeMs: 10 })).toMatchObject({ code: 'timeout' });
});

test.each([
  ['{"id":1,"call":"wait"}\n', 'unsupported_version'],
  [`${HELLO}not json\n`, 'bad_frame'],
  [`${HELLO}null\n`, 'bad_frame'],
  [`${HELLO}{"id":{},"call":"echo"}\n`, 'bad_frame'],
  [`${HELLO}{"id":1,"call":"wait"}\n{"id":1,"call":"wait"}\n`, 'bad_frame'],
  [HELLO + 'x'.repeat(1001), 'frame_too_large'],
  [`${HELLO}${'['.repeat(600)}\n`, 'frame_too_large'],
])('closes with a reason: %#', async (text, code) => {
  const { server, up } = serve({ maxFrameLength: 1000 });
  up.write(text);
  expect(await server.closed).toMatchObject({ code });
  expect(server.inFlight).toBe(0);
});

test('reads frames that arrive a byte at a time, among blank lines', async () => {
  const { up, down } = serve();
  let text = '';
  down.setEncoding('utf8').on('data', (more) => (text += more));
  for (const byte of Buffer.from(`${HELLO}\r\n\n{"id":1,"call":"echo","input":"é😀"}\r\n`)) up.write(Buffer.of(byte));
  await vi.waitFor(() => expect(text).toBe(`${HELLO}{"id":1,"ok":true,"value":"é😀"}\n`));
});

test('refuses what is too large or not JSON, and stays usable', async () => {
  const { client } = await serve({ maxFrameLength: 1000 }).connect(manifest, { maxFrameLength: 1000 });
  expect(await client.call('echo', 'x'.repeat(1000))).toMatchObject({ code: 'frame_too_large' });
  const deep = JSON.parse('['.repeat(256) + ']'.repeat(256));
  expect(await client.call('relay', deep)).toMatchObject({ message: 'A call may nest 256 levels deep.' });
  expect(await client.call('give', 'huge')).toMatchObject({ code: 'frame_too_large' });
  expect(await client.call('echo', 1n)).toMatchObject({ code: 'invalid_input' });
  expect(await client.call('give', 'bigint')).toMatchObject({ code: 'invalid_output' });
  expect(await client.call('echo', 'x')).toEqual({ ok: true, value: 'x' });
});

test('bounds open calls, and ends them all when the server stops', async () => {
  const { connect, server, seen } = serve({ maxInFlight: 2 });
  const { client } = await connect();
  const open = [client.call('wait'), collect(client.stream('count', { to: 0, after: 'wait' }))];
  await vi.waitUntil(() => seen.signals.length === 2);
  expect(await client.call('echo', 'x')).toMatchObject({ code: 'busy' });
  server.close();
  expect(await Promise.all(open)).toMatchObject([{ code: 'server_stopping' }, ['server_stopping']]);
  expect(seen.signals.map((signal) => signal.aborted)).toEqual([true, true]);
  expect(await client.call('echo', 'x')).toMatchObject({ code: 'server_stopping' });
});

test('does not hang when the transport breaks', async () => {
  const { connect, down } = serve();
  const call = (await connect()).client.call('wait');
  down.destroy(new Error('reset'));
  expect(await call).toMatchObject({ code: 'closed' });
});

test('stops reading from a client that takes no answers', async () => {
  const { up, down } = serve();
  up.write(HELLO);
  for (let id = 0; id < 200; id++) up.write(`{"id":${id},"call":"echo","input":"${'x'.repeat(20_000)}"}\n`);
  await vi.waitUntil(() => up.isPaused());
  expect(down.writableLength).toBeLessThan(400_000);
});

test('carries large calls both ways at once', async () => {
  const { client } = await serve().connect();
  const texts = Array.from({ length: 30 }, (_, n) => String(n).repeat(100_000));
  const results = await Promise.all(texts.map((text) => client.call('echo', text)));
  expect(results.map(({ value }) => value)).toEqual(texts);
});

test('serves a client that knows only the version, and keeps time for it', async () => {
  const { client } = await serve().connect({ version: 1 });
  expect([await client.call('echo', 'x'), await client.call('slow')]).toMatchObject([
    { value: 'x' },
    { code: 'timeout' },
  ]);
});
