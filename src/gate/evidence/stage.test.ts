import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { definePolicy } from '../../policy/index.js';
import { checkStage } from './stage.js';

const within = (field, wide, narrow) =>
  checkStage({ [field]: [wide], durationMs: 1 }, { [field]: [narrow], durationMs: 1 }).ok;

test.each([
  ['src/**', 'src/a/*.ts', true],
  ['src', './src/**', true],
  ['.', 'app/[id]/page.tsx', true],
  ['**/*.ts', 'src/**/*.test.ts', true],
  ['src/{a,b}', 'src/b/c.ts', true],
  ['src/*.ts', 'src/?.ts', true],
  ['~/notes', '~/notes/a', true],
  ['../a', '../a/b', true],
  ['../a', '../b', false],
  ['~/a', '../a', false],
  ['src', 'src2', false],
  ['src/*.ts', 'src/**/*.ts', false],
  ['*/a', '**/a', false],
  ['**', '../a', false],
  ['../a', '/a', false],
  ['src/**', '{src,docs}/b', false],
  ['**', '/etc/passwd', false],
  ['**', '~/.ssh', false],
  ['src', 'SRC', false],
])('the path %s covers %s: %s', (wide, narrow, covered) => {
  expect(within('writes', wide, narrow)).toBe(covered);
});

test.each([
  ['*', 'example.com', true],
  ['*.example.com', 'https://API.example.com', true],
  ['https://example.com', 'https://example.com:443', true],
  ['*.example.com', 'example.com', false],
  ['*.example.com', 'badexample.com', false],
  ['*.example.com', '*', false],
  ['https://example.com', 'example.com', false],
  ['https://example.com', 'https://example.com:8443', false],
])('the host %s covers %s: %s', (wide, narrow, covered) => {
  expect(within('network', wide, narrow)).toBe(covered);
});

test('a long request for files in an approved folder passes', () => {
  const writes = Array.from({ length: 1000 }, (_, index) => `src/features/part-${index}/index.ts`);
  expect(checkStage({ writes: ['src'], durationMs: 1 }, { writes, durationMs: 1 })).toEqual({ ok: true });
});

test('lists every widening, and passes a narrowing', () => {
  const approved = { reads: ['src'], durationMs: 10 };
  const requested = { reads: ['src', 'docs'], writes: ['src'], network: ['example.com'], durationMs: 11 };
  expect(checkStage(approved, requested).widenings).toEqual([
    { field: 'reads', requested: 'docs' },
    { field: 'writes', requested: 'src' },
    { field: 'network', requested: 'example.com' },
    { field: 'durationMs', requested: 11 },
  ]);
  expect(checkStage(requested, approved)).toEqual({ ok: true });
});

test.each([{}, { durationMs: Number.NaN }, { durationMs: 1, write: ['src'] }])(
  'the stage %o is refused as a request, and throws as an approval',
  (stage) => {
    expect(checkStage({ durationMs: 1 }, stage)).toMatchObject({ ok: false, code: 'invalid' });
    expect(() => checkStage(stage, { durationMs: 1 })).toThrow(expect.objectContaining({ code: 'invalid_option' }));
  },
);

test('what passes as narrower allows no path that the approved pattern does not, as a policy reads them', () => {
  const joined = (...names) =>
    fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }).map((all) => all.join('/'));
  const pattern = joined('a', 'b', 'ab', '*', '**', 'a*', '*b', '?', 'a?', '[ab]');
  const paths = fc.sample(joined('a', 'b', 'ab', 'aa', 'c'), 60);
  const allowed = (write) => {
    const policy = definePolicy({ root: '/project', rules: [{ verdict: 'allow', write }] });
    return paths.filter((path) => policy.decide({ kind: 'write', path }, { mode: 'work' }).verdict === 'allow');
  };
  fc.assert(
    fc.property(pattern, pattern, (wide, narrow) => {
      fc.pre(within('writes', wide, narrow));
      expect(allowed(wide)).toEqual(expect.arrayContaining(allowed(narrow)));
    }),
    { numRuns: 150 },
  );
});
