import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isFolded, renderHtml } from './html.js';
import { awkwardText, editReview, saying } from './review.fixture.js';

const marked = async (before, after) =>
  renderHtml((await editReview(before, after)).review).match(/<(ins|del)>.*?<\/\1>/g);

test('any text leaves the tags as they are', async () => {
  const { review } = await editReview();
  const tags = (text) => renderHtml(saying(review, text)).match(/<[^>]*>|&(?!#\d+;)/g);
  fc.assert(fc.property(awkwardText, (text) => void expect(tags(text)).toEqual(tags('plain'))));
});

test.each([
  ['let total = 1;\n', 'let total = 2;\n', ['<del>1</del>', '<ins>2</ins>']],
  ['one a\ntwo b\n', 'one x\ntwo y\nnew\n', ['<del>a</del>', '<del>b</del>', '<ins>x</ins>', '<ins>y</ins>']],
  ['größe = naïve\n', 'größe = naïf\n', ['<del>naïve</del>', '<ins>naïf</ins>']],
  ['gone a\nkeep\n', 'keep\nnothing alike\n', null],
  ['nothing alike\n', 'at all here\n', null],
])('marks the words that change from %j to %j', async (before, after, expected) => {
  expect(await marked(before, after)).toEqual(expected);
});

test('shows every line of a long diff', async () => {
  const lines = (word) => Array.from({ length: 250 }, (_, n) => `line ${n} is ${word}\n`).join('');
  expect(await marked(lines('old'), lines('new'))).toHaveLength(500);
});

test.each([
  [90, []],
  [5000, ['Show 4920 more lines']],
])('of %d new lines, the folds are %j', async (length, folds) => {
  const { review } = await editReview('', 'line\n'.repeat(length));
  const html = renderHtml(review);
  expect(html.match(/Show \d+ more lines/g) ?? []).toEqual(folds);
  expect(html.match(/class="cs-line/g)).toHaveLength(length);
  expect(isFolded(review)).toBe(folds.length > 0);
});

test.each([
  ['49 lines', 'line\n'.repeat(49), []],
  ['200 lines', 'line\n'.repeat(200), ['Show 170 more lines']],
  ['one long line', '😀x'.repeat(6000), ['Show 8400 more characters']],
])('a command of %s is whole, and folded only in the middle', async (_, text, folds) => {
  const review = { ...(await editReview()).review, files: [], details: [{ label: 'Command', text }] };
  const html = renderHtml(review);
  expect([...html.matchAll(/<code>(.*?)<\/code>/gs)].map(([, part]) => part).join('')).toBe(text);
  expect([html.match(/Show \d+ more \w+/g) ?? [], isFolded(review)]).toEqual([folds, folds.length > 0]);
});

test('a long file does not fold a short one that comes after it', async () => {
  const [long, short] = await Promise.all([500, 2].map((length) => editReview('', 'line\n'.repeat(length))));
  const html = renderHtml({ ...long.review, files: [...long.review.files, ...short.review.files] });
  expect(html.match(/<details class="cs-file" open/g)).toHaveLength(2);
  expect(html.match(/Show \d+ more lines/g)).toEqual(['Show 422 more lines']);
});

test('later files start folded, unless a note says what their lines cannot', async () => {
  const { review } = await editReview('', 'line\n'.repeat(90));
  const [file] = review.files;
  const html = renderHtml({ ...review, files: [file, file, { ...file, notes: ['It becomes executable.'] }] });
  expect(html.match(/<details class="cs-file"[^>]*>/g).map((tag) => tag.includes('open'))).toEqual([true, false, true]);
});
