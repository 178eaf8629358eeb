import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Orcr } from '../client/orcr.js';
import { eventually, folders } from '../support.fixture.js';

test('tells an unreachable server from one that cannot start', async () => {
  const { home } = folders();
  await expect(Orcr.connect({ home, start: false })).rejects.toMatchObject({ reason: 'server_unreachable', exit: 2 });
  writeFileSync(join(home, 'orcr.db'), 'This is not a database. '.repeat(100));
  await expect(Orcr.connect({ home })).rejects.toMatchObject({
    reason: 'server_start_failed',
    exit: 2,
    message: expect.stringContaining('not a database'),
  });
});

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
  expect(spawned).toHaveLength(1);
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
