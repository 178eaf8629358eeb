import { expect, test } from 'vitest';
import { runKills, runRaces } from './runs.js';

test('recovery after a real kill -9 leaves all files old or all new', async () => {
  const tally = await runKills(12);
  expect(tally.old + tally.new).toBe(12);
  expect(tally.interrupted).toBeGreaterThan(0);
});

test('of 8 processes that commit to one file, one succeeds', async () => {
  expect(await runRaces(10)).toEqual({ succeeded: 10, stale: 70 });
});
