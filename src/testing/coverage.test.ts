import { expect, test } from 'vitest';
import { definePolicy } from '../policy/policy.js';
import { lintPolicy, trackCoverage } from '../testing.js';

test('counts the rules that matched and those that decided', () => {
  const rules = [
    { id: 'src', verdict: 'allow', write: 'src' },
    { id: 'generated', verdict: 'deny', write: 'src/gen' },
    { id: 'unused', verdict: 'ask', run: 'make *' },
  ];
  const policy = trackCoverage(definePolicy({ root: '/w', rules }));
  const decide = (path, mode) => policy.decide({ kind: 'write', path }, { mode }).verdict;
  expect([decide('src/a', 'work'), decide('src/a', 'auto'), decide('src/gen/a', 'work'), decide('', 'work')]).toEqual([
    'allow',
    'allow',
    'deny',
    'deny',
  ]);
  expect(policy.coverage()).toEqual({
    rules: [
      { rule: 'src', matched: 3, decided: 1 },
      { rule: 'generated', matched: 1, decided: 1 },
      { rule: 'unused', matched: 0, decided: 0 },
    ],
    unmatched: ['unused'],
  });
  expect([policy.root, lintPolicy(policy)]).toEqual(['/w', []]);
});
