import { posix } from 'node:path';
import { definePolicy, parsePolicy } from 'countersign';
import * as fc from 'fast-check';
import { minimatch } from 'minimatch';
import { expect, test } from 'vitest';

const ROOT = '/w/app';
const MODES = ['plan', 'work', 'accept-edits', 'auto'];
const RANK = { allow: 0, ask: 1, deny: 2 };
const strictest = (verdicts) => verdicts.reduce((a, b) => (RANK[b] > RANK[a] ? b : a));

// The reference evaluator: every rule is tried in turn, with no index and none of the engine's code.
const TABLE = {
  readInside: 'allow allow allow allow',
  readOutside: 'ask ask ask allow',
  writeInside: 'never ask allow allow',
  writeOutside: 'never ask ask ask',
  unknown: 'deny ask ask allow',
  GET: 'ask ask ask allow',
  POST: 'never ask ask allow',
};
const wild = (pattern, text) => new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`).test(text);
const MATCHES = {
  path(pattern, { path }, { strict, reaches }) {
    const inside = path === ROOT || path.startsWith(`${ROOT}/`);
    const floats = pattern.startsWith('**') && !inside && reaches;
    if (!inside && !floats && !pattern.startsWith('/')) return false;
    const glob = posix.resolve(floats ? '/' : ROOT, pattern, /[*?]/.test(posix.basename(pattern)) ? '' : '**');
    return [glob, glob.replace(/(\/\*\*)+$/, '') || '/'].some((it) =>
      minimatch(path, it, { dot: true, nocase: strict }),
    );
  },
  run(pattern, { argv }) {
    const words = pattern.split(' ');
    const fixed = words.at(-1) === '*' ? words.slice(0, -1) : words;
    return (
      (fixed === words ? argv.length === words.length : argv.length >= fixed.length) &&
      fixed.every((word, i) => wild(word, argv[i]))
    );
  },
  net: (pattern, { host }) => wild(pattern, host),
  tool: (pattern, { name }) => wild(pattern, name),
};

function reference(rules, effect, mode) {
  const matches = MATCHES[effect.path ? 'path' : effect.kind];
  const matching = rules.filter((rule) => {
    const strict = rule.verdict !== 'allow';
    if (!rule[effect.kind] || (rule.modes && !rule.modes.includes(mode)) || (!strict && effect.method === 'POST'))
      return false;
    return (
      matches(rule[effect.kind], effect, { strict, reaches: strict }) &&
      !(rule.except && matches(rule.except, effect, { strict: !strict, reaches: true }))
    );
  });
  // A program that is not described may run the words after its name.
  const inner = (effect.argv ?? []).map((_, at) => ({ argv: effect.argv.slice(at) })).slice(1);
  const mayMatch = rules.some(
    ({ verdict, run, except, modes }) =>
      run &&
      verdict !== 'allow' &&
      (!modes || modes.includes(mode)) &&
      inner.some((it) => matches(run, it) && !(except && (matches(except, it) || matches(except, effect)))),
  );
  const inside = effect.path === ROOT || effect.path?.startsWith(`${ROOT}/`);
  const row = effect.path ? `${effect.kind}${inside ? 'Inside' : 'Outside'}` : (effect.method ?? 'unknown');
  const setting = TABLE[row].split(' ')[MODES.indexOf(mode)];
  const lifted = matching.some(
    (rule) => rule.verdict === 'allow' && setting !== 'never' && (setting !== 'deny' || rule.modes),
  );
  const listed = effect.path
    ?.split('/')
    .some((name) => name === '.env' || (name === '.git' && effect.kind === 'write'));
  return strictest([
    lifted ? 'allow' : setting.replace('never', 'deny'),
    listed || mayMatch ? 'ask' : 'allow',
    ...matching.map((rule) => rule.verdict),
  ]);
}

const joined = (parts, separator, maxLength = 3) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((all) => all.join(separator));
const glob = fc
  .tuple(
    fc.constantFrom('', '', '', '/w/', '/w/app/'),
    joined(['a', 'B', 'ab', '*', '**', '**', 'a*', '*b', '?', '[ab]', '.env'], '/'),
  )
  .map((parts) => parts.join(''));
const PATTERNS = {
  read: glob,
  write: glob,
  run: joined(['x1', 'x2', 'x*', '*'], ' '),
  net: fc.constantFrom('*', 'a.test', '*.a.test', '*.test', 'b.a.test'),
  tool: joined(['t', 'u', '*'], ''),
};
const ruleOf = (verdict) =>
  fc
    .constantFrom(...Object.keys(PATTERNS))
    .chain((kind) =>
      fc.record(
        { verdict, [kind]: PATTERNS[kind], except: PATTERNS[kind], modes: fc.subarray(MODES, { minLength: 1 }) },
        { requiredKeys: ['verdict', kind], noNullPrototype: true },
      ),
    );
const rules = fc.array(ruleOf(fc.constantFrom('allow', 'allow', 'ask', 'deny')), { maxLength: 12, size: 'max' });
const mode = fc.constantFrom(...MODES);
const path = joined(['a', 'a', 'b', 'B', 'ab', '..', 'app', '.env', '.git'], '/', 4).filter(
  (it) => posix.resolve(ROOT, it) !== '/',
);
const request = fc.oneof(
  ...['read', 'write'].map((kind) =>
    path.map((it) => [
      { kind, path: it },
      { kind, path: posix.resolve(ROOT, it) },
    ]),
  ),
  joined(['x1', 'x2', 'y1'], ' ').map((words) => [
    { kind: 'exec', argv: words.split(' ') },
    { kind: 'run', argv: words.split(' ') },
  ]),
  fc.tuple(joined(['a', 'b'], '.'), fc.constantFrom('GET', 'POST')).map(([name, method]) => [
    { kind: 'fetch', url: `https://${name}.test/`, method },
    { kind: 'net', host: `${name}.test`, method },
  ]),
  joined(['t', 'u'], '').map((name) => [
    { kind: 'tool', name, input: {} },
    { kind: 'tool', name },
  ]),
);
const requests = fc.array(request, { minLength: 25, maxLength: 25 });
const verdicts = (config, all, inMode) => {
  const policy = definePolicy({ root: ROOT, ...config });
  return all.map(([action]) => policy.decide(action, { mode: inMode }).verdict);
};
const neverLooser = (after, before) => after.every((verdict, index) => RANK[verdict] >= RANK[before[index]]);

