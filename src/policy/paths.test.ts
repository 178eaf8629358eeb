import { posix, win32 } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createPaths } from './paths.js';

const unix = createPaths({ root: '/w/app/', home: '/home/u' });
const windows = createPaths({ root: 'c:\\Work\\App', home: 'C:\\Users\\u' });

test.each([
  ['src/a.ts', 'src/a.ts'],
  ['./src//a.ts', 'src/a.ts'],
  ['src/', 'src'],
  ['/w/app', '.'],
  ['/w/app/src/../a', 'a'],
  ['../app/a', 'a'],
  ['../blog/notes.md', '/w/blog/notes.md'],
  ['/w/app-old/a', '/w/app-old/a'],
  ['/w/APP/a', '/w/APP/a'],
  ['../../../../etc', '/etc'],
  ['..a/...', '..a/...'],
  ['~/.ssh', '/home/u/.ssh'],
  ['./~/a', '~/a'],
  ['~$doc.docx', '~$doc.docx'],
  ['api\\.env', 'api\\.env'],
  ['a\0b', null],
  ['a'.repeat(5000), null],
])('resolves the POSIX path %#', (path, resolved) => {
  expect(unix.resolve(path)).toBe(resolved);
});

test.each([
  ['api\\.env', 'api/.env'],
  ['C:/work/app/SRC', 'SRC'],
  ['\\Work\\App\\a', 'a'],
  ['\\\\?\\c:\\Work\\App\\a', 'a'],
  ['..\\App-old', 'C:/Work/App-old'],
  ['d:\\Work\\App\\a', 'D:/Work/App/a'],
  ['\\\\server\\share\\..\\a', '//server/share/a'],
  ['~\\a', 'C:/Users/u/a'],
  ['.env. ', '.env'],
  ['.env::$DATA', '.env'],
  ['C:a', null],
  ['GIT~1/config', null],
  ['src/nul.txt', null],
  ['\\\\.\\pipe\\x', null],
  ['.. \\a', null],
])('resolves the Windows path %s', (path, resolved) => {
  expect(windows.resolve(path)).toBe(resolved);
});

test('a disk that ignores case and Unicode form has one root under every spelling', () => {
  const options = { root: '/w/cafe\u0301' };
  expect(createPaths({ ...options, caseSensitive: false }).resolve('/W/caf\u00e9/a.md')).toBe('a.md');
  expect(createPaths(options).resolve('/w/caf\u00e9/a.md')).toBe('/w/caf\u00e9/a.md');
});

test('a home folder that is not known cannot be told', () => {
  expect(createPaths({ root: '/w' }).resolve('~/a')).toBeNull();
});

test("agrees with Node's own resolution", () => {
  const segments = fc.array(fc.constantFrom('..', '.', 'w', 'app', 'app-old', 'Work', 'App', 'a b', ''), {
    minLength: 1,
    maxLength: 7,
  });
  fc.assert(
    fc.property(segments, (parts) => {
      expect(unix.absolute(unix.resolve(parts.join('/')))).toBe(posix.resolve('/w/app', parts.join('/')));
      if (parts[0] === '' && parts[1] === '') return;
      const expected = win32.resolve('C:\\Work\\App', parts.join('\\')).replaceAll('\\', '/');
      expect(windows.absolute(windows.resolve(parts.join('\\'))).toLowerCase()).toBe(expected.toLowerCase());
    }),
    { numRuns: 1000 },
  );
});
