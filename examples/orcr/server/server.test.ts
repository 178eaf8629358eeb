import { chmodSync, existsSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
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

test.each([{ maxConcurent: 1 }, { profiles: { loose: { rules: [{ verdict: 'allow', run: '*' }] } } }])(
  'refuses the configuration %j',
  async (config) => {
    await expect(serve(folders(config).home)).rejects.toMatchObject({ reason: 'config_invalid', exit: 2 });
  },
);
