import { definePolicy } from 'countersign';
import { claudeLayer } from 'countersign/claude';
import { expect, test } from 'vitest';

test.each([
  [undefined, 'plan', 'allow'],
  ['remote', 'plan', 'deny'],
  ['remote', 'auto', 'ask'],
])('a subagent with isolation %s in %s mode: %s', (isolation, mode, verdict) => {
  const policy = definePolicy({ root: '/project', layers: [claudeLayer()] });
  const action = { kind: 'tool', name: 'Agent', input: { prompt: 'Go.', ...(isolation && { isolation }) } };
  expect(policy.decide(action, { mode }).verdict).toBe(verdict);
});
