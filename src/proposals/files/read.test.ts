import { expect, test } from 'vitest';
import { sha256 } from '../../core/digest.js';
import { memoryWorkspace } from '../workspace/memory.js';
import { readText } from './read.js';

const mask = (text) => text.replace('BEGIN\nsecret', 'BEGIN\n*');
const read = (f, range) => readText(memoryWorkspace({ f }), 'f', { ...range, mask });

test.each([
  ['\ufeffa\r\nb', {}, { text: 'a\r\nb', sha256: sha256('\ufeffa\r\nb'), totalLines: 2, cut: false }],
  ['', {}, { text: '', totalLines: 0, cut: false }],
  ['BEGIN\nsecret\nz\n', { startLine: 2, endLine: 2 }, { text: '*\n', cut: true, redacted: true }],
  ['BEGIN\nsecret\nz\n', { startLine: 3, endLine: 9 }, { text: 'z\n', endLine: 3, redacted: false }],
  ['a\n', { startLine: 2 }, { code: 'invalid' }],
  ['a\n', { startLine: 0 }, { code: 'invalid' }],
  ['a\0', {}, { code: 'not_text' }],
])('reads %j with %j', async (file, range, expected) => {
  expect(await read(file, range)).toMatchObject(expected);
});

test('says where it cut a long file or a long line', async () => {
  expect((await read('a\n'.repeat(20_001))).note).toContain('startLine 20001');
  const long = await read(`a${'😀'.repeat(600_000)}`);
  expect(long.note).toContain('Line 1 is cut');
  expect(long.text.isWellFormed()).toBe(true);
});
