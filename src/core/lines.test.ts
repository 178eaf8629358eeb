import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitLines } from './lines.js';

function linesOf(chunks, options) {
  const lines = [];
  chunks.forEach(splitLines((line) => lines.push(line), options));
  return lines;
}

test('gives the same lines wherever the chunks end', () => {
  const chunk = fc.string({ unit: fc.constantFrom('a', '\n', '\r', '\u2028') });
  fc.assert(
    fc.property(fc.array(chunk), (chunks) => {
      expect(linesOf(chunks)).toEqual(chunks.join('').split(/\r?\n/).slice(0, -1).filter(Boolean));
    }),
  );
});

test('passes on a line that is too long before it ends', () => {
  expect(linesOf(['abc', 'd', 'e'], { maxLength: 3 })).toEqual(['abcd']);
});
