// The window's script. It is bundled, and runs in Chromium.
import { connectChannel, createInbox, defineInboxElement, messagePort } from 'countersign/ui';
import type { manifest } from './manifest.js';

/** The fixed functions that the shell gives the page. */
declare const openorcSend: (frame: string) => Promise<void>;
declare const openorcOpenLink: (url: string) => Promise<boolean>;

document.addEventListener('click', (event) => {
  const link = event.composedPath().find((target) => target instanceof HTMLAnchorElement);
  if (!link) return;
  event.preventDefault();
  void openorcOpenLink(link.href);
});

// The shell's frames arrive as events on the document, which no other page can post to.
const port = messagePort({
  postMessage: (frame) => void openorcSend(frame),
  addEventListener: (type, listener) => document.addEventListener(type, listener),
});
const connection = await connectChannel<typeof manifest.commands>({ version: 1 }, port);
if (!connection.ok) throw new Error(connection.message);
defineInboxElement();
for (const element of document.querySelectorAll('countersign-inbox')) element.inbox = createInbox(connection.client);
