import { describe, expect, test } from 'vitest';
import { project } from './project.fixture.js';

describe('what the workspace excludes', () => {
  const made = () =>
    project({ 'private/plan.txt': 'x', 'docs/own.md': 'x', '.ignore': 'private\nown.md' }, [], {
      exclude: ['private', 'docs/own.md'],
    });

  test.each([
    ['grep -r x .', 'too_broad'],
    ['grep -r --include=*.txt x .', 'too_broad'],
    ['grep -r x docs', 'too_broad'],
    ['grep -r x *', 'too_broad'],
    ['cat docs/*', 'too_broad'],
    ['cat */plan.txt', 'too_broad'],
    ['cat */*.txt', 'too_broad'],
    ['ls *', 'too_broad'],
    ['ls -R', 'too_broad'],
    ['find .', 'too_broad'],
    ['rg -u x', 'too_broad'],
    ['cat private/plan.txt', 'denied'],
    ['grep -r x src', 'approved'],
    ['rg x', 'approved'],
    ['ls; wc -l *; find . -maxdepth 1', 'approved'],
    ["find . -name 'private' -prune -o -print", 'approved'],
  ])('%s is %s', async (command, outcome) => expect(await made().outcome(command)).toBe(outcome));

  test.each(['rm -r docs', 'mv docs old', 'chmod -R a+r .', 'cp -r docs copy'])('%s does not run', async (command) =>
    expect(await made().outcome(command, 'auto')).toBe('too_broad'),
  );

  test('the advice works', async () => {
    const flags = "--exclude='own.md' --exclude-dir='private'";
    expect((await made().propose('grep -r x .')).message).toContain(flags);
    expect(await made().outcome(`grep -r ${flags} x .`)).toBe('approved');
  });
});

test.each([
  ['ls *.d | xargs cat', 'too_broad'],
  ['ls src/*.ts | xargs cat', 'approved'],
  ["grep -l a 'odd/x -delete' | xargs find", 'too_broad'],
  ['for f in odd/*; do find $f.x; done', 'too_broad'],
  ['grep -r $((-1)) KEY', 'too_broad'],
])('names that become words: %s is %s', async (command, outcome) =>
  expect(await project({ 'a.d/id_rsa': '', 'odd/x -delete': 'a' }).outcome(command)).toBe(outcome),
);
