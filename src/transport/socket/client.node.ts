import { spawn } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { refuse } from '../../core/result.js';
import { CLIENT_LIMITS, type ConnectChannelOptions, type Connection, connectChannel } from '../channel/client.js';
import type { Commands, Manifest } from '../channel/manifest.js';
import { streamPort } from '../channel/stream-port.node.js';
import { readLimits } from '../guards/limits.js';
import { dial, RETRY_MS } from './dial.node.js';
import { type HomeCode, locate, type SocketPlace } from './home.node.js';

/** Why there is no connection to a socket server. */
export type ConnectSocketCode = HomeCode | 'server_unreachable' | 'server_start_failed' | 'unsupported_version';

/** The program that runs `listenSocket`. It is started detached, with no standard streams. */
export interface AutoStart {
  /** The program and its arguments. */
  readonly argv: readonly [string, ...string[]];
  /** Its folder. This process's by default. */
  readonly cwd?: string;
  /** Its whole environment. This process's by default. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

/** What `connectSocket` takes. */
export interface ConnectSocketOptions extends SocketPlace, ConnectChannelOptions {
  /** Starts the server if none answers. Racing clients may each start one; the lock leaves one alive. */
  readonly autoStart?: AutoStart;
  /** How long a started server has to answer. 15 seconds by default. */
  readonly startMs?: number;
}

/** Starts the program. Gives a function that says how it failed, once it has. */
function launch({ argv: [program, ...args], cwd, env }: AutoStart): () => string | undefined {
  let failure: string | undefined;
  const child = spawn(program, args, { cwd, env, detached: true, stdio: 'ignore' });
  child.on('error', (error) => {
    failure = `could not be started: ${error.message}`;
  });
  child.on('exit', (code, signal) => {
    // A clean exit may be a launcher that has left the server behind.
    if (code !== 0) failure = `ended with ${signal ?? `status ${code}`}`;
  });
  child.unref();
  return () => failure;
}

/** Connects to the server of a home, after the same checks that the server makes, and shakes hands. */
export async function connectSocket<C extends Commands>(
  manifest: Manifest<C>,
  options: ConnectSocketOptions,
): Promise<Connection<C, ConnectSocketCode>> {
  const limits = readLimits({ ...CLIENT_LIMITS, startMs: 15_000 }, options);
  const paths = await locate(options);
  if (!paths.ok) return paths;

  const attempt = async (): Promise<Connection<C, ConnectSocketCode>> => {
    const dialled = await dial(paths.socket);
    if (!dialled.ok) return dialled;
    const connection = await connectChannel(manifest, streamPort(dialled.socket), limits);
    if (connection.ok) return connection;
    if (connection.code === 'unsupported_version') return refuse(connection.code, connection.message);
    return refuse('server_unreachable', `The server did not complete the handshake (${connection.code}).`);
  };

  const first = await attempt();
  if (first.ok || first.code !== 'server_unreachable' || !options.autoStart) return first;
  const failure = launch(options.autoStart);
  for (const deadline = performance.now() + limits.startMs; performance.now() < deadline; ) {
    await setTimeout(RETRY_MS);
    // Read before trying, because the loser of a race exits only once the winner is serving.
    const failed = failure();
    const next = await attempt();
    if (next.ok || next.code !== 'server_unreachable') return next;
    if (failed) return refuse('server_start_failed', `The server ${failed}. Run it yourself to see its output.`);
  }
  return refuse('server_start_failed', `The server did not answer within ${limits.startMs} ms of being started.`);
}
