// From rules to the first decision, since CASL compiles a rule only when it first tries it. No rule matches the request.
import assert from 'node:assert/strict';
import { subject } from '@casl/ability';
import { definePolicy, parsePolicy } from 'countersign';
import { race, report } from '../measure.js';
import { KINDS, rulesOf } from '../rules.js';

const root = '/project';

for (const [name, kind] of Object.entries(KINDS)) {
  for (const size of [10, 10_000]) {
    const { rules, loadCasl, loadCedar } = rulesOf(kind, size);
    const text = JSON.stringify({ rules }, null, 2);
    const value = kind.value(size);
    const decide = (policy) => assert.equal(policy.decide(kind.action(value), { mode: 'work' }).verdict, 'ask');
    const ns = await race(
      {
        objects: () => decide(definePolicy({ root, rules })),
        file: () => decide(parsePolicy(text, { root, trusted: true })),
        casl: () => assert.equal(loadCasl().relevantRuleFor('do', subject('Thing', { value })), null),
        cedar: loadCedar,
      },
      { rounds: 7, warmMs: 300 },
    );
    const what = `${size.toLocaleString('en')} ${name} rules`;
    report(`definePolicy, ${what}`, ns.objects, 'CASL', ns.casl, { faster: 2 });
    report(`parsePolicy, ${what}`, ns.file, 'Cedar', ns.cedar, { faster: 2 });
  }
}
