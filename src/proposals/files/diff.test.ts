import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffFile } from './diff.js';

const diff = (before, after, mask) =>
  diffFile(...[before, after].map((t) => (t === null ? t : Buffer.from(t, 'latin1'))), mask);
const linesOf = (text) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Applies the hunks, and checks every old line and number that they state. */
function patch(before, { hunks }) {
  const lines = linesOf(before);
  for (const hunk of hunks) {
    const side = (skip) => hunk.lines.filter((l) => l.type !== skip).map((l) => l.text + (l.noNewline ? '' : '\n'));
    const old = side('add');
    expect(linesOf(before).slice(hunk.oldStart - 1, hunk.oldStart - 1 + old.length)).toEqual(old);
    expect(lines.splice(hunk.newStart - 1, old.length, ...side('remove'))).toEqual(old);
  }
  return lines.join('');
}

test('the hunks turn the old text into the new', () => {
  const text = fc.string({ unit: fc.constantFrom('a\n', 'a\n', 'a\n', 'b\n', '\n', 'c'), maxLength: 40, size: 'max' });
  fc.assert(
    fc.property(text, text, (before, after) => patch(before, diff(before, after)) === after),
    { numRuns: 500 },
  );
});

test('a shuffle is exact, and a large moved block shows only itself', () => {
  const lines = Array.from({ length: 10_000 }, (_, n) => `${n}\n`);
  const shuffled = lines.map((_, n) => lines[(n * 7919) % 10_000]).join('');
  expect(patch(lines.join(''), diff(lines.join(''), shuffled))).toBe(shuffled);
  const moved = [...lines.slice(1000), ...lines.slice(0, 1000)].join('');
  expect(diff(lines.join(''), moved)).toMatchObject({ added: 1000, removed: 1000 });
});

test.each([
  ['a\n', 'a\r\n', 'from LF to CRLF'],
  ['a\n', '\xEF\xBB\xBFa\n', 'byte order mark is added'],
  ['a\n', 'a', 'final newline is removed'],
  ['\xE9\n', '\xE8\n', 'not UTF-8'],
  ['\0\xFF', null, 'binary content are removed'],
  [null, '', 'empty'],
])('notes the change from %j to %j', (before, after, note) => {
  expect(diff(before, after).notes.join()).toContain(note);
});

test('a NUL does not hide a script from review', () => {
  expect(diff(null, '#\0\nrm x\n').hunks[0].lines[1]).toEqual({ type: 'add', text: 'rm x' });
});

test('a change inside a secret shows as a change, without the secret', () => {
  expect(diff('k=s1\n', 'k=s2\n', (text) => text.replace(/s\d/, '*')).hunks[0].lines).toEqual([
    { type: 'remove', text: 'k=*', hidden: true },
    { type: 'add', text: 'k=*', hidden: true },
  ]);
});

test('context stays masked if only one side shows it to be secret', () => {
  const mask = (text) => text.replace('BEGIN\nsecret', 'BEGIN\n*');
  expect(diff('BEGIN\nsecret\n', 'secret\n', mask).hunks[0].lines[1]).toEqual({
    type: 'context',
    text: '*',
    hidden: true,
  });
});
