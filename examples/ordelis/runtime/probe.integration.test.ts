import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { outcome } from '../support.fixture.js';
import { setup, yes } from './probe.fixture.js';
import { runProbe } from './probe.js';

test('the id is spent before the executable starts, and stays spent after a crash', async () => {
  const { spec, starts } = setup('sleep 60');
  const fixture = fileURLToPath(new URL('./crash.fixture.ts', import.meta.url));
  const host = spawn(process.execPath, ['--import', 'tsx', fixture, JSON.stringify(spec)], { stdio: 'ignore' });
  const exited = once(host, 'exit');
  onTestFinished(() => void host.kill('SIGKILL'));
  await expect.poll(starts, { timeout: 50_000, interval: 20 }).toEqual(['--version']);
  host.kill('SIGKILL');
  await exited;
  expect(outcome(await runProbe(spec, yes))).toBe('authorization_reused');
  expect(starts()).toEqual(['--version']);
});
