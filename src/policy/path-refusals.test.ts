// No spelling of a path gets it into the project, or past a rule, that the path itself would not.
import { describe, expect, test } from 'vitest';
import { createPaths } from './paths.js';
import { allow, deny, judge, shell, words, write } from './refusals.fixture.js';

test.each([
  '..',
  '../',
  './..',
  'a/../..',
  '/w/app/..',
  '/w/app/./../a',
  '~',
  '~/',
  '/w/app2',
  'a\0/',
  '../app./a',
  '/w//app:b/a',
])('%j is not in the project', (path) => expect(judge('accept-edits')(write(path))).toBe('ask'));

test.each(['a//b', './/a/b', 'a/./b', './a/b/', '/w//app/a/b', '/w/app/a/b/', 'a/b/.'])(
  '%s meets the rule for a/b',
  (path) => {
    expect(judge('auto', { rules: [deny({ write: 'a/?', except: 'a/c' })] })(write(path))).toBe('deny');
  },
);

test.each(['cd .. && touch a', 'cd /var && touch a', 'cd "$(date)" && touch a', 'cd .. && touch ./a'])(
  '%s writes outside the project',
  (command) => expect(judge('accept-edits')(shell(command))).toBe('ask'),
);

test.each([
  [write('/W/APP-old/a'), 'ask'],
  [write('/W/APP/a/b'), 'deny'],
  [shell('rm -rf /W/APP'), 'ask'],
])('where a disk ignores case, %j gives %s', (action, expected) => {
  expect(judge('auto', { caseSensitive: false, rules: [deny({ write: 'a/b' })] })(action)).toBe(expected);
});

test('where a disk ignores case, a final sigma is still a letter', () => {
  expect(judge('work', { caseSensitive: false, rules: [allow({ write: 'οδο' })] })(write('οδος'))).toBe('ask');
});

test.each([
  ['/', 'a', '/a'],
  ['/w/app', 'a/c:/b', 'a/c:/b'],
])('under the root %s, a rule on %s holds for %s', (root, pattern, path) => {
  expect(judge('auto', { root, rules: [deny({ write: pattern })] })(write(path))).toBe('deny');
});

test.each([
  ['a', 'lib', 'lib/a'],
  ['./a', 'lib', 'lib/a'],
  ['../a', 'lib/b', 'lib/a'],
  ['app/a', '/w', 'a'],
  ['a', '/var', '/var/a'],
  ['a', null, null],
  ['', '.', '.'],
  ['./', '.', '.'],
])('%j from the folder %s is %s', (path, from, resolved) => {
  expect(createPaths({ root: '/w/app' }).resolve(path, from)).toBe(resolved);
});

test.each([
  ['strasse', 'STRA\u1e9eE'],
  ['οδοσ*', 'ΟΔΟΣ'],
  ['*οσ', 'οδος'],
  ['caf\u00e9', 'CAFE\u0301'],
])('a rule on %s holds for %s', (pattern, path) => {
  expect(judge('auto', { rules: [deny({ write: pattern })] })(write(path))).toBe('deny');
});

describe('on Windows', () => {
  const windows = (more) => judge('accept-edits', { root: 'C:\\app', home: 'C:\\Users\\u', ...more });

  test('a device, a short name, a wildcard or another drive asks', () => {
    const paths = [
      ...words('CON a\\nul aux.tar.gz conin$ conout$ com1 LPT² GIT~1 COUNTE~12.JSO ENV~1.L a<b a>b a"b ... :a'),
      ...words('D:a C:a D:\\a \\a \\\\host\\share\\a \\\\host \\\\?\\D:\\a \\\\?\\GLOBALROOT\\a \\\\.\\a\\b ~\\a'),
      'nul .txt',
    ];
    expect(paths.filter((path) => windows()(write(path)) !== 'ask')).toEqual([]);
  });

  test('a device path satisfies no allow', () => {
    const verdict = windows({ rules: [allow({ write: '/**' })] });
    expect(words('\\\\.\\a\\b \\\\?\\a\\b \\\\host').map(write).map(verdict)).toEqual(words('ask ask ask'));
  });

  test.each([
    ['C:\\app', 'a.:b'],
    ['C:\\app', 'a. .'],
    ['C:\\app', 'a//b/c'],
    ['C:\\app', 'a//./c:/../b'],
    ['C:\\app', 'a//./unc/../b'],
    ['C:\\app', '\\\\?\\c:\\APP\\a'],
    ['C:\\app', '\\app\\a'],
    ['\\\\host\\share\\app', 'a.'],
    ['\\\\host\\share\\app', '\\\\?\\UNC\\host\\share\\app\\a'],
    ['\\\\host\\share\\app', '..\\..\\..\\app\\a'],
  ])('under %s, %s meets the rule for a', (root, path) => {
    expect(windows({ root, rules: [deny({ write: 'a' })] })(write(path))).toBe('deny');
  });
});
