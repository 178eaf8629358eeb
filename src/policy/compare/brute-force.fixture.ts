import * as fc from 'fast-check';
import { definePolicy } from '../policy.js';

// Small worlds, one for each kind of rule: random rules, and every action that can be spelled with their words.

export const MODES = ['plan', 'work', 'auto'];
export const policyOf = (rules) => definePolicy({ root: '/w', home: '/h', rules });

const one = (...values) => fc.constantFrom(...values);
const some = (part, maxLength, separator) =>
  fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(separator));
const maybe = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, arbitrary);
const lists = (words, most) =>
  most === 0 ? [[]] : [[], ...words.flatMap((word) => lists(words, most - 1).map((rest) => [word, ...rest]))];

function rulesOf(kind, pattern, more = {}) {
  const modes = maybe(fc.subarray(MODES, { minLength: 1 }));
  return fc
    .record({
      verdict: one('allow', 'ask', 'deny'),
      [kind]: pattern,
      except: maybe(pattern),
      modes,
      approvers: maybe(one(1, 2)),
      ...more,
    })
    .map((rule) => ({ ...rule, approvers: rule.verdict === 'ask' ? rule.approvers : undefined }));
}

const glob = fc
  .tuple(
    one('', '', '', '/', '/w/', '~/'),
    some(one('a', 'b', 'A', '*', '**', 'a*', '*b', '?', '[ab]', '{a,b}'), 3, '/'),
  )
  .map((parts) => parts.join(''));
const paths = ['./', '/', '/h/'].flatMap((start) =>
  lists(['a', 'b', 'A', 'ab', 'c'], 3).map((names) => start + names.join('/')),
);
const command = fc
  .tuple(
    one('p', 'q', 'P', 'p*', '*'),
    fc.array(one('a', 'b', '*', 'a*', '-x', '-xy', '--z', '--z*'), { maxLength: 2 }),
    one('', ' *'),
  )
  .map(([program, words, end]) => [program, ...words].join(' ') + end);
const host = fc
  .tuple(
    one('', '', 'https://', 'http://'),
    one('*', 'a.org', '*.a.org', 'b.a.org', 'c.org'),
    one('', '', ':443', ':8000'),
  )
  .map((parts) => parts.join(''));
const fieldTest = one(
  1,
  'a',
  { lt: 2 },
  { lte: 2 },
  { gt: 1 },
  { in: [1, 'a'] },
  { ne: 'a' },
  { like: 'a*' },
  { like: '*' },
  { exists: true },
);
const condition = fc.dictionary(one('x', 'y'), fieldTest, { minKeys: 1, noNullPrototype: true });
const toolName = one('a', 'b', 'A', 'a*', '*');
const values = [undefined, null, 1, 1.5, 2, 3, 'a', 'A', 'ab', 'b', [1, 3], ['a', 'b']];

export const WORLDS = {
  read: { rule: rulesOf('read', glob), actions: paths.map((path) => ({ kind: 'read', path })) },
  write: {
    rule: rulesOf('write', glob),
    actions: paths.flatMap((path) => [
      { kind: 'write', path },
      { kind: 'exec', argv: ['rm', '-r', path] },
    ]),
  },
  run: {
    rule: rulesOf('run', command),
    actions: ['p', 'q', 'P', 'pq', 'p.exe'].flatMap((program) =>
      lists(['a', 'b', 'ab', '-x', '-y', '-xy', '--z', '--z=1', '$1'], 2).flatMap((words) =>
        ['', ' a'].map((end) => ({ kind: 'shell', command: [program, ...words].join(' ') + end })),
      ),
    ),
  },
  net: {
    rule: rulesOf('net', host, { methods: maybe(one(['*'], ['GET'], ['POST'], ['GET', 'PUT'])) }),
    actions: ['http', 'https'].flatMap((scheme) =>
      ['a.org', 'b.a.org', 'd.a.org', 'c.org', 'e.org'].flatMap((name) =>
        ['', ':443', ':8000', ':9'].flatMap((port) =>
          [
            {},
            { method: 'HEAD' },
            { method: 'POST' },
            { method: 'PUT' },
            { body: 'x' },
            { headers: { Host: 'x' } },
          ].map((rest) => ({ kind: 'fetch', url: `${scheme}://${name}${port}/`, ...rest })),
        ),
      ),
    ),
  },
  tool: {
    rule: rulesOf('tool', toolName, { when: maybe(condition), except: maybe(fc.oneof(toolName, condition)) }),
    actions: ['a', 'b', 'A', 'ab', 'c'].flatMap((name) =>
      values.flatMap((x) => values.map((y) => ({ kind: 'tool', name, input: { x, y } }))),
    ),
  },
};

/** How strict a decision is: by its verdict, and then by how many must approve. */
export function strictness(policy, action, mode, confined) {
  const { verdict, approvers } = policy.decide(action, { mode, confined });
  return verdict === 'ask' ? 1 + Math.max(0, ...approvers.map(({ count }) => count)) : verdict === 'deny' ? 9 : 0;
}

/** An action that `after` treats more loosely, found by trying them all. */
export function findLooser(before, after, actions) {
  return actions.find((action) =>
    MODES.some((mode) => strictness(after, action, mode) < strictness(before, action, mode)),
  );
}
