import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { streamPort } from 'countersign/node';
import { connectChannel } from 'countersign/transport';
import { expect, test } from 'vitest';
import { manifest } from '../desktop/manifest.js';
import { tempFolder } from '../host.fixture.js';

function start(...switches) {
  const project = tempFolder();
  const [entry, profile] = [fileURLToPath(new URL('./entry.ts', import.meta.url)), join(project, 'profile')];
  const child = spawn(process.execPath, ['--import', 'tsx', entry, project, profile, ...switches]);
  return { child, profile, exited: once(child, 'exit') };
}

test.each(['--remote-debugging-port=0', '--remote-debugging-pipe'])('does not start with %s', async (flag) => {
  const { child, profile, exited } = start(flag);
  expect([await text(child.stderr), (await exited)[0], existsSync(profile)]).toEqual([
    expect.stringContaining(flag),
    1,
    false,
  ]);
});

test('starts without one, and ends with its window', async () => {
  const { child, exited } = start();
  const { client } = await connectChannel(manifest, streamPort(child.stdout, child.stdin), { handshakeMs: 50_000 });
  expect(await client.call('list', { of: 'waiting' })).toMatchObject({ value: { reviews: [] } });
  client.close();
  expect((await exited)[0]).toBe(0);
});
