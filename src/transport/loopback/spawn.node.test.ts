import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { closing, send } from './http.fixture.js';
import { listenLoopback, spawnWithAddress } from './index.node.js';

const open = async () => (await closing(listenLoopback((_request, { runId }) => ({ body: runId })))).open('run-1');
const call = 'fetch(String(url).trim()).then((r) => r.text()).then((t) => process.stdout.write(t, process.exit))';

test('hands the address over by standard input, and closes it with the child', async () => {
  const address = await open();
  const child = spawnWithAddress(address, {
    via: 'stdin',
    argv: [process.execPath, '-e', `process.stdin.once('data', (url) => ${call})`],
  });
  expect((await Promise.all([text(child.stdout), once(child, 'exit')]))[0]).toBe('run-1');
  expect((await send(address.url)).status).toBe(404);
});

test('hands it over by a private file that goes with the child', async () => {
  const script = `const url = fs.readFileSync(process.argv[1]); ${call}`;
  const child = spawnWithAddress(await open(), { via: 'file', argv: (path) => [process.execPath, '-e', script, path] });
  const file = child.spawnargs.at(-1);
  expect([file, dirname(file)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
  expect((await Promise.all([text(child.stdout), once(child, 'exit')]))[0]).toBe('run-1');
  expect(existsSync(dirname(file))).toBe(false);
});

test('leaves nothing behind when the program does not exist', async () => {
  const address = await open();
  const child = spawnWithAddress(address, { via: 'file', argv: (path) => ['/no/such/program', path] });
  const file = child.spawnargs.at(-1);
  await new Promise((resolve) => child.on('error', () => {}).on('close', resolve));
  expect([existsSync(file), (await send(address.url)).status]).toEqual([false, 404]);
});

test('refuses the address in arguments or environment', async () => {
  const address = await open();
  const argv = ['true', `--url=${encodeURIComponent(address.url)}`];
  expect(() => spawnWithAddress(address, { via: 'stdin', argv })).toThrow(/^argv: /);
  expect(() => spawnWithAddress(address, { via: 'stdin', argv: ['true'], env: { URL: address.url } })).toThrow(
    /^env: /,
  );
});
