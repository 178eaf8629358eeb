import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isTooDeep } from './nesting.js';

test('counts the brackets outside strings, whatever the strings hold', () => {
  const text = fc.string({ unit: fc.constantFrom('[', ']', '{', '}', '"', '\\', 'a') });
  fc.assert(
    fc.property(text, fc.integer({ min: 250, max: 262 }), (noise, depth) => {
      let value = noise;
      for (let level = 0; level < depth; level++) value = level % 2 ? [noise, value] : { [noise]: value };
      expect(isTooDeep(JSON.stringify(value))).toBe(depth > 256);
    }),
  );
});

test('a long list is not deep', () => {
  expect(isTooDeep(JSON.stringify(Array(1000).fill([{}])))).toBe(false);
});
