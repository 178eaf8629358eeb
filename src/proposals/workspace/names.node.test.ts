import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { onDisk, textOfName } from './names.node.js';

test('any bytes come back from their string', () => {
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 3 }),
    fc.constantFrom('/', 'é', '💩', '\ufffd').map((text) => Buffer.from(text)),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const bytes = Buffer.concat(pieces);
      expect(Buffer.from(onDisk(textOfName(bytes)))).toEqual(bytes);
    }),
  );
});

test('a name that is UTF-8 reads the same beside one that is not', () => {
  expect(textOfName(Buffer.concat([Buffer.from('é/a'), Buffer.of(0xff)]))).toBe('é/a\udcff');
});
