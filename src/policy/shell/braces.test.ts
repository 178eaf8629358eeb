import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { expandBraces } from './braces.js';

test('expands as bash does, or says that it cannot', () => {
  const piece = fc.constantFrom('{', '}', ',', '{', '}', ',', 'a', 'c', '1', '3', '..', '{a,b}', '{1..3}', '{c..a}');
  const samples = fc.sample(fc.array(piece, { maxLength: 7 }), 3000).map((pieces) => `x${pieces.join('')}`);
  const known = samples.filter(expandBraces);
  const printed = execFileSync('bash', { input: known.map((word) => `echo ${word}\n`).join(''), encoding: 'utf8' });
  expect(known.length).toBeGreaterThan(1000);
  expect(known.map((word) => expandBraces(word).join(' '))).toEqual(printed.trimEnd().split('\n'));
});

test('pads and steps a sequence, and gives up on too many words', () => {
  expect(expandBraces('{08..12..2}')).toEqual(['08', '10', '12']);
  expect(expandBraces('{a,b}'.repeat(20))).toBeUndefined();
});
