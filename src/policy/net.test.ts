import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { netEffect } from './net.js';

test.each([
  ['https://Docs.Example.com./a', 'docs.example.com', 443],
  ['https://good.example@evil.example/', 'evil.example', 443],
  ['https://evil.example\\@good.example/', 'evil.example', 443],
  ['http://0x7f.1:8080', '127.0.0.1', 8080],
  ['http://[::ffff:127.0.0.1]', '127.0.0.1', 80],
  ['https://bücher.example', 'xn--bcher-kva.example', 443],
  ['example.com', null, null],
])('reads %s as fetch would', (url, host, port) => {
  expect(netEffect(url)).toMatchObject({ host, port });
});

test('the short cut for plain addresses agrees with the URL parser', () => {
  const piece = fc.constantFrom(
    'a',
    'b-',
    '-',
    '1',
    '0x1',
    '.',
    '.',
    'xn--',
    'A',
    ':81',
    '@',
    '/',
    '?',
    '#',
    '\\',
    '\t',
    'com',
  );
  fc.assert(
    fc.property(fc.constantFrom('http://', 'https://'), fc.array(piece, { maxLength: 7 }), (scheme, pieces) => {
      const url = scheme + pieces.join('');
      // Leading space is ignored by the parser, and keeps the short cut from being taken.
      expect(netEffect(url)).toEqual(netEffect(` ${url}`));
    }),
    { numRuns: 5000 },
  );
});
