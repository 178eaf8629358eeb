// The edges of patterns and conditions: what an allow must not reach, and what a deny must not miss.
import { describe, expect, onTestFinished, test } from 'vitest';
import { allow, call, deny, fetching, judge, policyOf, shell, write } from '../refusals.fixture.js';

/** How a rule stands to an action: `no` where it does not match, and `maybe` where that cannot be told. */
function matching(rule, action, config) {
  const allowed = judge('work', { rules: [allow(rule)], ...config })(action) === 'allow';
  const denied = judge('auto', { rules: [deny(rule)], ...config })(action);
  if (allowed) return denied === 'deny' ? 'yes' : 'only to allow';
  return { allow: 'no', ask: 'maybe', deny: 'only to deny' }[denied];
}

describe('a condition', () => {
  test.each([
    [{ eq: 'a' }, 'b', 'no'],
    [{ eq: 'a' }, null, 'no'],
    [{ eq: 'A' }, ' a ', 'maybe'],
    [{ eq: 1 }, '1.0', 'maybe'],
    [null, undefined, 'yes'],
    [null, null, 'yes'],
    [null, 'a', 'no'],
    [{ in: ['a', 'b'] }, 'b', 'yes'],
    [{ in: ['a', 'b'] }, 'c', 'no'],
    [{ ne: 'a' }, 'a', 'no'],
    [{ ne: 'a' }, 'b', 'yes'],
    [{ ne: 'a' }, 'A', 'maybe'],
    [{ ne: 'a' }, null, 'maybe'],
    [{ ne: null }, undefined, 'no'],
    [{ notIn: ['a', 'b'] }, 'b', 'no'],
    [{ notIn: ['a', 'b'] }, 'c', 'yes'],
    [{ exists: true }, 0, 'yes'],
    [{ exists: true }, null, 'no'],
    [{ exists: true }, [], 'no'],
    [{ exists: false }, undefined, 'yes'],
    [{ exists: false }, 0, 'no'],
    [{ like: 'a*' }, 'ab', 'yes'],
    [{ like: 'a*' }, 'ba', 'no'],
    [{ like: 'A*' }, ' ab', 'maybe'],
    [{ like: 'a*' }, 'AB', 'maybe'],
    [{ like: '1*' }, 12, 'maybe'],
    [{ like: '*' }, undefined, 'no'],
    [{ like: '*' }, null, 'no'],
    [{ like: 'a*' }, 'b, a', 'only to deny'],
    [{ like: 'a*' }, 'a\nb', 'only to deny'],
    [{ like: 'a,*' }, 'a,b', 'yes'],
    [{ lt: 5 }, 4, 'yes'],
    [{ lt: 5 }, 5, 'no'],
    [{ lte: 5 }, 5, 'yes'],
    [{ lte: 5 }, 4, 'yes'],
    [{ lte: 5 }, 6, 'no'],
    [{ gt: 5 }, 6, 'yes'],
    [{ gt: 5 }, 5, 'no'],
    [{ gte: 5 }, 5, 'yes'],
    [{ gte: 5 }, 6, 'yes'],
    [{ gte: 5 }, 4, 'no'],
    ...['lt', 'lte', 'gt', 'gte'].map((test) => [{ [test]: 5 }, '5', 'maybe']),
    [{ lt: 5 }, [], 'maybe'],
    [{ gt: 5 }, Number.NaN, 'maybe'],
    [{ gt: 1, lt: 5 }, 6, 'no'],
  ])('%j on %j: %s', (test, value, expected) => {
    expect(matching({ tool: 'x', when: { field: test } }, call('x', { field: value }))).toBe(expected);
  });

  test.each([
    [{ 'a.b': 1 }, { a: { b: 1 } }, 'yes'],
    [{ 'a.b': 1 }, { a: '{"b":1}' }, 'maybe'],
    [{ 'a.b': 1 }, { a: 1 }, 'maybe'],
    [{ 'a.b': 1 }, { a: null }, 'no'],
    [{ 'a.b': { exists: false } }, {}, 'yes'],
    [{ a: 1, b: 1 }, { a: 1, b: 2 }, 'no'],
  ])('%j on the input %j: %s', (when, input, expected) => {
    expect(matching({ tool: 'x', when }, call('x', input))).toBe(expected);
  });
});

