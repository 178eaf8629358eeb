import { CountersignError } from '../../core/errors.js';
import { newToken } from '../guards/tokens.js';
import { type LocalServer, type LocalServerOptions, listenLocal } from './local-server.node.js';
import type { PageAsset } from './page.node.js';
import { sendResponse, sendText } from './response.node.js';

/** A file for a frame. */
export interface SharedFile extends PageAsset {
  /** Its `Content-Security-Policy`. By default it can load and run nothing. */
  readonly csp?: string;
}

/** Files that are being served. */
export interface Share {
  /** Their folder, with a final slash. Whoever has it can read them. */
  readonly url: string;
  /** From then on they get 404. */
  close(): void;
}

/** A server for documents that must run apart from the app that frames them. */
export interface FileServer extends LocalServer {
  /** Serves files, by name, in a new folder that cannot be guessed. Throws `invalid_option` for a name that is not plain. */
  share(files: Readonly<Record<string, SharedFile>>): Share;
}

const HEADERS = {
  'cache-control': 'no-store',
  // The address is the credential.
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'permissions-policy': 'camera=(), microphone=(), geolocation=()',
};

/**
 * Serves someone else's documents on a port of their own, each set in a random folder, to GET alone. Sets share that
 * origin, so give whatever you do not trust a `csp` with `sandbox`.
 */
export async function listenFiles(options: LocalServerOptions = {}): Promise<FileServer> {
  const served = new Map<string, SharedFile>();
  const server = await listenLocal((incoming, outgoing, path) => {
    const file = incoming.method === 'GET' ? served.get(path.replace(/\?.*/s, '')) : undefined;
    if (!file) return sendText(outgoing, 404, '');
    const { type, body, csp = "default-src 'none'; sandbox" } = file;
    sendResponse(outgoing, { headers: { ...HEADERS, 'content-type': type, 'content-security-policy': csp }, body });
  }, options);

  return {
    ...server,
    share(files) {
      const folder = `/${newToken('csr_')}/`;
      const entries = Object.entries(files);
      for (const [name, { type, csp }] of entries) {
        if (/^\w[\w.-]*$/.test(name) && /^[ -~]*$/.test(`${type}${csp}`)) continue;
        const problem = 'its name, type or csp is not plain text on one line';
        throw new CountersignError('invalid_option', JSON.stringify(name), problem, 'Use a name such as view.html.');
      }
      for (const [name, file] of entries) served.set(folder + name, { ...file });
      return {
        url: server.origin + folder,
        close() {
          for (const [name] of entries) served.delete(folder + name);
        },
      };
    },
  };
}
