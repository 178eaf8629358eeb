import assert from 'node:assert/strict';
import { Readable, Writable } from 'node:stream';
import { setImmediate as turn } from 'node:timers/promises';
import { createService, defineManifest, serveChannel } from 'countersign/transport';
import * as z from 'zod';
import { streamPort } from '../../../src/transport/channel/index.node.js';
import { cut, mutate, sizes, some, type Target } from '../inputs.js';

const GREETING = '{"protocol":1,"version":1}\n';
const FRAMES = [
  '{"id":1,"call":"echo","input":"é😀"}',
  '{"id":2,"call":"echo","input":{"a":[1]}}',
  '{"id":3,"call":"secret","input":"x"}',
  '{"id":4,"stream":"echo","input":"x"}',
  '{"id":5,"call":"constructor"}',
  '{"id":1,"cancel":true}',
  '{"id":1,"more":true}',
  '{"ok":false,"code":"closed","message":""}',
];
const TOKENS = [...'{}[]",:\\\n\r 1-', 'null', '1e999', '"__proto__"', '{"id":', '"call":"echo",', GREETING];
const command = { input: z.string(), output: z.string() };
const manifest = defineManifest({ version: 1, commands: { echo: command, secret: command } });

/** What reaches the handlers, and what is sent back, when bytes arrive in these pieces. */
async function serve(pieces: readonly Uint8Array[]): Promise<{ handled: string[]; sent: string }> {
  const seen = { handled: [] as string[], sent: '' };
  const note = (name: string) => (text: string) => String(seen.handled.push(`${name} ${text}`));
  const service = createService({
    manifest,
    grants: { guest: ['echo'], owner: ['secret'] },
    handlers: { echo: note('echo'), secret: note('secret') },
  });
  const input = new Readable({ read() {} });
  const output = new Writable({
    write(chunk, _encoding, done) {
      seen.sent += chunk;
      done();
    },
  });
  const { closed } = serveChannel(service, streamPort(input, output), {
    caller: { role: 'guest' },
    maxFrameLength: 50_000,
  });
  // Only a stream that already flows hands each piece on by itself.
  await turn();
  for (const piece of [...pieces, null]) input.push(piece);
  await closed;
  return seen;
}

/** The calls that a text asks for, up to its first line that is not JSON. */
function asked(text: string): string[] {
  const calls: string[] = [];
  try {
    for (const line of text.split(/\r?\n/).slice(0, -1).filter(Boolean)) {
      const { id, call, input } = JSON.parse(line);
      if (Number.isInteger(id) && call === 'echo' && typeof input === 'string') calls.push(`echo ${input}`);
    }
  } catch {}
  return calls;
}

export const target: Target<{ bytes: string; sizes: number[] }> = {
  make(random) {
    const text =
      GREETING + some(random, 1, 6, () => random.pick(FRAMES) + random.pick(['\n', '\r\n', '\n\n'])).join('');
    return { bytes: mutate(random, Buffer.from(text).toString('latin1'), TOKENS), sizes: sizes(random) };
  },
  async check({ bytes, sizes }) {
    const whole = Buffer.from(bytes, 'latin1');
    const seen = await serve([whole]);
    assert.deepEqual(
      await serve(cut<Uint8Array>(whole, sizes)),
      seen,
      'the pieces are read differently from the whole',
    );
    assert.deepEqual(seen.handled, asked(whole.toString()).slice(0, seen.handled.length), 'junk reached a handler');
    for (const line of seen.sent.split('\n').slice(0, -1)) JSON.parse(line);
  },
};
