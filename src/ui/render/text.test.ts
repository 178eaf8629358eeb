import { stripVTControlCharacters } from 'node:util';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { awkwardText, editReview, saying } from './review.fixture.js';
import { renderText } from './text.js';

const { review, now } = await editReview();

test('draws a card', () => {
  expect(
    `\n${renderText({ ...review, hidden: true, reasons: ['Because.'] }, { now, width: 50 })}`,
  ).toMatchInlineSnapshot(`
    "
    Approval needed · 24 h left
    ────────────┬────────────────────────────────────
        Request │ Edits a.txt
           From │ Fixer · work mode
    Why it asks │ Because.
         Secret │ A secret is hidden here. What runs 
                ┆ has the real value.
    ────────────┼────────────────────────────────────
           Edit │ a.txt
          Lines │ +1 −1
       1    1   │ keep
       2      - │ let total = 1;
            2 + │ let total = 2;
    ────────────┴────────────────────────────────────"
  `);
});

test('colour adds nothing but colour', () => {
  const coloured = renderText(review, { now, color: true });
  expect(coloured).toContain('\x1b[32mlet total = 2;\x1b[0m');
  expect(stripVTControlCharacters(coloured)).toBe(renderText(review, { now }));
});

test("no text reaches the card's margin, overflows a line or steers the terminal", () => {
  const margins = (card) => card.split('\n').flatMap((line) => line.slice(0, 12).trim() || []);
  fc.assert(
    fc.property(awkwardText, fc.integer({ min: 32, max: 120 }), (text, width) => {
      const card = renderText(saying(review, text), { now, width });
      expect(margins(card)).toEqual(margins(renderText(saying(review, 'plain'), { now, width })));
      expect(card).not.toMatch(/[\x1b\r\t\u202e]/);
      for (const line of card.split('\n')) expect(line.replace(/[漢字😀]/gu, '..').length).toBeLessThan(width);
    }),
  );
});

test('a wrapped line loses nothing', () => {
  const text = 'echo  some   words '.repeat(20);
  const lines = renderText({ ...review, details: [{ label: 'Command', text }] }, { now }).split('\n');
  const start = lines.findIndex((line) => line.includes('Command │'));
  const end = lines.findIndex((line) => line.includes('┼'));
  expect(lines.slice(start, end).reduce((whole, line) => whole + line.slice(14), '')).toBe(text);
});

test.each([
  [59_999, '59 s left'],
  [60_000, '1 min left'],
  [3 * 86_400_000, '3 days left'],
  [0, 'no time left'],
])('with %d ms to go it says %s', (left, shown) => {
  expect(renderText(review, { now: review.expiresAt - left })).toContain(`Approval needed · ${shown}\n`);
});
