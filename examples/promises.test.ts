import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');
const titlesIn = (path) => [...read(path).matchAll(/(?:\btest|\))\(\s*(['"])(.+?)\1,/g)].map((match) => match[2]);
const TEST_LINK = /\[([^\]]+)\]\(([^)]+\.test\.ts)\)/g;

test.each(['orca', 'openorc', 'ordelis', 'orcr'])("each promise in %s's README names a test that exists", (host) => {
  const readme = read(`${host}/README.md`);
  const [promises] = readme.split('\n## Promises\n')[1].split('\n## ');
  const rows = promises.split('\n').filter((line) => /^\| (?!Promise |-)/.test(line));
  expect(rows.length).toBeGreaterThan(20);
  expect(rows.filter((row) => !row.match(TEST_LINK))).toEqual([]);
  for (const [, words, file] of readme.matchAll(TEST_LINK))
    expect.soft(titlesIn(`${host}/${file}`), file).toContainEqual(expect.stringContaining(words));
});
