import { sha256 } from '../../core/digest.js';
import { newToken } from '../guards/tokens.js';
import { forbid, type LocalServer, type LocalServerOptions, listenLocal } from './local-server.node.js';
import { createResponder } from './mount.node.js';
import { sendText } from './response.node.js';

/** A server for one file. */
export interface DownloadServer extends LocalServer {
  /** The value of the `Authorization` header that gets the file: Basic, with a random password. */
  readonly authorization: string;
}

/**
 * Hands one file to a local program, such as an update to an installer, at any path of 127.0.0.1 and behind a random
 * password. A request with any `Origin`, or another `Host`, gets 403, and one without the password 401.
 * @example await listenDownload(await openAsBlob('update.zip'))
 */
export async function listenDownload(file: Blob, options: LocalServerOptions = {}): Promise<DownloadServer> {
  const authorization = `Basic ${btoa(`download:${newToken('csr_')}`)}`;
  // Hashes are compared, so that timing says nothing about the password.
  const expected = sha256(authorization);
  const headers = { 'content-length': String(file.size), 'cache-control': 'no-store' };
  const respond = createResponder<void>(() => new Response(file, { headers }), options);
  const server = await listenLocal((incoming, outgoing, _path, origin) => {
    if (incoming.headers.origin !== undefined) return forbid(outgoing);
    if (sha256(incoming.headers.authorization ?? '') !== expected) {
      outgoing.setHeader('www-authenticate', 'Basic realm="download"');
      return sendText(outgoing, 401, 'This needs the password.');
    }
    if (incoming.method !== 'GET' && incoming.method !== 'HEAD') return sendText(outgoing, 405, 'Use GET.');
    respond(incoming, outgoing, { url: origin, context: undefined });
  }, options);
  return { ...server, authorization };
}
