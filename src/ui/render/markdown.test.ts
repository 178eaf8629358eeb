import * as fc from 'fast-check';
import markdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { renderMarkdown } from './markdown.js';
import { awkwardText, editReview, saying } from './review.fixture.js';

const { review, now } = await editReview();

test('shows the request and its diff', () => {
  const markdown = renderMarkdown(review, { now });
  expect(markdown).toMatch(/^### Approval needed: ` \w+ a.txt `\n\nFrom ` Fixer · work mode ` · 24 h left\n/);
  expect(markdown).toContain('```diff\n@@ -1 +1 @@\n keep\n-let total = 1;\n+let total = 2;\n```');
});

test('to a real parser, any text stays inside code', () => {
  const parser = markdownIt({ html: true, linkify: true });
  const outsideCode = (text) =>
    parser.render(renderMarkdown(saying(review, text), { now })).replace(/<code[^>]*>[^<]*<\/code>/g, 'CODE');
  fc.assert(fc.property(awkwardText, (text) => void expect(outsideCode(text)).toBe(outsideCode('plain'))));
});
