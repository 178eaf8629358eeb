import { expect, test, vi } from 'vitest';
import { createGate } from '../gate/index.js';
import { definePolicy } from '../policy/policy.js';
import { fakeClock, scriptedApprover } from '../testing.js';

const deploy = (version) => ({ kind: 'tool', name: 'deploy', input: { version } });
const chatWith = (options) => createGate({ policy: definePolicy(), ...options }).conversation({ mode: 'work' });

test('answers a gate step by step, and rejects past the end', async () => {
  const approver = scriptedApprover(['approve', { reject: 'Not on a Friday.' }, 'defer']);
  const chat = chatWith({ approver });
  const results = [];
  for (const version of [1, 2, 3, 4]) results.push(await chat.run(deploy(version), () => 'done'));
  expect(results).toMatchObject([
    { ok: true, value: 'done' },
    { code: 'rejected', message: expect.stringContaining('Friday') },
    { code: 'pending' },
    { code: 'rejected' },
  ]);
  expect(approver.requests).toHaveLength(4);
});

test('one that hangs lets the request expire by a fake clock', async () => {
  const [clock, approver] = [fakeClock(), scriptedApprover(['hang'])];
  const handler = vi.fn();
  const result = chatWith({ approver, clock }).run(deploy(1), handler);
  await clock.advance(25 * 60 * 60 * 1000);
  expect(await result).toMatchObject({ code: 'expired' });
  expect(handler).not.toHaveBeenCalled();
});

test('a misspelt step throws at once', () => {
  expect(() => scriptedApprover(['approve', 'aprove'])).toThrow('script[1]');
});
