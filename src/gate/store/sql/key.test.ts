import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyOf } from './key.js';

const unit = fc.constantFrom(...'\0 !"0a}~\x7fé\uffff', '\ud800', '\udc00');
const compare = (a, b) => Number(a > b) - Number(a < b);

test('keys are printable ASCII, and compare as their strings do', () => {
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 4 }), fc.string({ unit, maxLength: 4 }), (a, b) => {
      expect(keyOf(a)).toMatch(/^[!-~]*$/);
      expect(compare(keyOf(a), keyOf(b))).toBe(compare(a, b));
    }),
    { numRuns: 2000 },
  );
});