test.each([
  ['a*a', 'a', 'no'],
  ['a*a', 'aa', 'yes'],
  ['ab*c', 'abd', 'no'],
  ['a*bc', 'xbc', 'no'],
  ['*b*', 'a', 'no'],
  ['*b*', 'b', 'yes'],
  ['a*a*', 'a', 'no'],
  ['*b*b*', 'ab', 'no'],
  ['*b*c*', 'cb', 'no'],
  ['*b*b', 'ab', 'no'],
  ['*b*c', 'abxc', 'yes'],
  ['*bc', 'bc', 'yes'],
  [['a*b', 'a*c'], 'ac', 'yes'],
  [['ab', 'z*'], 'a', 'no'],
  [['ab', 'z*'], 'abc', 'no'],
  [['ab', 'z*'], 'ab', 'yes'],
  [['*ab', '*cd'], 'xab', 'yes'],
  [['*a*bc*', '*ab*c*'], 'abxc', 'yes'],
  [[...'abcdef', 'z*'], 'a', 'yes'],
  [[...'abcdef', 'z*'], 'f', 'yes'],
  [[...'abcdef', 'z*'], 'g', 'no'],
  [[...'éabcd', 'z*'], 'é', 'yes'],
  [[...'abcdé', 'z*'], 'é', 'yes'],
  [[...'abcd\x80', 'z*'], '\x80', 'yes'],
])('the name %j on %s: %s', (tool, name, expected) => expect(matching({ tool }, call(name))).toBe(expected));

test.each([
  ['frob a', 'frob', 'no'],
  ['frob', 'frob a', 'no'],
  ['frob  a', 'frob a', 'yes'],
  ['frob a*', 'frob b', 'no'],
  ["frob ''", 'frob a', 'no'],
  ["frob ''", "frob ''", 'yes'],
  ["frob 'a b'", "frob 'a b'", 'yes'],
  ["frob ' '", "frob ' '", 'yes'],
  ['frob "a \\"b\\" \\c"', `frob 'a "b" \\c'`, 'yes'],
  ['frob a\\ b', "frob 'a b'", 'yes'],
  ['frob \\*', 'frob a', 'no'],
  ['frob a=b', 'frob a=b', 'yes'],
  ['frob a *', 'frob.exe a', 'only to deny'],
  ['Frob.exe a *', 'frob a', 'only to deny'],
  ['xy.exe a *', 'xy a', 'only to deny'],
  ['frob a *', 'sudo FROB a', 'only to deny'],
  ['frob a b *', 'frob a -v b', 'only to deny'],
  ['frob a b *', 'frob a -n x b', 'only to deny'],
  ['frob a b *', 'frob a --to=x -v b', 'only to deny'],
  ['./Frob a *', './Frob a', 'yes'],
  ['frob A *', 'frob A', 'yes'],
  ['frob a *', 'frob -v a', 'only to deny'],
  ['frob a *', 'frob -v --to=b a', 'only to deny'],
  ['frob a b *', 'frob -v a a b', 'only to deny'],
  ['frob --force *', 'frob a --force=yes', 'only to deny'],
  ['frob --force *', 'frob a --forced', 'no'],
  ['frob --for* *', 'frob a --force', 'only to deny'],
  ['frob -rf *', 'frob -r', 'no'],
  ['frob -r -f *', 'frob -r', 'no'],
  ['frob -f *', 'frob a -rfv', 'only to deny'],
  ['frob -f *', 'frob a "$(date)"', 'maybe'],
  ['frob a b', 'frob "$(date)"', 'maybe'],
  ['frob a', 'frob a "$(date)"', 'maybe'],
  [['frob a', 'frob b', 'frob c *', 'frob d *'], 'frob a', 'yes'],
  [['frob a', 'frob b', 'frob c *', 'frob d *'], 'frob c', 'yes'],
])('the command %j on %s: %s', (run, command, expected) => expect(matching({ run }, shell(command))).toBe(expected));

describe('a host pattern', () => {
  test.each([
    ['https://a.example', 'https://a.example:8443', 'only to deny'],
    ['HTTPS://a.example', 'https://a.example', 'yes'],
    ['https://a.example', 'http://a.example:443', 'no'],
    ['a.example:8443', 'https://a.example:8443', 'yes'],
    ['a.example:65535', 'https://a.example:65535', 'yes'],
    ['*.a.example', 'https://b.a.example', 'yes'],
    ['*.a.example', 'https://ba.example', 'no'],
    [['a.example:1', 'a.example:2'], 'https://a.example:2', 'yes'],
  ])('%j on %s: %s', (net, url, expected) => expect(matching({ net }, fetching(url))).toBe(expected));

  test.each([
    ['*', 'nowhere', 'only to deny'],
    ['a.example', 'nowhere', 'maybe'],
    ['https://*', 'nowhere', 'maybe'],
    ['*:443', 'nowhere', 'maybe'],
    ['a.example:22', 'git://a.example', 'maybe'],
  ])('%s on %s, of which a part cannot be told: %s', (net, url, expected) => {
    const tools = [{ name: 'x', effects: [{ kind: 'net', url }] }];
    expect(matching({ net }, call('x'), { tools })).toBe(expected);
  });
});

