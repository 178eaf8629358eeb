import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePolicy } from '../file/index.js';
import { definePolicy, engineOf } from '../policy.js';
import { offersFor } from './index.js';

const surroundings = { root: '/w/app', home: '/home/u' };
const asAction = (action) => (typeof action === 'string' ? { kind: 'shell', command: action } : action);
const [read, write] = ['read', 'write'].map((kind) => (path) => ({ kind, path }));
const fetch = (url, method) => ({ kind: 'fetch', url, method });
const bare = definePolicy(surroundings);

function offers(action, policy = bare, mode = 'work') {
  const engine = engineOf(policy);
  const effects = engine.effectsOf(asAction(action));
  const judge = (extra) => engine.judge(effects, { mode }, [...engine.rules, extra]);
  return offersFor(engine, effects, judge, engine.judge(effects, { mode }));
}

/** The verdict once an offer has been saved to a file and loaded again. */
function after({ rules }, action) {
  const policy = parsePolicy(JSON.stringify({ rules }), { ...surroundings, trusted: true });
  return policy.decide(asAction(action), { mode: 'work' }).verdict;
}

test.each([
  ['pytest t/a.py', ['running exactly `pytest t/a.py`', 'running `pytest *` (any further arguments)']],
  ['cd lib && npm test 2>&1 | tail -5', ['running exactly `npm test`', 'running `npm test *` (any further arguments)']],
  ['git commit -m "$(date)"', ['running `git commit *` (any further arguments)']],
  ['ls && rm -r out', ['running exactly `rm -r out`']],
  ['touch src/a', ['running exactly `touch src/a`', 'changing or deleting src and everything in it']],
  ['date > ../d.txt', ['changing or deleting /w/d.txt']],
  [read('../blog/a.md'), ['reading /w/blog/a.md', 'reading /w/blog and everything in it']],
  [read('~/a.md'), ['reading /home/u/a.md']],
  ['git fetch origin', ['running exactly `git fetch origin`', 'running `git fetch *` (any further arguments)']],
  ['mv a b', ['running exactly `mv a b`']],
  [write('/usr/bin/a'), ['changing or deleting /usr/bin/a']],
  [write('~/.local/bin/a'), ['changing or deleting /home/u/.local/bin/a']],
  [write('a.md'), ['changing or deleting a.md']],
  [fetch('https://docs.example.com/a'), ['fetching from https://docs.example.com']],
  [fetch('http://localhost:3000/a', 'put'), ['sending any PUT request to http://localhost:3000']],
  [{ kind: 'tool', name: 'search', input: {} }, ['calling the tool search with any input']],
])('offers for %j', (action, phrases) => {
  const found = offers(action);
  expect(found.map(({ label }) => label)).toEqual(phrases.map((phrase) => `Always allow ${phrase}`));
  for (const offer of found) expect(after(offer, action)).toBe('allow');
  expect(offers(action)).toEqual(found);
});

test.each([
  ['pytest t/a.py', 'pytest t/b.py', ['ask', 'allow']],
  ['node 工具/a.js', 'node 工具/a.js', ['allow', 'allow']],
  ['node 工具/a.js', 'node 工具/b.js', ['ask', 'ask']],
  ['ls && rm -r out', 'rm -r src', ['ask']],
  ["make '*'", 'make clean', ['ask', 'allow']],
  [write('app/[id]/*.ts'), write('app/i/a.ts'), ['ask', 'ask']],
  [read('../blog/posts'), read('../blog/posts/a'), ['ask', 'allow']],
  [fetch('https://docs.example.com/a'), fetch('https://example.org/'), ['ask']],
  [fetch('https://docs.example.com/a'), fetch('https://docs.example.com/a', 'POST'), ['ask']],
])('after always allowing %j, %j gets %j', (granted, later, verdicts) => {
  expect(offers(granted).map((offer) => after(offer, later))).toEqual(verdicts);
});

test.each([
  'ls',
  'python',
  'python3 <<E\nprint(1)\nE',
  'cat a | sh',
  'python -c "a\nb"',
  'rm *.log',
  'rm --odd ./*.log',
  'find . -name "*.log" -delete',
  'rm -rf "$DIR"',
  'eval "$X"',
  'PATH=. make',
  'git push --force',
  'cat .env',
  write('.git/config'),
  write('{a,b}'),
  fetch('https://*.example.com/'),
  { kind: 'tool', name: 'a*', input: {} },
])('offers nothing for %j', (action) => {
  expect(offers(action)).toEqual([]);
});

test('offers nothing over an ask rule, a deny rule or a ceiling', () => {
  const policy = definePolicy({
    ...surroundings,
    rules: [
      { verdict: 'ask', run: 'make *' },
      { verdict: 'deny', run: 'tsc *' },
    ],
  });
  expect([offers('make', policy), offers('tsc', policy), offers('touch a', policy, 'plan')]).toEqual([[], [], []]);
});

test('whatever is offered loads again, allows its request, and at its narrowest allows no other', () => {
  const name = fc.string({ unit: fc.constantFrom(...'ab*?[]{},!~$%()|\'"\\ =é\n'), minLength: 1, maxLength: 3 });
  const kinds = fc.constantFrom(
    write,
    (word) => read(`/x/y/${word}`),
    (word) => ({ kind: 'exec', argv: ['make', word] }),
  );
  fc.assert(
    fc.property(kinds, name, name, (make, own, other) => {
      const found = offers(make(own));
      for (const offer of found) expect(after(offer, make(own))).toBe('allow');
      if (found[0] && !/everything|further/.test(found[0].label) && own !== other)
        expect(after(found[0], make(other))).not.toBe('allow');
    }),
    { numRuns: Number(process.env.RUNS ?? 100) },
  );
});
