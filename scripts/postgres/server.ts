import { execFile, execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';

/** A PostgreSQL server on loopback that exists only for a test or a benchmark. */
export interface ThrowawayPostgres {
  /** Creates an empty database and gives its URL. */
  createDatabase(): Promise<string>;
  /** Stops the server with no shutdown, as a crash would. */
  crash(): Promise<void>;
  /** Starts it again, on the same port. */
  start(): Promise<void>;
  /** Stops it and deletes its files. */
  remove(): void;
}

const DEBIAN = '/usr/lib/postgresql';

/** The folder of the server's programs, or `undefined` if PostgreSQL is not installed. */
export function findPostgres(): string | undefined {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [
    ...versions.map((version) => join(DEBIAN, version, 'bin')),
    ...(process.env.PATH ?? '').split(delimiter),
  ];
  return folders.find((folder) => existsSync(join(folder, 'initdb')));
}

/** PostgreSQL refuses to run as root, so root runs it as `nobody`. */
function serverUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Starts a new server in a temporary folder. It is removed when this process exits, if not before. */
export async function startPostgres(): Promise<ThrowawayPostgres> {
  const bin = findPostgres();
  if (!bin) throw new Error('PostgreSQL is not installed. On Debian or Ubuntu: apt-get install postgresql');
  const folder = mkdtempSync(join(tmpdir(), 'countersign-postgres-'));
  const user = serverUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH, PGDATA: join(folder, 'data'), LC_ALL: 'C' } };
  const run = async (program: string, ...args: string[]): Promise<void> => {
    await promisify(execFile)(join(bin, program), args, options);
  };
  const port = await freePort();
  const password = randomUUID();
  const urlOf = (database: string): string => `postgres://countersign:${password}@127.0.0.1:${port}/${database}`;
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=`;
  const start = (): Promise<void> => run('pg_ctl', 'start', '--wait', '--log=log', `--options=${settings}`);
  const crash = ['stop', '--wait', '--mode=immediate'];

  function remove(): void {
    process.off('exit', remove);
    if (existsSync(join(folder, 'data/postmaster.pid'))) execFileSync(join(bin ?? '', 'pg_ctl'), crash, options);
    rmSync(folder, { recursive: true, force: true });
  }

  process.on('exit', remove);
  writeFileSync(join(folder, 'password'), password, { mode: 0o644 });
  await run(
    'initdb',
    '--username=countersign',
    '--pwfile=password',
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--no-sync',
  );
  await start();

  let databases = 0;
  async function createDatabase(): Promise<string> {
    const name = `test_${++databases}`;
    const client = new pg.Client(urlOf('postgres'));
    await client.connect();
    await client.query(`CREATE DATABASE ${name}`).finally(() => client.end());
    return urlOf(name);
  }

  return { createDatabase, start, remove, crash: () => run('pg_ctl', ...crash) };
}
