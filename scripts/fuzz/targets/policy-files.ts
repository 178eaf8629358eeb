import assert from 'node:assert/strict';
import { CountersignError, definePolicy, importClaudeSettings, PolicyFileError, parsePolicy } from 'countersign';
import { engineOf } from '../../../src/policy/policy.js';
import { mutate, type Random, some, type Target } from '../inputs.js';

const root = '/project';
const RULES = [
  { verdict: 'allow', run: 'npm test *', match: ['npm test a'], notMatch: ['npm i'], id: 'tests' },
  { verdict: 'deny', read: ['**/*.{db,sqlite}', '~/[a-z]?'], except: 'fixtures/**', reason: 'Data.' },
  { verdict: 'ask', write: 'src/**', approvers: { count: 1, named: ['a'] }, modes: ['work'] },
  { verdict: 'allow', net: 'https://*.example.com:8443', methods: ['GET'] },
  { verdict: 'ask', tool: 'pay*', when: { 'to.id': { like: 'a*', in: ['a'] } }, except: { amount: { lt: 50 } } },
];
const PARTS = [
  { modes: { careful: { base: 'work' } }, secretPaths: { add: ['keys'], remove: ['**/.env'] } },
  { protectedBranches: { add: ['release/*'] }, programs: { lint: {} } },
  {},
];
const ENTRIES = ['Bash(git push:*)', 'Bash(rm * -rf)', 'Read(./a/**)', 'Read(!b.env)', 'Edit(//c/*.ts)', 'mcp__a'];
const TOKENS = [...'{}[]",:\\ \n*/()!-0', '/*', '*/', '//', '\\u', 'null', '1e999', '{"a":', '"__proto__":', '{a,b}'];
const VALUES = [null, true, 0, -1, 0.5, '', 'constructor', 'toString', [], {}, [[]], { constructor: {} }, ...RULES];

/** Damages the values of a document, and leaves it valid JSON. */
function damaged(random: Random, document: object): string {
  const damage = (key: string, value: unknown): unknown => {
    if (key === '' || random.below(25) > 0) return value;
    return typeof value === 'string' && random.below(3)
      ? mutate(random, value, TOKENS, 5000)
      : structuredClone(random.pick(VALUES));
  };
  return JSON.stringify(document, damage, random.pick([0, 2]));
}

function attempt<Value>(load: () => Value): Value | CountersignError {
  try {
    return load();
  } catch (error) {
    if (error instanceof CountersignError && error.code === 'invalid_policy') return error;
    throw error;
  }
}

export const target: Target<string> = {
  make(random) {
    const entries = (): string[] => some(random, 0, 3, () => mutate(random, random.pick(ENTRIES), TOKENS));
    const document = random.below(4)
      ? { rules: some(random, 0, 4, () => random.pick(RULES)), ...random.pick(PARTS) }
      : {
          permissions: { allow: entries(), deny: entries(), additionalDirectories: [mutate(random, '../a/b', TOKENS)] },
        };
    const text = damaged(random, document);
    return random.below(2) ? text : mutate(random, text, TOKENS);
  },
  check(text) {
    const imported = attempt(() => importClaudeSettings(text));
    if (!(imported instanceof Error)) definePolicy({ root, rules: imported.rules });
    const loaded = attempt(() => parsePolicy(text, { root, trusted: true }));
    for (const fault of [imported, loaded].filter((each) => each instanceof Error)) {
      assert.ok(fault instanceof PolicyFileError, 'an error has no position');
      const line = text.split(/\r\n?|\n/)[fault.line - 1];
      assert.ok(line !== undefined && fault.column <= line.length + 1, 'an error lies outside the file');
    }
    attempt(() => parsePolicy(text, { root, trusted: false }));

    let content: object;
    try {
      content = JSON.parse(text);
    } catch {
      return;
    }
    const defined = attempt(() => definePolicy({ ...content, root }));
    if (loaded instanceof Error) {
      const onlyInFiles = /duplicate|__proto__|must be an object|nested over/.test(loaded.message);
      assert.ok(onlyInFiles || defined instanceof Error, 'only definePolicy takes it');
    } else if (defined instanceof Error) assert.match(defined.message, /verdict|modes/, 'only parsePolicy takes it');
    else assert.equal(engineOf(loaded).digest, engineOf(defined).digest, 'definePolicy reads it differently');
  },
};
