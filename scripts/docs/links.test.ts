import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { anchorsOf, linksOf, pagesIn, ROOT } from './pages.js';

const pages = [...readdirSync(ROOT).filter((name) => name.endsWith('.md')), ...pagesIn('docs'), ...pagesIn('examples')];

function resolves(page, link) {
  const [path, fragment] = link.split('#');
  const target = path ? join(dirname(page), decodeURIComponent(path)) : page;
  if (!existsSync(join(ROOT, target))) return false;
  return !fragment || !target.endsWith('.md') || anchorsOf(target).includes(fragment);
}

test.each(pages)('the links in %s resolve', (page) => {
  expect(linksOf(page).filter((link) => !resolves(page, link))).toEqual([]);
});

test('finds links, and tells a broken one', () => {
  expect(linksOf('README.md')).toContain('docs/policies.md');
  expect(resolves('README.md', 'docs/architecture.md#choices')).toBe(true);
  expect(resolves('README.md', 'docs/architecture.md#no-such-heading')).toBe(false);
  expect(resolves('README.md', 'docs/no-such-page.md')).toBe(false);
});
