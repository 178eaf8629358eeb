import { connectChannel, messagePort } from 'countersign/transport';
import { onTestFinished } from 'vitest';
import { manifest } from './manifest.js';

export const app = 'https://ordelis.localhost/';

/** A client at the far end of a real message port. */
export async function openWindow(desktop, window = {}) {
  const { port1, port2 } = new MessageChannel();
  desktop({ label: 'main', url: app, ...window }, messagePort(port1));
  const { client } = await connectChannel(manifest, messagePort(port2));
  onTestFinished(() => client.close());
  return client;
}
