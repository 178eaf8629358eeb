import type { NetEffect } from './effect.js';

const DEFAULT_PORTS: Readonly<Record<string, number>> = { http: 80, https: 443, ws: 80, wss: 443, ftp: 21, ssh: 22 };
// An address that the URL parser would leave as it is: lower-case labels, the last not numeric, none of them punycode.
const PLAIN_URL = /^https?:\/\/(?:(?!xn--)[a-z\d-]{1,63}\.){0,8}(?!xn--)[a-z][a-z\d-]{0,62}(?=[/?#]|$)/;

/** The host as effects and rules spell it. A final dot, or an IPv4 address written as IPv6, is the same host. */
export function hostOf(url: URL): string {
  const host = url.hostname.toLowerCase();
  const mapped = /^\[::ffff:([\da-f]+):([\da-f]+)\]$/.exec(host);
  if (mapped)
    return mapped
      .slice(1)
      .map((half) => Number.parseInt(half, 16))
      .flatMap((half) => [half >> 8, half & 255])
      .join('.');
  return host.endsWith('.') ? host.replace(/(?<!\.)\.+$/, '') : host;
}

/**
 * The effect of one request, with the address read as `fetch` reads it.
 * An address that is `null` or does not parse gives a host that cannot be told.
 */
export function netEffect(url: string | null, method: string | null = 'GET', hasBody = false): NetEffect {
  const verb = method === 'GET' || method === null ? method : method.toUpperCase();
  const changes = hasBody || !(verb === 'GET' || verb === 'HEAD' || verb === 'OPTIONS');
  const plain = url === null ? null : PLAIN_URL.exec(url);
  if (plain) {
    const secure = plain[0].charCodeAt(4) === 115;
    const host = plain[0].slice(secure ? 8 : 7);
    return { kind: 'net', host, scheme: secure ? 'https' : 'http', port: secure ? 443 : 80, method: verb, changes };
  }
  const parsed = url === null ? null : URL.parse(url);
  if (!parsed?.hostname) return { kind: 'net', host: null, scheme: null, port: null, method: verb, changes };
  const scheme = parsed.protocol.slice(0, -1);
  const port = parsed.port ? Number(parsed.port) : Object.hasOwn(DEFAULT_PORTS, scheme) ? DEFAULT_PORTS[scheme] : null;
  return { kind: 'net', host: hostOf(parsed), scheme, port: port ?? null, method: verb, changes };
}
