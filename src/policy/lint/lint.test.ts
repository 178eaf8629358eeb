import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findLooser, policyOf, WORLDS } from '../compare/brute-force.fixture.js';
import { definePolicy } from '../policy.js';
import { lintPolicy } from './index.js';

const [allow, ask, deny] = ['allow', 'ask', 'deny'].map((verdict) => (rule) => ({ verdict, ...rule }));

test.each([
  [[allow({ run: 'aws s3 ls' }), deny({ run: 'aws *' })], { kind: 'shadowed', rule: 'rules[0]', by: 'rules[1]' }],
  [[deny({ write: 'a' }), ask({ write: 'a/b' })], { kind: 'shadowed', rule: 'rules[1]', by: 'rules[0]' }],
  [[allow({ read: '~/.ssh/config' })], { kind: 'shadowed', by: 'secretPaths' }],
  [[allow({ write: '.vscode' })], { kind: 'shadowed', by: 'protectedPaths' }],
  [[allow({ net: 'a.org' }), allow({ net: 'a.org' })], { kind: 'redundant', rule: 'rules[1]', by: 'rules[0]' }],
  [[allow({ read: '.env' })], { kind: 'shadowed', by: 'secretPaths' }],
  [[allow({ write: 'docs', modes: ['plan'] })], { kind: 'unreachable' }],
  [[allow({ write: 'a/b', except: 'a' })], { kind: 'unreachable', message: expect.stringContaining('exceptions') }],
  [[allow({ tool: 'pay', when: { amount: { gt: 50, lt: 10 } } })], { kind: 'unreachable' }],
  [
    [allow({ run: 'timeout 10 npm run dev *' })],
    { kind: 'unreachable', message: expect.stringContaining('"npm run dev *"') },
  ],
  [
    [ask({ tool: 'refund', except: { amount: { lt: 50 } } })],
    { kind: 'needless-except', message: expect.stringContaining('in work, accept-edits') },
  ],
  [[ask({ run: 'make *', except: 'make test' })], { kind: 'needless-except' }],
  [[ask({ net: '*', except: 'a.org' })], { kind: 'needless-except' }],
  [[deny({ read: 'data', except: 'public.csv' })], { kind: 'needless-except' }],
  [[deny({ net: '*.a.org', except: 'a.org' })], { kind: 'needless-except' }],
  [[deny({ run: 'git push *', except: '--dry-run' })], { kind: 'needless-except' }],
  [[deny({ run: 'git push *', except: 'git pul *' })], { kind: 'needless-except' }],
  [[deny({ tool: 'send_*', except: 'sned_note' })], { kind: 'needless-except' }],
])('reports %j', (rules, finding) => {
  expect(lintPolicy(policyOf(rules))).toMatchObject([finding]);
});

test('reports a rule on files in a policy with no root', () => {
  expect(lintPolicy(definePolicy({ rules: [allow({ write: 'a' })] }))[0].message).toContain('no root');
});

test('leaves a sound policy alone', () => {
  const rules = [
    allow({ run: 'git *' }),
    ask({ run: 'git push *' }),
    deny({ run: 'npm *', except: 'npm test *' }),
    allow({ run: 'npm test *' }),
    allow({ run: 'npm test *', modes: ['plan'] }),
    deny({ read: '**/.env' }),
    allow({ write: 'src' }),
    allow({ tool: 'pay', when: () => true }),
    allow({ tool: 'refund' }),
    ask({ tool: 'refund', except: { amount: { lt: 50 } } }),
    ask({ tool: 'close', except: { draft: true }, modes: ['auto'] }),
    deny({ read: '**/*.db', except: 'test' }),
    deny({ net: '*.a.org', except: 'docs.a.org' }),
  ];
  expect(lintPolicy(policyOf(rules))).toEqual([]);
});

test.each(Object.keys(WORLDS))('removing every %s rule that it reports changes no verdict', (kind) => {
  const { rule, actions } = WORLDS[kind];
  fc.assert(
    fc.property(fc.array(rule, { minLength: 2, maxLength: 4 }), (rules) => {
      const whole = policyOf(rules);
      const reported = lintPolicy(whole).flatMap(({ kind, rule }) =>
        ['needless-except', 'misspelt'].includes(kind) ? [] : rule,
      );
      if (reported.length === 0) return;
      const rest = policyOf(rules.filter((_, index) => !reported.includes(`rules[${index}]`)));
      expect(findLooser(whole, rest, actions) ?? findLooser(rest, whole, actions)).toBeUndefined();
    }),
    { numRuns: Number(process.env.RUNS ?? 15) },
  );
});

test.each([
  [[allow({ run: 'docker *' }), allow({ run: 'docker build *', unconfined: true })], []],
  [[allow({ run: 'docker *', unconfined: true, modes: ['auto'] })], []],
  [[allow({ run: 'docker *', unconfined: true }), allow({ run: 'docker build *' })], ['redundant']],
  [[allow({ net: 'localhost' }), allow({ net: 'localhost:5432' })], []],
  [[allow({ net: 'localhost:5432' }), allow({ net: 'localhost:5432' })], ['redundant']],
])('takes the sandbox into account in %j', (rules, kinds) => {
  expect(lintPolicy(definePolicy({ root: '/project', rules })).map(({ kind }) => kind)).toEqual(kinds);
});

test.each([
  ['git push:*', ['"git push *"']],
  ['curl:*', ['"curl *"']],
  ['rm -rf:*', ['"rm -rf *"']],
  ['npm run deploy:*', []],
  ['rake db:*', []],
])("Claude Code's wildcard is reported where it can mean nothing else: %s", (run, fixes) => {
  const findings = lintPolicy(definePolicy({ rules: [{ verdict: 'deny', run }] }));
  expect(findings.map(({ message }) => message)).toEqual(fixes.map((fix) => expect.stringContaining(fix)));
});

test.each([
  [{ rules: [deny({ read: '/customers' })] }, ['"./customers"']],
  [{ rules: [ask({ write: ['src', '/dist/**', '/*.lock'] })] }, ['"./dist/**"', '"./*.lock"']],
  [{ rules: [deny({ read: '**/*.db', except: '/test' })] }, ['"./test"']],
  [{ secretPaths: { add: ['/customers.csv'] } }, ['"./customers.csv"']],
  [
    {
      rules: [
        deny({ read: ['/etc/app', '/Users/*/Mail', '/work/other', '/people/kim', '/**/*.db', '/{srv,mnt}', '//data'] }),
      ],
    },
    [],
  ],
])("a pattern in the style of .gitignore is reported, and one in the system's folders is not: %j", (config, fixes) => {
  const findings = lintPolicy(definePolicy({ root: '/work/project', home: '/people/ann', ...config }));
  expect(findings.filter(({ kind }) => kind === 'misspelt').map(({ message }) => message)).toEqual(
    fixes.map((fix) => expect.stringContaining(fix)),
  );
});

test('both spellings that the finding offers mean what it says', () => {
  const policy = definePolicy({ root: '/project', rules: [deny({ read: ['./customers', '//data'] })] });
  const verdictOn = (path) => policy.decide({ kind: 'read', path }, { mode: 'work' }).verdict;
  expect(['customers/a', '/data/a', 'data/a'].map(verdictOn)).toEqual(['deny', 'deny', 'allow']);
});
