import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { definePolicy, engineOf } from '../policy/policy.js';
import { actionArbitraries, trackCoverage } from '../testing.js';

const policy = definePolicy({
  root: '/w',
  rules: [
    { verdict: 'deny', run: 'terraform apply *' },
    { verdict: 'deny', read: '**/*.sqlite' },
    { verdict: 'allow', write: 'docs/{a,b}/*.md' },
    { verdict: 'allow', net: '*.internal.test:8443' },
    { verdict: 'ask', tool: 'refund', when: { amount: { gt: 50 } } },
  ],
});

test('gives valid actions that between them try every rule', () => {
  const tracked = trackCoverage(policy);
  const { action, mode } = actionArbitraries(fc, policy);
  fc.assert(
    fc.property(action, mode, (each, inMode) => {
      expect(engineOf(policy).parse(each).ok).toBe(true);
      tracked.decide(each, { mode: inMode });
    }),
    { numRuns: 500 },
  );
  expect(tracked.coverage().unmatched).toEqual([]);
});

test('a command that is hidden is still denied', () => {
  const hidden = actionArbitraries(fc).hiding('terraform apply');
  fc.assert(fc.property(hidden, (action) => policy.decide(action, { mode: 'auto' }).verdict === 'deny'));
});
