import { EventEmitter } from 'node:events';
import { fileURLToPath } from 'node:url';
import { contentSecurityPolicy, createWindowGuard, messagePort, type ServedChannel } from 'countersign';
import { listenFiles } from 'countersign/node';
import { build } from 'esbuild';
import type { Browser, Frame, Page } from 'playwright-core';
import type { Host } from '../core/host.js';
import { serveWindow } from './channel.js';
import { type AppSandbox, listenAppSandbox } from './mcp-apps.js';
import { onlyPage } from './only-page.js';

const PERMISSIONS = ['notifications', 'clipboard-write'];
const HTML = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<title>OpenOrc</title><script type="module" src="page.js"></script><countersign-inbox></countersign-inbox></html>`;

export interface WindowOptions {
  readonly user: string;
  /** Opens a web link, in the Preview or the user's browser. */
  readonly openLink: (url: string) => unknown;
}

export interface AppWindow {
  readonly page: Page;
  /** The only origin that the window may frame. */
  readonly sandbox: AppSandbox;
  close(): Promise<void>;
}

async function pageScript(): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('./page.ts', import.meta.url))],
    bundle: true,
    // Run from source, the library's hashing resolves to Node's. The page uses none of it.
    external: ['node:crypto'],
    format: 'esm',
    write: false,
  });
  return outputFiles.map(({ text }) => text).join('');
}

/** Opens the app's window. Chromium's routes and bindings stand where Electron's hooks and preload script would. */
export async function openWindow(browser: Browser, host: Host, { user, openLink }: WindowOptions): Promise<AppWindow> {
  const script = await pageScript();
  const context = await browser.newContext({ acceptDownloads: false, serviceWorkers: 'block' });
  // These files hold no data, and the channel is not on this port: anywhere else, the page can do nothing.
  const files = await listenFiles();
  const sandbox = await listenAppSandbox(files.origin);
  const csp = contentSecurityPolicy({ 'connect-src': [], 'frame-src': [sandbox.origin] });
  const { url: folder } = files.share({
    'index.html': { type: 'text/html', body: HTML, csp },
    'page.js': { type: 'text/javascript', body: script },
  });
  const home = `${folder}index.html`;
  const guard = createWindowGuard({ app: [folder] });

  const page = await onlyPage(
    context,
    (request) => request.frame().parentFrame() !== null || guard.isApp(request.url()),
  );
  // Frames inherit this, but an MCP app's own frame is sandboxed, and can use neither.
  await context.grantPermissions(PERMISSIONS, { origin: files.origin });

  const senderOf = (frame: Frame): string => (frame === page.mainFrame() ? frame.url() : '');
  await page.exposeBinding('openorcOpenLink', async ({ frame }, link: unknown) => {
    const checked = guard.checkLink(link, senderOf(frame));
    if (checked.ok) await openLink(checked.url);
    return checked.ok;
  });
  const frames = new EventEmitter();
  await page.exposeBinding('openorcSend', ({ frame }, data: unknown) => {
    if (!guard.isApp(senderOf(frame))) throw new Error("The channel is for the app's own page alone.");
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
    if (!request.isNavigationRequest() || request.url() !== home || request.frame() !== page.mainFrame()) return;
    hangUp();
    channel = serveWindow(host, messagePort({ postMessage, on: (type, listener) => frames.on(type, listener) }), user);
  });
  page.on('close', hangUp);
  // An address such as about:blank makes no request that could be stopped.
  page.on('framenavigated', (frame) => {
    if (frame === page.mainFrame() && !guard.isApp(frame.url())) page.goto(home).catch(() => {});
  });
  await page.goto(home);
  const close = async (): Promise<void> => void (await Promise.all([context.close(), files.close(), sandbox.close()]));
  return { page, sandbox, close };
}
