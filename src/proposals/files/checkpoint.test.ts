import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sha256 } from '../../core/digest.js';
import { memoryWorkspace } from '../workspace/memory.js';
import { checkpointOf, planRevert } from './checkpoint.js';
import { encode } from './text.js';

function stored(before, after) {
  const file = { path: 'f', before, after, base: before && sha256(before), result: after && sha256(after) };
  return JSON.parse(JSON.stringify(checkpointOf([file])));
}

test('any bytes come back from a checkpoint that went through JSON', () => {
  const byte = fc.constantFrom(10, 10, 13, 0, 97, 98, 0xc3, 0xa9, 0xff);
  const file = fc.option(fc.array(byte, { maxLength: 30, size: 'max' }).map((all) => Uint8Array.from(all)));
  return fc.assert(
    fc.asyncProperty(file, file, async (before, after) => {
      const revert = await planRevert(stored(before, after), memoryWorkspace(after ? { f: after } : {}));
      expect(revert.files).toMatchObject([{ before: after, after: before }]);
    }),
    { numRuns: 1000 },
  );
});

test('stores only what was taken away', () => {
  const { undo } = stored(encode('a=1;\nKEY=x\nb=2;\n'), encode('a=3;\nKEY=x\nb=4;\n')).files[0];
  expect(undo.map(({ text }) => text)).toEqual(['1', '2']);
});

test.each([
  ['changed', 'v2', { f: 'v3' }],
  ['deleted', 'v2', {}],
  ['created again', null, { f: 'v3' }],
])('is stale for a file that has been %s', async (_, after, now) => {
  expect((await planRevert(stored(encode('v1'), after && encode(after)), memoryWorkspace(now))).code).toBe('stale');
});

test('refuses a damaged checkpoint', async () => {
  const checkpoint = stored(encode('v1'), encode('v2'));
  checkpoint.files[0].undo[0].text = '9';
  expect((await planRevert(checkpoint, memoryWorkspace({ f: 'v2' }))).code).toBe('store_failed');
});
