import { Judgement } from '../policy/decision.js';
import { engineOf, type Policy } from '../policy/policy.js';
import type { Rule } from '../policy/rule.js';

/** How often one rule came into play. */
export interface RuleUse {
  /** The rule's id. */
  readonly rule: string;
  /** The number of decisions in which it matched an effect. */
  readonly matched: number;
  /** The number in which it also gave an effect its verdict. */
  readonly decided: number;
}

/** Which rules the decisions so far have tried. */
export interface Coverage {
  /** Every rule that counts, in the order written. */
  readonly rules: readonly RuleUse[];
  /** The ids of those that have never matched. */
  readonly unmatched: readonly string[];
}

/** A policy that counts what its rules do. */
export interface TrackedPolicy extends Policy {
  /** The counts so far. Only calls of `decide`, which the matchers make, are counted: a gate's are not. */
  coverage(): Coverage;
}

/**
 * Gives a policy that decides just as `policy` does, and counts which rules its decisions used.
 * @example
 * const tracked = trackCoverage(policy);
 * afterAll(() => expect(tracked.coverage().unmatched).toEqual([]));
 */
export function trackCoverage(policy: Policy): TrackedPolicy {
  const engine = engineOf(policy);
  const counts = new Map(engine.named.map(({ id, rule }) => [rule, { rule: id, matched: 0, decided: 0 }]));
  const count = (rules: readonly Rule[], what: 'matched' | 'decided'): void => {
    for (const rule of new Set(rules)) {
      const use = counts.get(rule);
      if (use) use[what]++;
    }
  };
  const decide: Policy['decide'] = (action, options) => {
    const decision = policy.decide(action, options);
    if (!(decision instanceof Judgement)) return decision;
    // Judging skips the `allow` rules where the mode already allows.
    const matches = decision.findings.flatMap(({ tightening = [], loosening }, index) => {
      const effect = decision.effects[index];
      const allows =
        loosening ?? (effect && effect.kind !== 'tool' ? engine.rules[0].loosening.match(effect, options) : []);
      return [...tightening, ...(allows ?? []).filter(({ sure, error }) => sure || error !== undefined)];
    });
    count(
      matches.map(({ value }) => value.rule),
      'matched',
    );
    count(
      decision.findings.flatMap(({ match }) => match?.value.rule ?? []),
      'decided',
    );
    return decision;
  };
  const coverage = (): Coverage => {
    const rules = [...counts.values()].map((use) => ({ ...use }));
    return { rules, unmatched: rules.filter(({ matched }) => matched === 0).map(({ rule }) => rule) };
  };
  // It inherits from the policy, so that it is one wherever a policy is taken.
  return Object.freeze(Object.create(policy, { decide: { value: decide }, coverage: { value: coverage } }));
}
