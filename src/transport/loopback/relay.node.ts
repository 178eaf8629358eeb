import type { ServerResponse } from 'node:http';
import { type Device, findDevice } from '../guards/device-keys.js';
import { bearerToken } from '../guards/tokens.js';
import { forbid, type LocalServer, type LocalServerOptions, listenLocal } from './local-server.node.js';
import { createResponder, failRequest, type WebHandler } from './mount.node.js';

/** What `listenRelay` takes. */
export interface RelayOptions<D extends Device> extends LocalServerOptions {
  /** The devices that may call. Asked for each request, and every second while any is open, so that removing one also cuts its streams. */
  readonly devices: () => Iterable<D> | Promise<Iterable<D>>;
}

/** What the server knows about a request from a device. */
export interface RelayContext<D extends Device> {
  /** The stored record whose key was presented. */
  readonly device: D;
}

const RECHECK_MS = 1000;

/** Gives a function that watches a response, and cuts it once its key is no longer known, or cannot be looked up. */
function revoker<D extends Device>(options: RelayOptions<D>): (outgoing: ServerResponse, keyHash: string) => void {
  const open = new Map<ServerResponse, string>();
  let timer: NodeJS.Timeout | undefined;

  async function recheck(): Promise<void> {
    // Taken first: a device that is added while the list is being read is not on it.
    const watched = [...open];
    try {
      const known = new Set(Array.from(watched.length > 0 ? await options.devices() : [], ({ keyHash }) => keyHash));
      for (const [outgoing, keyHash] of watched) if (!known.has(keyHash)) outgoing.destroy();
    } catch (error) {
      for (const [outgoing] of watched) failRequest(outgoing, error, options);
    }
    timer = open.size > 0 ? timer?.refresh() : undefined;
  }

  return (outgoing, keyHash) => {
    if (outgoing.destroyed) return;
    open.set(outgoing, keyHash);
    outgoing.on('close', () => open.delete(outgoing));
    timer ??= setTimeout(recheck, RECHECK_MS).unref();
  };
}

/**
 * Serves programs that hold a device key, sent as `Authorization: Bearer`, on 127.0.0.1. A request with any `Origin`,
 * another `Host` or no known key gets 403 before its body is read. The handler never sees the key.
 */
export function listenRelay<D extends Device>(
  handler: WebHandler<RelayContext<NoInfer<D>>>,
  options: RelayOptions<D>,
): Promise<LocalServer> {
  const respond = createResponder(handler, options);
  const watch = revoker(options);
  return listenLocal(async (incoming, outgoing, path, origin) => {
    if (incoming.headers.origin !== undefined) return forbid(outgoing);
    try {
      const device = findDevice(bearerToken(incoming.headers.authorization), await options.devices());
      if (!device) return forbid(outgoing);
      watch(outgoing, device.keyHash);
      const url = new URL(origin + path).href;
      respond(incoming, outgoing, { url, context: { device }, requestHeaders: { authorization: null } });
    } catch (error) {
      failRequest(outgoing, error, options);
    }
  }, options);
}
