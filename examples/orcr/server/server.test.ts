import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { Server } from 'node:net';
import { join } from 'node:path';
import { listenSocket } from 'countersign/node';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Orcr } from '../client/orcr.js';
import { eventually, folders, started } from '../support.fixture.js';
import { serve } from './server.js';

test('listens on an owner-only socket and on no port', async () => {
  const listen = vi.spyOn(Server.prototype, 'listen');
  onTestFinished(() => listen.mockRestore());
  const { home, run, end } = await started();
  await end(await run('a', 'true'));
  expect(listen.mock.contexts.map((server) => server.address())).toEqual([join(home, 'orcr.sock')]);
  for (const name of ['orcr.sock', 'orcr.db']) expect(statSync(join(home, name)).mode & 0o777).toBe(0o600);
});

test.each([
  ['the group can write to it', (home) => chmodSync(home, 0o770)],
  ['everyone can write to it', (home) => chmodSync(home, 0o707)],
  ['the socket is a link', (home) => symlinkSync('config.json', join(home, 'orcr.sock'))],
  ['the socket is a file', (home) => writeFileSync(join(home, 'orcr.sock'), '')],
  [
    "it is another user's",
    () => {
      const uid = process.getuid() + 1;
      const spies = ['getuid', 'geteuid'].map((name) => vi.spyOn(process, name).mockReturnValue(uid));
      onTestFinished(() => spies.map((spy) => spy.mockRestore()));
    },
  ],
])('refuses an unsafe home: %s', async (_when, spoil) => {
  const { home } = folders();
  spoil(home);
  const before = readdirSync(home);
  const unsafe = { code: 'environment_error', reason: 'unsafe_home', exit: 2 };
  await expect(serve(home)).rejects.toMatchObject(unsafe);
  await expect(Orcr.connect({ home })).rejects.toMatchObject(unsafe);
  expect(readdirSync(home).filter((name) => name !== 'orcr.lock')).toEqual(before);
});

test('opens the store only under the lock', async () => {
  const { home } = folders();
  let letGo;
  const start = () => new Promise((_resolve, reject) => (letGo = reject));
  const holder = listenSocket({ home, name: 'orcr', caller: { role: 'owner' }, start });
  await eventually(() => expect(letGo).toBeDefined());
  const second = serve(home);
  await new Promise((resolve) => setTimeout(resolve, 300));
  expect(existsSync(join(home, 'orcr.db'))).toBe(false);
  letGo(new Error('The holder gives up.'));
  await holder;
  await (await second).close();
  expect(existsSync(join(home, 'orcr.db'))).toBe(true);
});

test('tells an unreachable server from one that cannot start', async () => {
  const { home } = folders();
  await expect(Orcr.connect({ home, start: false })).rejects.toMatchObject({ reason: 'server_unreachable', exit: 2 });
  writeFileSync(join(home, 'orcr.db'), 'This is not a database. '.repeat(100));
  await expect(Orcr.connect({ home })).rejects.toMatchObject({ reason: 'server_start_failed', exit: 2 });
});

test.each([{ maxConcurent: 1 }, { profiles: { loose: { rules: [{ verdict: 'allow', run: '*' }] } } }])(
  'refuses the configuration %j',
  async (config) => {
    await expect(serve(folders(config).home)).rejects.toMatchObject({ reason: 'config_invalid', exit: 2 });
  },
);

test('racing clients start one server, and another replaces it after a crash', async () => {
  const { home, cwd } = folders();
  const spawned = [];
  const note = ({ process }) => spawned.push(process);
  const alive = () => spawned.filter((child) => child.exitCode === null && child.signalCode === null);
  subscribe('child_process', note);
  onTestFinished(async () => {
    unsubscribe('child_process', note);
    for (const child of alive()) child.kill('SIGKILL');
    await eventually(() => expect(alive()).toEqual([]));
  });

  const racers = await Promise.all([Orcr.connect({ home }), Orcr.connect({ home })]);
  await eventually(() => expect(alive()).toHaveLength(1));
  const [winner] = alive();
  for (const { client } of racers) expect((await client.call('server.status')).value.pid).toBe(winner.pid);
  const agent = await racers[0].run('echo once >>count; sleep 60', { name: 'a', cwd, provider: 'bash' });
  await eventually(() => expect(readFileSync(join(cwd, 'count'), 'utf8')).toBe('once\n'));
  winner.kill('SIGKILL');
  await racers[0].client.closed;
  expect(statSync(join(home, 'orcr.sock')).isSocket()).toBe(true);

  const next = await Orcr.connect({ home });
  expect(await next.wait([agent.uuid])).toMatchObject([{ exit_reason: 'lost' }]);
  expect(readFileSync(join(cwd, 'count'), 'utf8')).toBe('once\n');
  await next.client.call('server.stop');
  await eventually(() => expect(alive()).toEqual([]));
});
