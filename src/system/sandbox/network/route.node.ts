import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { Environment } from '../../process/environment.node.js';

/** Gives the IP addresses of a host name. */
export type Resolver = (host: string) => Promise<readonly string[]>;

/** How the host's own connections leave the machine. */
export interface NetworkSettings {
  readonly resolve: Resolver;
  /** Names that may resolve to a private address. `*.example.com` stands for every name beneath. */
  readonly privateHosts: readonly string[];
  /** The host's unfiltered environment, for its proxy variables. */
  readonly environment: Environment;
}

/** Where to send a connection: to addresses that were checked, or to the host's own proxy. */
export type Route = { readonly addresses: readonly string[] } | { readonly upstream: URL };

/** A name resolved to an address that it may not have. */
export class PrivateAddressError extends Error {}

export const LOOPBACK: readonly string[] = ['127.0.0.1', '::1'];
// Nobody can register these names, so only the local network can answer for them.
const LOCAL_NAME = /^[^.]+$|\.(local|internal|lan|home\.arpa)$/;
const PRIVATE_RANGES = new Set(['private', 'uniqueLocal', 'carrierGradeNat']);
// Clouds serve a machine's credentials here, as they do on a link-local address.
const METADATA = new Set(['fd00:ec2::254', '100.100.100.200']);

export const systemResolver: Resolver = async (host) =>
  (await lookup(host, { all: true })).map(({ address }) => address);

const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, '');

function rangeOf(text: string): string {
  const address = ipaddr.process(text);
  if (METADATA.has(address.toString())) return 'linkLocal';
  // A network with no IPv4 of its own gives every IPv4 host such an address.
  if (address.range() === 'rfc6052') return ipaddr.fromByteArray(address.toByteArray().slice(12)).range();
  return address.range();
}

/** Whether a host name may lead to an address. A link-local address is never right for a name. */
function mayResolveTo(host: string, address: string, privateHosts: readonly string[]): boolean {
  if (!ipaddr.isValid(address)) return false;
  const range = rangeOf(address);
  if (range === 'unicast') return true;
  if (privateHosts.some((name) => (name.startsWith('*.') ? host.endsWith(name.slice(1)) : host === name)))
    return range !== 'linkLocal' && range !== 'unspecified';
  return PRIVATE_RANGES.has(range) && LOCAL_NAME.test(host);
}

function bypasses(entry: string, host: string, port: number): boolean {
  const [, name = '', onlyPort] = /^(?:\*?\.)?(.*?)(?::(\d+))?$/.exec(entry.toLowerCase()) ?? [];
  if (onlyPort !== undefined && Number(onlyPort) !== port) return false;
  return name === '*' || name === host || (name !== '' && host.endsWith(`.${name}`));
}

/** The proxy that the host's environment names for a destination. */
function upstreamFor(host: string, port: number, tunnel: boolean, environment: Environment): URL | undefined {
  const setting = (name: string): string | undefined => environment[name] || environment[name.toUpperCase()];
  const proxy = setting(tunnel && port !== 80 ? 'https_proxy' : 'http_proxy') || setting('all_proxy');
  if (!proxy || (setting('no_proxy') ?? '').split(/[\s,]+/).some((entry) => bypasses(entry, host, port))) return;
  const url = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`);
  // Going around the proxy would break the rule of the user's network.
  if (url?.protocol !== 'http:') throw new Error("the host's own proxy is not an http:// proxy");
  return url;
}

/** Resolves and checks a destination. Call it only once the connection is allowed, since a lookup can carry data out. */
export async function routeTo(host: string, port: number, tunnel: boolean, settings: NetworkSettings): Promise<Route> {
  if (host === 'localhost' || host.endsWith('.localhost')) return { addresses: LOOPBACK };
  const literal = withoutBrackets(host);
  if (isIP(literal) && rangeOf(literal) === 'loopback') return { addresses: [literal] };
  const upstream = upstreamFor(host, port, tunnel, settings.environment);
  if (isIP(literal)) return upstream ? { upstream } : { addresses: [literal] };
  // Behind a proxy, often only the proxy can resolve public names.
  const addresses = await settings.resolve(host).catch((error) => (upstream ? [] : Promise.reject(error)));
  const wrong = addresses.find((address) => !mayResolveTo(host, address, settings.privateHosts));
  if (wrong !== undefined) throw new PrivateAddressError(`${host} resolves to ${wrong}, which is not a public address`);
  if (upstream) return { upstream };
  if (addresses.length === 0) throw new Error(`${host} has no address`);
  return { addresses };
}

/** Connects to whichever of the addresses answers first. Nothing is resolved again. */
export async function connectToAny(addresses: readonly string[], port: number): Promise<Socket> {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = connect({
    host: 'checked',
    port,
    allowHalfOpen: true,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_name, _options, found) => process.nextTick(found, null, all),
  });
  await once(socket, 'connect');
  return socket.on('error', () => {});
}

/** The options of a request to the host's own proxy. Its password is added here, and never enters the sandbox. */
export function upstreamOptions(upstream: URL): { host: string; port: number; headers: Record<string, string> } {
  const login = Buffer.from(decodeURIComponent(`${upstream.username}:${upstream.password}`)).toString('base64');
  const headers: Record<string, string> = upstream.username ? { 'proxy-authorization': `Basic ${login}` } : {};
  return { host: withoutBrackets(upstream.hostname), port: Number(upstream.port || 80), headers };
}

/** Opens a byte stream to a destination along its route. */
export async function openTunnel(route: Route, host: string, port: number): Promise<Socket> {
  if ('addresses' in route) return connectToAny(route.addresses, port);
  const options = upstreamOptions(route.upstream);
  const path = `${host}:${port}`;
  const headers = { ...options.headers, host: path };
  const asking = request({ ...options, method: 'CONNECT', path, headers, agent: false }).end();
  const [response, socket, head] = await once(asking, 'connect');
  socket.on('error', () => {});
  if (response.statusCode === 200) {
    socket.unshift(head);
    return socket;
  }
  socket.destroy();
  throw new Error(`the host's own proxy answered ${response.statusCode}`);
}

/** Passes bytes both ways until both sides have ended, or one breaks. */
export function join(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    if (from.destroyed) to.destroy();
    from.pipe(to);
    from.on('close', () => (from.readableEnded ? to.destroySoon() : to.destroy()));
  }
}
