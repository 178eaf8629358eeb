import { checkRemoteSources, contentSecurityPolicy, type Result, refuse } from 'countersign';
import { listenFiles, type Share } from 'countersign/node';

const MAX_APPS = 64;
const MAX_LENGTH = 5 * 1024 * 1024;
const HTML = 'text/html; charset=utf-8';

const PROXY = `<!doctype html><title>MCP app</title><script defer src="proxy.js"></script>
<iframe sandbox="allow-scripts" title="MCP app"></iframe>`;
const proxyScript = (app: string): string => `
const app = ${JSON.stringify(app)};
const frame = document.querySelector('iframe');
addEventListener('message', ({ source, origin, data }) => {
  if (data?.jsonrpc !== '2.0') return;
  if (source === frame.contentWindow) parent.postMessage(data, app);
  else if (source === parent && origin === app) frame.contentWindow.postMessage(data, '*');
});
frame.src = 'view';`;

/** An MCP server's interface, and the public hosts that it says it needs. */
export interface McpApp {
  readonly html: string;
  readonly connect?: unknown;
  readonly resources?: unknown;
}

export interface AppSandbox {
  readonly origin: string;
  /** Gives the address for the window to frame. */
  mount(app: McpApp): Result<Share, string>;
  close(): Promise<void>;
}

/** Serves MCP apps on a port of their own, each behind a page that passes only JSON-RPC to and from the origin `app`. */
export async function listenAppSandbox(app: string): Promise<AppSandbox> {
  const server = await listenFiles();
  const proxyCsp = contentSecurityPolicy({ 'frame-src': ["'self'"], 'frame-ancestors': [app] });
  const mounted = new Set<Share>();

  function mount({ html, connect = [], resources = [] }: McpApp): Result<Share, string> {
    if (mounted.size >= MAX_APPS || html.length > MAX_LENGTH)
      return refuse('too_large', `At most ${MAX_APPS} apps of 5 Mi characters each can be open.`);
    const [connects, loads] = [checkRemoteSources(connect), checkRemoteSources(resources)];
    if (!connects.ok) return connects;
    if (!loads.ok) return loads;
    const code = ["'unsafe-inline'", ...loads.sources];
    const csp = contentSecurityPolicy(
      {
        'script-src': code,
        'style-src': code,
        'img-src': ['data:', ...loads.sources],
        'font-src': loads.sources,
        'connect-src': connects.sources,
        'frame-ancestors': [server.origin, app],
      },
      { allowInline: true, allowRemote: true },
    );
    const share = server.share({
      proxy: { type: HTML, body: PROXY, csp: proxyCsp },
      'proxy.js': { type: 'text/javascript', body: proxyScript(app) },
      view: { type: HTML, body: html, csp: `${csp}; sandbox allow-scripts` },
    });
    mounted.add(share);
    return { ok: true, url: `${share.url}proxy`, close: () => void (mounted.delete(share) && share.close()) };
  }

  return { origin: server.origin, mount, close: server.close };
}