describe('a path pattern', () => {
  test.each([
    ['a/?', 'a/.', 'no'],
    ['a/?', 'a/b/c', 'no'],
    ['a/?b', 'a/.b', 'yes'],
    ['a/*/', 'a/b/c', 'yes'],
    ['a/b/*', 'a/b/c/d', 'no'],
    ['a/b**c', 'a/bxc', 'yes'],
    ['a/x?yz', 'a/x1yz', 'yes'],
    ['a/*[0-9]yz', 'a/x1yz', 'yes'],
    ['a/[0-9]*', 'a/1x', 'yes'],
    ['a/[0-9]', 'a/x', 'no'],
    ['a/[id]*', 'a/[id].ts', 'yes'],
    ['a/[*]', 'a/[x]', 'no'],
    ['a/#?', 'a/#1', 'yes'],
    ['a/!?', 'a/b', 'no'],
    ['a/+(b)?', 'a/+(b)c', 'yes'],
    ['a/[{]', 'a/{', 'yes'],
    [['a/?', 'a/??'], 'a/bc', 'yes'],
    [['a/**/b', 'a/**/c'], 'a/x/b', 'yes'],
    ['a/**/**/b', 'a/b', 'yes'],
    ['a/./b', 'a/b', 'yes'],
    ['.', 'a/b', 'yes'],
    ['/a', 'a', 'no'],
    ['~/a', 'a', 'no'],
    ['../a', 'a', 'no'],
    ['../../a', 'a', 'no'],
    ['../app/a', 'a', 'yes'],
    ['../../../../w/app/a', 'a', 'yes'],
    ['cafe\u0301', 'caf\u00e9', 'yes'],
  ])('%j on %s: %s', (pattern, path, expected) => expect(matching({ write: pattern }, write(path))).toBe(expected));

  test.each([
    ['a', '/a'],
    ['**', '/a'],
    ['~/a', '/a'],
    ['~/a', '/w/app2/a'],
    ['../a', '/a'],
    ['/a', '/b/a'],
  ])('an allow for %s does not reach %s', (pattern, path) => {
    expect(judge('auto', { rules: [allow({ write: pattern })] })(write(path))).toBe('ask');
  });

  test.each([
    ['~', '/home/u/a', {}],
    ['?', 'ß', {}],
    ['**/[[:upper:]]', '/var/A', {}],
    ['../a', '/w/a', { root: '/W/App' }],
    ['/w/app/a', 'a', { root: '/W/App' }],
  ])('a deny for %s reaches %s', (pattern, path, config) => {
    expect(judge('auto', { rules: [deny({ write: pattern })], ...config })(write(path))).toBe('deny');
  });

  test('on the secret list is aimed at by a pattern that is too long to compile, and starts as it does', () => {
    expect(judge('auto')(shell(`cat .e?${'ß'.repeat(2100)}`))).toBe('ask');
  });

  test('in the project makes no exception outside it', () => {
    expect(judge('auto', { rules: [deny({ write: '/**', except: 'a' })] })(write('/var/a'))).toBe('deny');
  });

  test('in a home folder that is not known is denied anywhere outside, and allowed nowhere', () => {
    const { env } = process;
    onTestFinished(() => void Object.assign(process, { env }));
    process.env = {};
    const rule = { write: '~/a' };
    const verdicts = ['/users/u/a', 'a'].map((path) => matching(rule, write(path), { home: undefined }));
    expect(verdicts).toEqual(['only to deny', 'no']);
  });

  test.each(['cat .*', 'cat .e?v', 'cat .EN*', 'cat a/.[e]nv', 'cat /etc/sh*w', 'cat .aw*/cred*', 'cat ~/.ss?/a'])(
    'on the secret list is aimed at by %s',
    (command) => expect(judge('auto')(shell(command))).toBe('ask'),
  );
});

test.each([
  ...[
    ' a',
    'a ',
    'a\0',
    '!(a)',
    'a/!(b)',
    '@(ab|c)',
    'a/../b',
    '~user/a',
    '~u/a',
    '$A/a',
    '${HOME}/a',
    '%APPDATA%/a',
    'a[b/c]',
    'a}',
  ].map((write) => ({ write })),
  ...[' ', "a 'b", 'a "b', 'a \\', 'AB=c d', ' A=b c', 'a $b'].map((run) => ({ run })),
  ...['a.example:65536', 'a.example:', 'user@a.example', 'a.*', '[1]', 'a b', '/a.example'].map((net) => ({ net })),
])('a pattern that would quietly match nothing rejects the policy: %j', (rule) => {
  expect(() => policyOf({ rules: [deny(rule)] })).toThrow(expect.objectContaining({ code: 'invalid_policy' }));
});
