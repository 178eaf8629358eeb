import { type Device, findDevice } from '../guards/device-keys.js';
import { bearerToken } from '../guards/tokens.js';
import { forbid, type LocalServer, type LocalServerOptions, listenLocal } from './local-server.node.js';
import { createResponder, failRequest, type WebHandler } from './mount.node.js';

/** What `listenRelay` takes. */
export interface RelayOptions<D extends Device> extends LocalServerOptions {
  /** The devices that may call. Asked for each request, so removing one refuses its next request. */
  readonly devices: () => Iterable<D> | Promise<Iterable<D>>;
}

/** What the server knows about a request from a device. */
export interface RelayContext<D extends Device> {
  /** The stored record whose key was presented. */
  readonly device: D;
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
  return listenLocal(async (incoming, outgoing, path, origin) => {
    if (incoming.headers.origin !== undefined) return forbid(outgoing);
    try {
      const device = findDevice(bearerToken(incoming.headers.authorization), await options.devices());
      if (!device) return forbid(outgoing);
      const url = new URL(origin + path).href;
      respond(incoming, outgoing, { url, context: { device }, requestHeaders: { authorization: null } });
    } catch (error) {
      failRequest(outgoing, error, options);
    }
  }, options);
}
