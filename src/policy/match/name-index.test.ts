import { expect, test } from 'vitest';
import { NameIndex, starred } from './name-index.js';

test('a pattern with a NUL cannot take the place of another', () => {
  const index = new NameIndex();
  for (const pattern of ['*a\0b*', '*a*b*']) index.slot(starred(pattern.split('*')), () => []).push(pattern);
  expect(index.findName('a-b')).toEqual([['*a*b*']]);
});
