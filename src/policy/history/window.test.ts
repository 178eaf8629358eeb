import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { amountOf, showAmount } from './amount.js';
import { EMPTY_TALLY, sumWithin, withAmount } from './window.js';

const WINDOW = 10_000;

test('a window never counts less than was added within it, nor more than within a tenth longer', () => {
  const additions = fc.array(fc.tuple(fc.nat(300), fc.bigInt(0n, 100n)), { maxLength: 400, size: 'max' });
  fc.assert(
    fc.property(additions, (steps) => {
      let [tally, now] = [EMPTY_TALLY, 0];
      const added = [];
      const exact = (window) => added.reduce((sum, [at, amount]) => (at > now - window ? sum + amount : sum), 0n);
      for (const [gap, amount] of steps) {
        now += gap;
        added.push([now, amount]);
        tally = withAmount(tally, amount, WINDOW, now);
      }
      const counted = sumWithin(tally, WINDOW, now);
      return exact(WINDOW) <= counted && counted <= exact(WINDOW * 1.1) && tally.groups.length <= 48;
    }),
  );
});

test.each([
  [0.1, '0.1'],
  [19.99, '19.99'],
  [1e21, '1000000000000000000000'],
  [1e-30, '0.000000000000000001'],
  [-5, '0'],
])('the amount of %d is %s', (value, text) => {
  expect(showAmount(amountOf(value))).toBe(text);
});
