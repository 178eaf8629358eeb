import ipaddr from 'ipaddr.js';

/** How far away a host is, by its spelling alone. */
export type EndpointScope = 'loopback' | 'lan' | 'remote';

const LOCAL_NAME = /\.(?:local|internal|home\.arpa)$/;

/** The range of a numeric host as the URL parser spells it, such as `private`. IPv4 inside IPv6 counts as IPv4. */
export function rangeOf(hostname: string): string | undefined {
  const address = hostname.startsWith('[') ? hostname.slice(1, -1) : hostname;
  return ipaddr.isValid(address) ? ipaddr.process(address).range() : undefined;
}

/** The scope of a host as the URL parser spells it. Nothing is looked up, so an unknown name is remote. */
export function scopeOf(hostname: string): EndpointScope {
  const range = rangeOf(hostname);
  if (hostname === 'localhost' || range === 'loopback') return 'loopback';
  const lan = range === 'private' || range === 'uniqueLocal' || range === 'linkLocal' || LOCAL_NAME.test(hostname);
  return lan ? 'lan' : 'remote';
}
