import { expect, test } from 'vitest';
import { startHost } from '../host.fixture.js';
import { MODES } from './vocabulary.js';

test.each([
  ['planning', 'sent denied denied denied'],
  ['review', 'sent sent asked asked'],
  ['trusted', 'sent sent sent asked'],
  ['autonomous', 'sent sent sent sent'],
])('a message from %s asks only where the receiver is freer', async (mode, row) => {
  const { host, runIn, asked } = await startHost({ answer: () => 'approve' });
  const { call, thread } = await runIn(mode);
  const outcomes = [];
  for (const other of MODES) {
    const to = host.threads.open('Other', other);
    const { ok } = await call('thread_send', { to: to.id, text: 'Hello' });
    outcomes.push(asked.splice(0).length > 0 ? 'asked' : ok ? 'sent' : 'denied');
    expect(to.unread).toEqual(ok ? [expect.stringContaining(thread.id)] : []);
  }
  expect(outcomes.join(' ')).toBe(row);
});

test('an approval does not follow a receiver into another mode', async () => {
  const { host, runIn } = await startHost({ answer: () => host.setMode(to, 'autonomous').then(() => 'approve') });
  const to = host.threads.open('Other', 'trusted');
  const sent = await (await runIn('review')).call('thread_send', { to: to.id, text: 'Hello' });
  expect([sent.ok, sent.text, to.unread]).toEqual([false, expect.stringContaining('receiver changed'), []]);
});

test('agents stop after four messages, until a person writes', async () => {
  const { runIn } = await startHost();
  const [a, b] = [await runIn('review'), await runIn('review')];
  const send = async (from, to) => (await from.call('thread_send', { to: to.thread.id, text: 'Ping' })).ok;
  for (const [from, to] of [
    [a, b],
    [b, a],
    [a, b],
    [b, a],
  ])
    expect(await send(from, to)).toBe(true);
  expect(await send(a, b)).toBe(false);
  a.say('Go on.');
  expect(await send(a, b)).toBe(true);
});
