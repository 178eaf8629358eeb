import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findLooser, policyOf, strictness, WORLDS } from './brute-force.fixture.js';
import { comparePolicies } from './index.js';

const numRuns = Number(process.env.RUNS ?? 20);

test.each(Object.keys(WORLDS))('on %s rules, every witness is real and brute force refutes no proof', (kind) => {
  const { rule, actions } = WORLDS[kind];
  // A rule is replaced by one that shares some of its fields, as in a real change.
  const change = fc.tuple(
    rule,
    rule,
    fc.subarray([kind, 'except', 'modes', 'when', 'methods', 'verdict'], { maxLength: 2 }),
  );
  const outcomes = { proved: 0, witnessed: 0, uncertain: 0 };
  fc.assert(
    fc.property(fc.array(rule, { maxLength: 3 }), change, (kept, [old, other, fields]) => {
      const changed = {
        ...old,
        ...Object.fromEntries(fields.filter((key) => key in other).map((key) => [key, other[key]])),
      };
      if (fields.includes('verdict')) changed.approvers = other.approvers;
      const [one, two] = [policyOf([...kept, old]), policyOf(fields.length > 0 ? [changed, ...kept] : kept)];
      for (const [before, after] of [
        [one, two],
        [two, one],
      ]) {
        const { widens, widenings } = comparePolicies(before, after);
        for (const { action, mode, confined } of widenings)
          expect(strictness(after, action, mode, confined)).toBeLessThan(strictness(before, action, mode, confined));
        if (!widens) expect(findLooser(before, after, actions)).toBeUndefined();
        outcomes[widenings.length > 0 ? 'witnessed' : widens ? 'uncertain' : 'proved']++;
      }
    }),
    { numRuns },
  );
  if (process.env.RUNS) console.log(kind, outcomes);
  // Never telling would pass the rest.
  expect(outcomes.uncertain).toBeLessThan(outcomes.witnessed + outcomes.proved / 4);
});
