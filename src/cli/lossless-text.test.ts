import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toBytes, toText } from './lossless-text.js';

const collect = (chunks) => Readable.from(chunks).toArray();
const cut = (whole, size) =>
  Array.from({ length: Math.ceil(whole.length / size) }, (_, n) => whole.slice(n * size, (n + 1) * size));
const size = fc.integer({ min: 1, max: 7 });

test('any bytes come back as they were, however bytes and text are cut', async () => {
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc.string({ unit: 'binary', maxLength: 3 }),
    fc.constant([0xed, 0xb2, 0x80]),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece), size, size, async (pieces, bytesAtOnce, unitsAtOnce) => {
      const bytes = Buffer.concat(pieces.map((each) => Buffer.from(each)));
      const text = (await collect(toText(cut(bytes, bytesAtOnce)))).join('');
      expect(Buffer.concat(await collect(toBytes(cut(text, unitsAtOnce))))).toEqual(bytes);
    }),
  );
});

test('valid UTF-8 is read as itself, however it is cut', async () => {
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: 'binary' }), size, async (text, bytesAtOnce) => {
      expect((await collect(toText(cut(Buffer.from(text), bytesAtOnce)))).join('')).toBe(text);
    }),
  );
});
