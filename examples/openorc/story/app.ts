import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listenAppSandbox } from 'countersign/node';
import { checkWebLink, connectChannel, findDebugSwitch, issueDeviceKey, messagePort } from 'countersign/transport';
import { heading, say } from '../../storytelling.js';
import type { Host } from '../core/host.js';
import { listenTeamRelay } from '../core/relay.js';
import { serveWindow } from '../desktop/channel.js';
import { manifest } from '../desktop/manifest.js';
import { buildApp } from '../release/build.js';
import { checkRelease } from '../release/check.js';
import { offerUpdate } from '../release/update.js';
import { packageApp } from './stand-ins.js';

export async function tellWindow(host: Host): Promise<void> {
  heading('6. The window has one validated channel. It can save a secret, and never read one');
  const { port1, port2 } = new MessageChannel();
  serveWindow(host, messagePort(port1), 'the window');
  const connection = await connectChannel(manifest, messagePort(port2));
  if (!connection.ok) throw new Error(connection.message);
  const { client } = connection;
  say('saveSecret', await client.call('saveSecret', { name: 'memory-api-key', value: 'a key of our own' }));
  say('hasSecret', await client.call('hasSecret', 'memory-api-key'));
  say('readSecret', await client.call('readSecret' as never, 'memory-api-key' as never));
  client.close();
  for (const link of ['https://example.com/docs', 'file:///notes.txt']) say(`The link ${link}`, checkWebLink(link));
}

export async function tellServers(host: Host, folder: string): Promise<void> {
  heading('7. Each of the other local servers has a credential of its own');
  const { key, keyHash } = issueDeviceKey();
  const relay = await listenTeamRelay(host.gate, () => [{ keyHash, owner: 'U1', channel: 'C1' }]);
  const body = JSON.stringify({ version: 1, command: 'poll', input: {} });
  const poll = async (sent: object): Promise<number> =>
    (await fetch(relay.origin, { method: 'POST', headers: { 'content-type': 'application/json', ...sent }, body }))
      .status;
  const authorization = `Bearer ${key}`;
  say('The team relay', {
    withKey: await poll({ authorization }),
    without: await poll({}),
    fromAPage: await poll({ authorization, origin: 'https://example.com' }),
  });
  await relay.close();

  const sandbox = await listenAppSandbox();
  const app = sandbox.mount({ html: '<p>A chart' }, 'http://app.localhost');
  if (!app.ok) throw new Error(app.message);
  say('An MCP app', {
    itsPath: (await fetch(app.url)).status,
    another: (await fetch(`${sandbox.origin}/proxy`)).status,
  });
  await sandbox.close();

  writeFileSync(join(folder, 'update.zip'), 'version 2');
  await offerUpdate(join(folder, 'update.zip'), async ({ url, headers }) =>
    say('An update', { withPassword: (await fetch(url, { headers })).status, without: (await fetch(url)).status }),
  );
}

export async function tellRelease(folder: string): Promise<void> {
  heading("8. The release check (on a file with Electron's fuse block, in Electron's place)");
  const release = packageApp(folder, { 'main.js': await buildApp({ development: false }) });
  say('Problems in the release build:', await checkRelease(release));
  const careless = { 'main.js': await buildApp({ development: true }), 'pty.node': '\x7fELF' };
  const problems = await checkRelease({
    ...packageApp(folder, careless, '11001100'),
    archiveHash: release.archiveHash,
  });
  say('Problems in a careless one:', problems.join('\n'));
  say('An installed app does not start with', findDebugSwitch(['openorc', '--remote-debugging-pipe']));
}
