import { expect, test } from 'vitest';
import { parsePolicy, reloadablePolicy } from './index.js';

test('a broken save keeps the last good policy, and says so', () => {
  let text = '{ "rules": [{ "verdict": "deny", "run": "git push *" }] }';
  const held = reloadablePolicy(() => parsePolicy(text, { root: '/w', trusted: true }));
  const { current } = held;
  const verdict = () => current().decide({ kind: 'exec', argv: ['git', 'push'] }, { mode: 'work' }).verdict;
  expect(held.reload()).toEqual({ ok: true, changed: false });

  for (text of ['{"deny": [', '']) {
    const message = expect.stringMatching(/last good one still holds\. line 1/);
    expect(held.reload()).toEqual({ ok: false, code: 'invalid_policy', message });
    expect([held.problem, verdict()]).toEqual([message, 'deny']);
  }
  text = '{}';
  expect(held.reload()).toEqual({ ok: true, changed: true });
  expect([held.problem, verdict()]).toEqual([undefined, 'ask']);
});

test.each([
  [() => parsePolicy('{', { trusted: true }), 'never closed'],
  [() => ({}), 'not a policy'],
  [async () => parsePolicy('{', { trusted: true }), 'promise'],
])('a first load that fails throws (%#)', (load, message) => {
  expect(() => reloadablePolicy(load)).toThrow(message);
});
