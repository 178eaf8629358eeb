import assert from 'node:assert/strict';
import { createMongoAbility } from '@casl/ability';
import * as cedar from '@cedar-policy/cedar-wasm/nodejs';

const escapeRegex = (text) => text.replaceAll('.', '\\.');

/** For each kind: rule `i` in the three languages, and a request that rule `i` matches. */
export const KINDS = {
  path: {
    rule: (i) => ({ write: `packages/p${i}/**` }),
    regex: (i) => `^packages/p${i}/`,
    like: (i) => `packages/p${i}/*`,
    value: (i) => `packages/p${i}/src/index.ts`,
    action: (path) => ({ kind: 'write', path }),
  },
  host: {
    rule: (i) => ({ net: `*.s${i}.example.com` }),
    regex: (i) => `${escapeRegex(`.s${i}.example.com`)}$`,
    like: (i) => `*.s${i}.example.com`,
    value: (i) => `api.s${i}.example.com`,
    action: (host) => ({ kind: 'fetch', url: `https://${host}/v1/items` }),
  },
  argv: {
    rule: (i) => ({ run: `tool${i} build *` }),
    regex: (i) => `^tool${i} build( |$)`,
    like: (i) => `tool${i} build *`,
    value: (i) => `tool${i} build --quiet`,
    action: (words) => ({ kind: 'exec', argv: words.split(' ') }),
  },
};

const verdictOf = (i) => (i % 4 === 3 ? 'deny' : 'allow');

/** The same `size` rules for Countersign, and as functions that load them into CASL and Cedar. */
export function rulesOf(kind, size) {
  const ids = Array.from({ length: size }, (_, i) => i);
  const casl = ids.map((i) => ({
    action: 'do',
    subject: 'Thing',
    inverted: verdictOf(i) === 'deny',
    conditions: { value: { $regex: new RegExp(kind.regex(i)) } },
  }));
  const statement = (i) =>
    `${verdictOf(i) === 'deny' ? 'forbid' : 'permit'}(principal, action, resource) when { context.value like "${kind.like(i)}" };`;
  const staticPolicies = ids.map(statement).join('\n');
  return {
    rules: ids.map((i) => ({ verdict: verdictOf(i), ...kind.rule(i) })),
    loadCasl: () => createMongoAbility(casl),
    loadCedar: () => assert.equal(cedar.preparsePolicySet('rules', { staticPolicies }).type, 'success'),
  };
}
