import { expect, test } from 'vitest';
import { fakeClock } from '../testing.js';

test('fires timers in order, each at its own time, and those set on the way', async () => {
  const clock = fakeClock(0);
  const fired = [];
  const sleep = (ms) => new Promise((resolve) => clock.after(ms, resolve)).then(() => fired.push(clock.now()));
  sleep(30);
  sleep(10).then(() => sleep(5));
  sleep(101);
  clock.after(20, () => fired.push('cancelled'))();
  await clock.advance(100);
  expect([fired, clock.now()]).toEqual([[10, 15, 30], 100]);
});

test.each([-1, Number.NaN, Infinity])('cannot move on by %d', async (ms) => {
  await expect(fakeClock().advance(ms)).rejects.toMatchObject({ code: 'invalid_option' });
});
