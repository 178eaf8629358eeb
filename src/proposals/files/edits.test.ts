import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyContent, applyEdits } from './edits.js';

// Files are written here with one character for each byte.
const bytes = (text) => Buffer.from(text, 'latin1');
const outcome = (made) => (made.ok ? Buffer.from(made.bytes).toString('latin1') : made.code);
const find = (find, replace, all) => ({ find, replace, all });
const lines = (startLine, endLine, replace) => ({ startLine, endLine, replace });
const BOM = '\xEF\xBB\xBF';

test.each([
  ['n=1\n# caf\xE9\n', [find('1', '2')], 'n=2\n# caf\xE9\n'],
  [`${BOM}old\n`, [find('old', 'new')], `${BOM}new\n`],
  [`${BOM}old\n`, [lines(1, 1, 'new')], `${BOM}new\n`],
  [`${BOM}old\n`, [find('\ufeffold', 'new')], `${BOM}new\n`],
  ['\xFF\xFEh\0i\0', [find('h', 'x')], 'not_text'],
  ['a\0b', [find('a', 'x')], 'not_text'],
  ['a\r\nb\r\n', [find('b', 'b\nc')], 'a\r\nb\r\nc\r\n'],
  ['a\r\nb\r\nc', [find('\nb\n', '-')], 'a-c'],
  ['a\nb\n', [find('b', 'c\r\nd')], 'a\nc\nd\n'],
  ['a\na\r\n', [find('a', 'x\ny', true)], 'x\ny\nx\r\ny\r\n'],
  ['a\r\nb\nc\r\n', [find('a\nb\nc', 'a\nb\nC')], 'a\r\nb\nC\r\n'],
  ['a\r\nb\nc\r\n', [lines(1, 3, 'x\na\nB\nc')], 'x\r\na\r\nB\nc\r\n'],
  ['a\r\nb\r\n', [find('a\r', 'x\r')], 'x\r\nb\r\n'],
  ['a\rb\r', [find('a\r', 'x\r')], 'x\rb\r'],
  ['caf\xE9 x\n', [find('x', 'é')], 'not_text'],
  ['caf\xE9 x\n', [lines(1, 1, 'café')], 'caf\xC3\xA9\n'],
  ['\xE9 \xC3\xA9 x', [find('x', 'é')], '\xE9 \xC3\xA9 \xC3\xA9'],
  ['x', [find('x', '$$("li") $&')], '$$("li") $&'],
  ['\xC3\xA9 a', [find('é', 'e')], 'e a'],
  ['a b', [find('b', 'a'), find('a', 'b')], 'b a'],
  ['aaa', [find('aa', 'b')], 'ambiguous_match'],
  ['a', [find('b', 'c')], 'no_match'],
  ['abc', [find('ab', ''), find('bc', '')], 'overlapping_edits'],
  ['a\n', [lines(1, 0, 'x'), lines(1, 0, 'y')], 'overlapping_edits'],
  ['a\n', [lines(1, 1, 'y'), lines(1, 0, 'x')], 'x\ny\n'],
  ['a\nb', [find('b', 'B'), lines(3, 2, 'c\n')], 'a\nB\nc'],
  ['a\nb', [lines(2, 2, ''), lines(3, 2, 'c')], 'a\nc'],
  ['', [lines(1, 0, 'a')], 'a\n'],
  ['a\n', [lines(2, 2, 'x')], 'invalid'],
  ['a', [find('a', '\ud800')], 'invalid'],
  ['caf\xE9\n', [lines(1, 1, 'Caf\ufffd')], 'not_text'],
  ['k=secret', [find('k=[redacted:key]', 'x')], 'redacted_content'],
  ['k=secret\n[redacted:key]\n', [lines(1, 1, 'K=[redacted:key]')], 'redacted_content'],
  ['k=[redacted:key]', [find('k=[redacted:key]', 'K=[redacted:key]')], 'K=[redacted:key]'],
])('%j with %j gives %j', (before, edits, expected) => {
  expect(outcome(applyEdits('f', bytes(before), edits))).toBe(expected);
});

test.each([
  [`${BOM}a\r\n`, 'b\nc\n', `${BOM}b\r\nc\r\n`],
  [`${BOM}a\n`, '\ufeffb\r\n', `${BOM}b\n`],
  [`${BOM}a\r\nb\nc\r\n`, 'a\nb\nC\n', `${BOM}a\r\nb\nC\r\n`],
  [null, 'h = f"Bearer {k}"\r\n', 'h = f"Bearer {k}"\r\n'],
  ['caf\xE9', 'caf\ufffd!', 'not_text'],
  ['\xFF\xFEh\0', 'h', 'not_text'],
  ['k=secret', 'k=[redacted:key]', 'redacted_content'],
  ['k=secret [redacted:key]', 'k=[redacted:key] [redacted:key]', 'redacted_content'],
])('%j with the content %j gives %j', (before, content, expected) => {
  expect(outcome(applyContent('f', before && bytes(before), content))).toBe(expected);
});

test('a line edit is a splice of lines, however the file was saved', () => {
  const some = fc.array(fc.constantFrom('a', 'b c', '$1'), { maxLength: 4 });
  const saved = fc.tuple(fc.constantFrom('', BOM), fc.constantFrom('\n', '\r\n'), fc.boolean());
  fc.assert(
    fc.property(some, some, fc.nat(), fc.nat(), saved, (rest, added, x, y, [bom, ending, ended]) => {
      const old = ['1', '2', ...rest];
      const save = (all) => bom + all.join(ending) + (ended && all.length > 0 ? ending : '');
      const [from, to] = [x % (old.length + 1), y % (old.length + 1)].sort();
      const made = applyEdits('f', bytes(save(old)), [lines(from + 1, to, added.join('\n'))]);
      expect(outcome(made)).toBe(save(old.toSpliced(from, to - from, ...added)));
    }),
    { numRuns: 1000 },
  );
});

test('where endings are mixed, the lines that an edit repeats keep theirs', () => {
  const endings = fc.array(fc.constantFrom('\n', '\r\n'), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(endings, fc.nat(), (ends, pick) => {
      const old = ends.map((ending, index) => `line ${index}${ending}`).join('');
      const change = (text) => text.replace(`line ${pick % ends.length}`, 'new');
      const plain = old.replaceAll('\r', '');
      for (const made of [
        applyEdits('f', bytes(old), [find(plain, change(plain))]),
        applyEdits('f', bytes(old), [lines(1, ends.length, change(plain))]),
        applyContent('f', bytes(old), change(plain)),
      ])
        expect(outcome(made)).toBe(change(old));
    }),
  );
});
