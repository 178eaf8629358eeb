import assert from 'node:assert/strict';
import { CountersignError, definePolicy, type Policy, type Rule } from 'countersign';
import { minimatch } from 'minimatch';
import { mutate, type Random, some, soup, type Target } from '../inputs.js';

const NAME = [...'aabB1._-é'];
const GLOB = [...NAME, ...'***?', '[ab]', '[!a]', '[^A-Z]', '[A-b]', '[[:upper:]]', '[*]', '[]a]', '{a,b*}', '{1..3}'];
const TOKENS = [...'*?[]{},/\\!. \'"~:@-', '*a', '**/', '[a]/', '{a,', '{a,b}', '[[:', '..', ' -f', ' *'];
const MINIMATCH = { dot: true, noext: true, nocomment: true, nonegate: true, optimizationLevel: 0 };
const joined = (random: Random, sign: string, item: () => string): string => some(random, 1, 3, item).join(sign);

/** Brute force: a text against a pattern in which only `*` is special. */
const like = (pattern: string, text: string): boolean =>
  new RegExp(`^${pattern.replace(/[.]/g, '\\.').replace(/\*+/g, '.*')}$`).test(text);

interface Kind {
  /** A pattern, and a subject. */
  make(random: Random): [string, string];
  action(subject: string): Parameters<Policy['decide']>[0];
  /** Whether an `allow` must match; `undefined` where the reference has no say. */
  reference(pattern: string, subject: string): boolean | undefined;
}

const KINDS: Record<string, Kind> = {
  write: {
    make: (random) => [
      joined(random, '/', () => (random.below(5) ? soup(random, GLOB, 3) : '**')),
      joined(random, '/', () => soup(random, [...NAME, 'A', 'ß'], 3)),
    ],
    action: (path) => ({ kind: 'write', path }),
    reference(pattern, path) {
      const choices = minimatch.braceExpand(pattern);
      if ([...choices, path].some((text) => /(?:^|\/)\.{0,2}(?:\/|$)/.test(text))) return undefined;
      // A name covers what is in it, and `a/**` covers `a` itself.
      const globs = choices.map((glob) => (/[*?][^/]*$/.test(glob) ? glob : `${glob}/**`));
      const all = globs.flatMap((glob) => [glob, glob.replace(/(?:\/\*\*)+$/, '')]);
      return all.some((glob) => minimatch(path, glob, MINIMATCH));
    },
  },
  run: {
    make: (random) => [
      `x ${joined(random, ' ', () => soup(random, [...'ab-**'], 3))}`,
      `x ${joined(random, ' ', () => soup(random, [...'ab-'], 3))}`,
    ],
    action: (line) => ({ kind: 'exec', argv: line.split(' ') }),
    reference(pattern, line) {
      const [words, argv] = [pattern.replace(/ \*+$/, '').split(' '), line.split(' ')];
      const fits = / \*+$/.test(pattern) ? argv.length >= words.length : argv.length === words.length;
      return fits && words.every((word, index) => like(word, argv[index] as string));
    },
  },
  net: {
    make(random) {
      const host = (): string => joined(random, '.', () => soup(random, [...'ab'], 2));
      return [random.pick(['', '*.']) + host(), host()];
    },
    action: (host) => ({ kind: 'fetch', url: `https://${host}/` }),
    reference: like,
  },
  tool: {
    make: (random) => [soup(random, [...'aB_**'], 5), soup(random, [...'abB_'], 5)],
    action: (name) => ({ kind: 'tool', name, input: {} }),
    reference: like,
  },
};

function policyOf(rule: object): Policy | undefined {
  try {
    return definePolicy({ root: '/project', rules: [rule as Rule] });
  } catch (error) {
    if (error instanceof CountersignError && error.code === 'invalid_policy') return undefined;
    throw error;
  }
}

const NO_RULES = definePolicy({ root: '/project' });

export const target: Target<{ kind: number; pattern: string; subjects: string[]; damaged: boolean }> = {
  make(random) {
    const kind = random.pick([0, 0, 0, 1, 2, 3]);
    const { make } = Object.values(KINDS)[kind] as Kind;
    const damaged = random.below(2) === 0;
    const damage = (text: string): string => (damaged ? mutate(random, text, TOKENS, 4000) : text);
    const subjects = some(random, 30, 30, () => damage(make(random)[1]));
    return {
      kind,
      pattern: damage(make(random)[0]),
      subjects: [...subjects, ...(damaged ? ['a'.repeat(255)] : [])],
      damaged,
    };
  },
  check({ kind, pattern, subjects, damaged }) {
    const [key, { action, reference }] = Object.entries(KINDS)[kind] as [string, Kind];
    const [allows, denies] = ['allow', 'deny'].map((verdict) => policyOf({ verdict, [key]: pattern }));
    assert.equal(!allows, !denies, 'a pattern is valid for one verdict only');
    if (!allows || !denies) return;
    for (const subject of subjects) {
      const verdictOf = (policy: Policy): string => policy.decide(action(subject), { mode: 'work' }).verdict;
      if (verdictOf(NO_RULES) === 'allow') continue;
      const allowed: boolean = verdictOf(allows) === 'allow';
      assert.ok(!allowed || verdictOf(denies) === 'deny', 'deny is narrower than allow');
      if (!damaged) assert.equal(allowed, reference(pattern, subject) ?? allowed, `the ${key} reference disagrees`);
    }
  },
};
