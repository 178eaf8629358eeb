import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startHost } from '../host.fixture.js';

test.each(['claude', 'codex'])('%s gets its address, and not on its command line', async (kind) => {
  const { url, process } = await (await startHost()).runIn('trusted', { kind });
  expect(process.spawnargs.join(' ')).not.toContain(new URL(url).pathname.slice(1));
});

test("Claude's address files are for their owner only, and go with the process", async () => {
  const { process, stop } = await (await startHost()).runIn('trusted', { kind: 'claude' });
  const file = process.spawnargs[process.spawnargs.indexOf('--mcp-config') + 1];
  const modes = [dirname(file), file, `${dirname(file)}/curl`].map((path) => statSync(path).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600]);
  await stop();
  expect(existsSync(dirname(file))).toBe(false);
});

test("an agent inherits neither a provider's key nor a variable that loads code", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('ANTHROPIC_API_KEY', 'made up').stubEnv('NODE_OPTIONS', '--no-warnings');
  const { host } = await startHost();
  await host.start(host.threads.open('Work', 'review'), { kind: 'codex', argv: ['env'] }).ended;
  const printed = host.profile.recall('event').join('\n');
  expect(printed).toContain('PATH=');
  expect(printed).not.toMatch(/ANTHROPIC|NODE_OPTIONS/);
});

test('a mode that the agent cannot be held to does not start', async () => {
  const { host } = await startHost();
  const start = () => host.start(host.threads.open('Work', 'review'), { kind: 'opencode', argv: ['cat'] });
  expect(start).toThrow('does not start in review');
});

test.each([
  ['title', 1500],
  ['memory', 12_000],
])('the prompt for a %s goes over standard input, cut to %i characters', async (purpose, limit) => {
  const { host } = await startHost();
  const agent = { kind: 'claude', argv: ['bash', '-c', 'echo "$*"; cat', 'claude'] };
  const echoed = await host.summarise(host.threads.open('Work', 'review'), agent, purpose, ['x'.repeat(20_000)]);
  expect(echoed.split('\n')).toEqual(['--print', expect.any(String), '', 'x'.repeat(limit)]);
});
