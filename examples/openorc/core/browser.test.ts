import { expect, test } from 'vitest';
import { eventually, startHost } from '../host.fixture.js';

const password = { ref: 'Password', text: 'correct horse battery' };

test('a password fill shows the site and not the text, and is never stored', async () => {
  const { runIn, asked, preview, databaseBytes } = await startHost({ answer: () => 'approve' });
  await (await runIn('review')).call('browser_fill', password);
  expect(preview.gestures).toMatchObject([password]);
  expect(JSON.stringify(asked)).toContain(preview.site);
  expect(JSON.stringify(asked) + databaseBytes()).not.toContain(password.text);
});

test('nothing is typed into a site other than the one that was shown', async () => {
  const answer = () => {
    preview.site = 'https://other.example';
    return 'approve';
  };
  const { runIn, preview } = await startHost({ answer });
  expect((await (await runIn('review')).call('browser_fill', password)).text).toContain('page changed');
  expect(preview.gestures).toEqual([]);
});

test('allowing input for the run covers neither passwords nor the next run', async () => {
  const { host, runIn, asked } = await startHost({ answer: () => (asked.length > 1 ? 'reject' : 'defer') });
  const { call, thread } = await runIn('review');
  const click = call('browser_click', { ref: 'Sign in' });
  await eventually(() => asked).toHaveLength(1);
  const [{ id, digest, offers }] = asked;
  await host.gate.approve(id, { digest, by: 'tester', always: { offer: offers[0].id, lasts: 'conversation' } });
  expect((await click).ok).toBe(true);
  expect((await call('browser_fill', { ref: 'Email', text: 'me' })).ok).toBe(true);
  expect((await call('browser_fill', password)).ok).toBe(false);
  expect(asked[1].offers).toEqual([]);
  expect((await (await runIn('review', { thread })).call('browser_click', { ref: 'Sign in' })).ok).toBe(false);
});

test("each card says why it asks, in the app's own words", async () => {
  const { host, runIn, asked } = await startHost({ answer: () => 'reject' });
  const { call } = await runIn('review');
  await call('browser_click', { ref: 'Sign in' });
  await call('browser_fill', password);
  await call('memory_record', { text: 'A fact' });
  await call('thread_send', { to: host.threads.open('Other', 'autonomous').id, text: 'Hello' });
  expect(asked.map(({ reasons }) => reasons)).toEqual(
    ['act as you', 'password field', 'read this memory', 'freer mode'].map((why) => [expect.stringContaining(why)]),
  );
});
