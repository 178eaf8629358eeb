// Path, host and argv decisions beside CASL and Cedar, on the same rules and requests, with verdicts checked equal.
// Countersign gets the raw action. The peers get the value already resolved: a clean path, a host name, joined words.
import assert from 'node:assert/strict';
import { createMongoAbility, subject } from '@casl/ability';
import * as cedar from '@cedar-policy/cedar-wasm/nodejs';
import { definePolicy } from 'countersign';
import { race, report } from '../measure.js';

const REQUESTS = 64;
const escapeRegex = (text) => text.replaceAll('.', '\\.');

// For each kind: rule `i` in the three languages, and a request that rule `i` matches.
const KINDS = {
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
const work = { mode: 'work' };

for (const [name, kind] of Object.entries(KINDS)) {
  for (const size of [10, 100, 1000, 10_000]) {
    const ids = Array.from({ length: size }, (_, i) => i);
    const policy = definePolicy({
      root: '/project',
      rules: ids.map((i) => ({ verdict: verdictOf(i), ...kind.rule(i) })),
    });
    const ability = createMongoAbility(
      ids.map((i) => ({
        action: 'do',
        subject: 'Thing',
        inverted: verdictOf(i) === 'deny',
        conditions: { value: { $regex: new RegExp(kind.regex(i)) } },
      })),
    );
    const statement = (i) =>
      `${verdictOf(i) === 'deny' ? 'forbid' : 'permit'}(principal, action, resource) when { context.value like "${kind.like(i)}" };`;
    assert.equal(cedar.preparsePolicySet('rules', { staticPolicies: ids.map(statement).join('\n') }).type, 'success');

    // Spread over the rules, with one request in five matching none. Through JSON, as a host would get them.
    const values = Array.from({ length: REQUESTS }, (_, n) => kind.value(n % 5 === 4 ? size + n : (n * 7919) % size));
    const actions = JSON.parse(JSON.stringify(values.map(kind.action)));
    const things = JSON.parse(JSON.stringify(values)).map((value) => subject('Thing', { value }));
    const entity = { type: 'Any', id: 'any' };
    const ours = (n) => policy.decide(actions[n], work).verdict;
    const casl = (n) => {
      const rule = ability.relevantRuleFor('do', things[n]);
      return rule === null ? 'ask' : rule.inverted ? 'deny' : 'allow';
    };
    const viaCedar = (n) => {
      const request = { principal: entity, action: { type: 'Action', id: 'do' }, resource: entity, entities: [] };
      const { response } = cedar.statefulIsAuthorized({
        ...request,
        context: { value: values[n] },
        preparsedPolicySetId: 'rules',
      });
      return response.diagnostics.reason.length === 0 ? 'ask' : response.decision;
    };
    for (let n = 0; n < REQUESTS; n++) assert.deepEqual([casl(n), viaCedar(n)], [ours(n), ours(n)]);

    const all = (decide) => () => {
      for (let n = 0; n < REQUESTS; n++) decide(n);
    };
    const rounds = size > 1000 ? 3 : 9;
    const times = await race({ ours: all(ours), casl: all(casl), cedar: all(viaCedar) }, { ops: REQUESTS, rounds });
    const label = `${name} decision, ${size.toLocaleString('en')} rules`;
    report(label, times.ours, 'CASL', times.casl, { faster: { 100: 2, 1000: 20 }[size] });
    report(label, times.ours, 'Cedar', times.cedar, { faster: 50 });
  }
}