test('the indexed engine agrees with the reference evaluator', () => {
  fc.assert(
    fc.property(rules, requests, mode, (given, all, inMode) => {
      expect(verdicts({ rules: given }, all, inMode)).toEqual(
        all.map(([, effect]) => reference(given, effect, inMode)),
      );
    }),
    { numRuns: 600 },
  );
});

test('the order of rules changes neither a verdict nor its reason', () => {
  const named = rules.map((all) => all.map((rule, index) => ({ ...rule, id: `r${index}` })));
  const shuffled = named.chain((all) =>
    fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: all.length })),
  );
  fc.assert(
    fc.property(shuffled, requests, mode, (orders, all, inMode) => {
      const [one, other] = orders.map((order) => definePolicy({ root: ROOT, rules: order }));
      for (const [action] of all)
        expect(one.decide(action, { mode: inMode }).reasons).toEqual(other.decide(action, { mode: inMode }).reasons);
    }),
  );
});

test('adding an ask or a deny never loosens', () => {
  fc.assert(
    fc.property(rules, ruleOf(fc.constantFrom('ask', 'deny')), requests, mode, (given, added, all, inMode) =>
      neverLooser(verdicts({ rules: [...given, added] }, all, inMode), verdicts({ rules: given }, all, inMode)),
    ),
  );
});

test('adding an untrusted layer never loosens', () => {
  fc.assert(
    fc.property(rules, rules, requests, mode, (given, theirs, all, inMode) => {
      const layer = parsePolicy(JSON.stringify({ rules: theirs, secretPaths: { remove: ['**'] } }), {
        root: ROOT,
        trusted: false,
      });
      return neverLooser(
        verdicts({ rules: given, layers: [layer] }, all, inMode),
        verdicts({ rules: given }, all, inMode),
      );
    }),
  );
});

test('adding an effect never loosens', () => {
  const effects = fc.array(fc.record({ kind: fc.constantFrom('read', 'write'), path }), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(rules, effects, mode, (given, declared, inMode) => {
      const calls = [declared, declared.slice(1)].map((input) => [{ kind: 'tool', name: 't', input }]);
      const [more, fewer] = verdicts(
        { rules: given, tools: [{ name: 't', effects: (input) => input }] },
        calls,
        inMode,
      );
      return RANK[more] >= RANK[fewer];
    }),
  );
});
