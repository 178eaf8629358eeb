import { expect, test } from 'vitest';
import { project } from './project.fixture.js';

const searching = (files) => project({ id_rsa: '', ...files }).outcome('rg x');

test.each(['id_rsa', 'id_rs[a-c]', '*_{rsa,dsa}', '*i*d*_*r*s?', '\ufeff# keys\r\nid_rsa \r\n'])(
  '%j hides a key from ripgrep',
  async (text) => expect(await searching({ '.ignore': text })).toBe('approved'),
);

test.each([
  'id_rsa{a,}',
  'id_rs{a..c}',
  'id_{rsa,{a,b}}',
  'id_rs[[:alpha:]]',
  'id_rs[!z-a]',
  'id_rsa\ufeff',
  'id_rsa\n!',
])('%j does not, whatever minimatch makes of it', async (text) =>
  expect(await searching({ '.ignore': text })).toBe('too_broad'),
);

test.each([
  ['comes after a byte order mark', '\ufeff!id_rsa'],
  ['stands in a file too large to read', `!id_rsa\n${'#'.repeat(2 ** 20)}`],
  ['has too many patterns before it', `${'{a,b,c,d}{a,b,c,d}/a\n'.repeat(40_000)}!id_rsa`],
  ['is too long to compile', `!{id_rsa,${'a'.repeat(70_000)}}`],
])('a rule that takes another back counts when it %s', async (_, text) =>
  expect(await searching({ '.ignore': 'id_rsa', '.rgignore': text })).toBe('too_broad'),
);

test('nothing is hidden after a line that is not UTF-8', async () =>
  expect(await searching({ '.ignore': '# caf\ufffd\nid_rsa' })).toBe('too_broad'));
