import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type ChannelClient, connectChannel, messagePort } from 'countersign/transport';
import { heading, report } from '../../storytelling.js';
import { buildDesktop } from '../desktop/build.js';
import type { Desktop } from '../desktop/desktop.js';
import { createDesktop as createDevelopmentDesktop } from '../desktop/development.js';
import { manifest } from '../desktop/manifest.js';

const app = 'https://ordelis.localhost/';

/** Stands in for a window: makes one call over a port of its own, as the page would. */
async function call(desktop: Desktop, label: string, name: string, input?: unknown): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  desktop({ label, url: app }, messagePort(port1));
  const connection = await connectChannel(manifest, messagePort(port2));
  if (!connection.ok) throw new Error(connection.message);
  // Without the manifest's types, so that the story can also make calls that it does not have.
  const client = connection.client as unknown as ChannelClient;
  report(`The ${label} window calls ${name} ${JSON.stringify(input) ?? ''}`.trim(), await client.call(name, input));
  client.close();
}

export async function tellDesktop(folder: string, project: string): Promise<void> {
  heading('1. A release build has six commands, for one window');
  const built = await buildDesktop({ release: true });
  const file = join(folder, 'host.mjs');
  writeFileSync(file, built.host);
  const release: typeof import('../desktop/desktop.js') = await import(pathToFileURL(file).href);
  const options = { app, dataFolder: join(folder, 'data'), pickFolder: async () => project };
  const desktop = release.createDesktop(options);
  console.log(`  Its page is held to: ${built.csp}`);
  await call(desktop, 'main', 'ipc_boundary_status');
  await call(desktop, 'preview', 'ipc_boundary_status');
  await call(desktop, 'main', 'run_command', { command: 'ls' });

  heading("2. The host's own picker names a project. A path from the interface is dropped");
  await call(desktop, 'main', 'add_project', { path: '/somewhere/else' });
  await call(desktop, 'main', 'list_projects');
  await call(desktop, 'main', 'remove_project', { id: 'p1' });
  await call(desktop, 'main', 'reset_projects');

  heading('3. Only a development build can start the runtime');
  await call(desktop, 'main', 'get_runtime_status');
  console.log('  In a development build:');
  await call(createDevelopmentDesktop(options), 'main', 'get_runtime_status');
  await buildDesktop({ release: true, devRuntime: true }).catch(({ message }) =>
    console.log(`  Building a release with the runtime in it\n    ${message}`),
  );
}
