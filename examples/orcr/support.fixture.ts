import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { Orcr } from './client/orcr.js';
import { ORCR } from './config.js';
import { serve } from './server/server.js';

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

/** `bash` runs its prompt. `gated` gives its launch token as its transcript and waits, so a test can act as it. */
const providers = {
  bash: { argv: ['bash'] },
  gated: {
    argv: ['bash', '-c', 'echo $ORCR_LAUNCH_TOKEN >$ORCR_TRANSCRIPT; sleep 60'],
    gated: true,
    transcript: 'file',
  },
};

export function folders(config = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'orcr-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  const [home, cwd] = [join(folder, 'home'), join(folder, 'project')];
  for (const path of [home, cwd]) mkdirSync(path, { mode: 0o700 });
  const all = { settleMs: 20, ...config, providers: { ...providers, ...config.providers } };
  writeFileSync(join(home, 'config.json'), JSON.stringify(all));
  const cli = (...args) =>
    new Promise((resolve) => {
      const options = { cwd, env: { ...process.env, ORCR_HOME: home } };
      execFile(ORCR[0], [ORCR[1], ...args], options, (error, stdout, stderr) =>
        resolve({ exit: error?.code ?? 0, stdout, stderr }),
      );
    });
  return { home, cwd, cli };
}

/** A real server on a real socket, in the test's own process. */
export async function started(config = {}) {
  const { home, cwd, cli } = folders(config);
  const server = await serve(home);
  onTestFinished(() => server.close());
  const orcr = await Orcr.connect({ home, start: false });
  const { client } = orcr;
  const run = (path, prompt, options = {}) => orcr.run(prompt, { path, cwd, provider: 'bash', ...options });
  const end = async (agent) => (await orcr.wait([agent.uuid]))[0];
  const kill = (target) => client.call('agent.kill', { targets: [target] });
  const statuses = async () =>
    Object.fromEntries((await client.call('agent.ls', { targets: ['**'] })).value.map((a) => [a.path, a.status]));

  async function actor(path, options = {}, parent = orcr) {
    const agent = await parent.run('', { path, cwd, provider: 'gated', ...options });
    const caller = await eventually(() => readFileSync(agent.transcript, 'utf8').match(/^(.+)\n/)[1]);
    const shell = (command) => client.call('gate.shell', { caller, command });
    return Object.assign(new Orcr(client, caller), { agent, shell });
  }
  return { home, cwd, cli, server, orcr, client, run, end, kill, statuses, actor };
}
