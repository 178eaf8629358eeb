import { EventEmitter } from 'node:events';
import { fileURLToPath } from 'node:url';
import { contentSecurityPolicy, createWindowGuard, messagePort, type ServedChannel } from 'countersign';
import { build } from 'esbuild';
import type { Browser, Frame, Page } from 'playwright-core';
import type { Host } from '../core/host.js';
import { serveWindow } from './channel.js';
import { APP } from './manifest.js';

const PERMISSIONS = ['notifications', 'clipboard-write'];
export const guard = createWindowGuard({ app: [APP], permissions: PERMISSIONS });

const HTML = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<title>OpenOrc</title><script type="module" src="/page.js"></script><countersign-inbox></countersign-inbox></html>`;

export interface WindowOptions {
  readonly user: string;
  /** Opens a web link, in the Preview or the user's browser. */
  readonly openLink: (url: string) => unknown;
  /** The origin of the MCP app sandbox: the only one that the window may frame. */
  readonly sandbox?: string;
}

async function shippedFiles(): Promise<Map<string, { contentType: string; body: string }>> {
  const entryPoints = [fileURLToPath(new URL('./page.ts', import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: 'esm', write: false });
  return new Map([
    [`${APP}/`, { contentType: 'text/html', body: HTML }],
    [`${APP}/page.js`, { contentType: 'text/javascript', body: outputFiles.map(({ text }) => text).join('') }],
  ]);
}

/** Opens the app's window. Chromium's routes and bindings stand where Electron's hooks and preload script would. */
export async function openWindow(browser: Browser, host: Host, options: WindowOptions): Promise<Page> {
  const { user, openLink, sandbox } = options;
  const files = await shippedFiles();
  const csp = contentSecurityPolicy({ 'connect-src': [], 'frame-src': sandbox ? [sandbox] : [] });
  const context = await browser.newContext({ acceptDownloads: false, serviceWorkers: 'block' });
  // Chromium refuses whatever a grant leaves out: everything at first, and then all but two for the app.
  await context.grantPermissions([]);
  await context.grantPermissions(PERMISSIONS, { origin: APP });
  const page = await context.newPage();
  context.on('page', (popup) => popup.close());
  await context.route('**', (route) => route.abort('aborted'));
  await page.route('**', (route) => {
    const request = route.request();
    if (request.frame() !== page.mainFrame()) return route.continue();
    const file = files.get(request.url());
    return file ? route.fulfill({ ...file, headers: { 'content-security-policy': csp } }) : route.abort('aborted');
  });

  const senderOf = (frame: Frame): string => (frame === page.mainFrame() ? frame.url() : '');
  await page.exposeBinding('openorcOpenLink', async ({ frame }, link: unknown) => {
    const checked = guard.checkLink(link, senderOf(frame));
    if (checked.ok) await openLink(checked.url);
    return checked.ok;
  });
  const frames = new EventEmitter();
  await page.exposeBinding('openorcSend', ({ frame }, data: unknown) => {
    if (!guard.isApp(senderOf(frame))) throw new Error("Only the app's own page may use the channel.");
    frames.emit('message', { data });
  });
  const postMessage = (frame: string): void =>
    void page.evaluate((data) => document.dispatchEvent(new MessageEvent('message', { data })), frame).catch(() => {});

  let channel: ServedChannel | undefined;
  const hangUp = (): void => {
    frames.emit('close');
    frames.removeAllListeners();
    channel?.close();
  };
  // Each load of the page gets a channel of its own.
  page.on('request', (request) => {
    if (!request.isNavigationRequest() || request.url() !== `${APP}/` || request.frame() !== page.mainFrame()) return;
    hangUp();
    channel = serveWindow(host, messagePort({ postMessage, on: (type, listener) => frames.on(type, listener) }), user);
  });
  page.on('close', hangUp);
  // An address such as about:blank makes no request that could be stopped.
  page.on('framenavigated', (frame) => {
    if (frame === page.mainFrame() && !guard.isApp(frame.url())) page.goto(APP).catch(() => {});
  });
  await page.goto(APP);
  return page;
}
