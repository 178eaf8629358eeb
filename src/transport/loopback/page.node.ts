import type { IncomingMessage, ServerResponse } from 'node:http';
import { sha256 } from '../../core/digest.js';
import { refuse } from '../../core/result.js';
import { contentSecurityPolicy } from '../guards/csp.js';
import { bearerToken, newToken } from '../guards/tokens.js';
import { forbid, type LocalServer, type LocalServerOptions, listenLocal } from './local-server.node.js';
import { createResponder, type WebHandler } from './mount.node.js';
import { ENTRY_PAGE, ENTRY_PATH, ENTRY_SCRIPT } from './page-entry.js';
import { sendResponse, sendText } from './response.node.js';

/** A file of the page. */
export interface PageAsset {
  /** Its `Content-Type`. */
  readonly type: string;
  /** Its content. */
  readonly body: string | Uint8Array;
}

/** Options for `listenPage`. */
export interface PageOptions extends LocalServerOptions {
  /** The page's files by path, `/` among them. They need no credential, so they must hold no data. */
  readonly assets: Readonly<Record<string, PageAsset>>;
  /** The page's Content Security Policy. Defaults to `contentSecurityPolicy()`. */
  readonly csp?: string;
}

/** What the server knows about a request from its page. */
export interface PageContext {
  /** The user that the sign-in link was made for. */
  readonly user: string;
}

/** A server for a page in the user's browser. */
export interface PageServer extends LocalServer {
  /**
   * Makes a link that signs one browser in, once, until the server closes.
   * @param user - Given to the handler with each of that browser's requests. `local` by default.
   */
  link(user?: string): string;
}

const NOT_SIGNED_IN = refuse(
  'not_granted',
  'This browser is not signed in. Open the sign-in link that the program printed when it started. A link works once, so if it has been used, ask the program for a new one.',
);

function securityHeaders(csp: string): Record<string, string> {
  return {
    'content-security-policy': csp,
    'x-frame-options': 'DENY',
    'x-content-type-options': 'nosniff',
    'cross-origin-opener-policy': 'same-origin',
    'cross-origin-resource-policy': 'same-origin',
    'referrer-policy': 'same-origin',
    'permissions-policy': 'camera=(), microphone=(), geolocation=()',
    'cache-control': 'no-store',
  };
}

/**
 * Whether a request comes from another origin. A browser treats another port of 127.0.0.1 as "same-site", so only
 * "same-origin" is accepted. Following a link to the page is allowed.
 */
function isCrossOrigin({ headers, method }: IncomingMessage, origin: string): boolean {
  if (headers.origin !== undefined) return headers.origin !== origin;
  const site = headers['sec-fetch-site'] ?? 'none';
  return site !== 'none' && site !== 'same-origin' && !(method === 'GET' && headers['sec-fetch-dest'] === 'document');
}

/**
 * Serves a page and its API on 127.0.0.1, to that page alone. A request for anything but an asset goes to the handler,
 * and needs the credential that `pageFetch` adds. No cookie is used, because browsers send cookies to every port of a
 * host.
 *
 * The browser exchanges a link's token for a session, which it keeps in `localStorage` until the server closes.
 * `EventSource` cannot send that credential, so read streams with `pageFetch` too. The page cannot be framed. Whoever
 * uses a link first gets the session, so print it: a browser's command line is visible to every account.
 * @example
 * ```ts
 * import { listenPage } from 'countersign/node';
 *
 * const page = await listenPage((_request, { user }) => Response.json({ user }), {
 *   assets: { '/': { type: 'text/html; charset=utf-8', body: '<!doctype html><title>Inbox</title>' } },
 * });
 * console.log(`Open ${page.link('reviewer')}`);
 * await page.close();
 * ```
 */
export async function listenPage(handler: WebHandler<PageContext>, options: PageOptions): Promise<PageServer> {
  const respond = createResponder(handler, options);
  const pageHeaders = securityHeaders(options.csp ?? contentSecurityPolicy());
  const entryHeaders = securityHeaders(contentSecurityPolicy());
  const assets = new Map(Object.entries(options.assets));
  assets.set(ENTRY_PATH, { type: 'text/html; charset=utf-8', body: ENTRY_PAGE });
  assets.set(`${ENTRY_PATH}.js`, { type: 'text/javascript; charset=utf-8', body: ENTRY_SCRIPT });
  // Both maps are keyed by the hash of the token.
  const links = new Map<string, PageContext>();
  const sessions = new Map<string, PageContext>();

  /** Exchanges a link for a session and invalidates the link, so that the copy in the browser's history is useless. */
  const signIn = (outgoing: ServerResponse, token: string): void => {
    const hash = sha256(token);
    const context = links.get(hash);
    if (context) {
      const session = newToken('csi_');
      links.delete(hash);
      sessions.set(sha256(session), context);
      sendText(outgoing, 200, session);
    } else if (sessions.has(hash)) sendText(outgoing, 200, token);
    else forbid(outgoing);
  };

  const server = await listenLocal((incoming, outgoing, path, origin) => {
    const { href, pathname } = new URL(origin + path);
    const headers = pathname === ENTRY_PATH ? entryHeaders : pageHeaders;
    for (const [name, value] of Object.entries(headers)) outgoing.setHeader(name, value);
    if (isCrossOrigin(incoming, origin)) return forbid(outgoing);
    const asset = incoming.method === 'GET' || incoming.method === 'HEAD' ? assets.get(pathname) : undefined;
    if (asset) return sendResponse(outgoing, { headers: { 'content-type': asset.type }, body: asset.body });
    // Browsers ask for an icon by themselves, and would log a refusal as if signing in had failed.
    if (pathname === '/favicon.ico') return sendResponse(outgoing, new Response(null, { status: 204 }));
    const token = bearerToken(incoming.headers.authorization);
    if (pathname === ENTRY_PATH) return signIn(outgoing, token);
    const context = sessions.get(sha256(token));
    if (context) {
      // Cookies here were set by other servers on this host.
      const requestHeaders = { authorization: null, cookie: null };
      return respond(incoming, outgoing, { url: href, context, requestHeaders, responseHeaders: headers });
    }
    outgoing.setHeader('www-authenticate', 'Bearer');
    return sendResponse(outgoing, Response.json(NOT_SIGNED_IN, { status: 401 }));
  }, options);

  return {
    ...server,
    link(user = 'local') {
      const token = newToken('csi_');
      links.set(sha256(token), Object.freeze({ user }));
      // The token goes in the fragment, which a browser neither sends nor puts in a Referer.
      return `${server.origin}${ENTRY_PATH}#${token}`;
    },
  };
}
