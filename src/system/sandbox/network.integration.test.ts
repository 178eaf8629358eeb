import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import type { ConnectionRequest } from '../../proposals/sandbox.js';
import type { SandboxOptions } from './options.node.js';
import { listen, serve, setUp, writeFiles } from './sandbox.fixture.js';

const ON_LOOPBACK: SandboxOptions = { resolve: async () => ['127.0.0.1'], privateHosts: ['*.example.com'] };
const allowing = () => vi.fn(async (_request: ConnectionRequest) => ({ ok: true }) as const);

/** A project with an HTTPS server that its commands trust, and that serves the files of a folder. */
async function withHttps(files: Record<string, string> = {}) {
  const setup = setUp(files, ON_LOOPBACK);
  const { base, bare, env } = setup;
  const name = '-subj /CN=test -addext subjectAltName=DNS:files.example.com';
  bare(
    `mkdir www; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert ${name}`,
    base,
  );
  for (const variable of ['NODE_EXTRA_CA_CERTS', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'PIP_CERT'])
    env[variable] = join(base, 'cert');
  const [key, cert] = ['key', 'cert'].map((file) => readFileSync(join(base, file)));
  const server = createHttpsServer({ key, cert }, ({ url = '' }, response) => {
    try {
      response.end(readFileSync(join(base, 'www', url.replace(/\?.*/, ''))));
    } catch {
      response.writeHead(404).end();
    }
  });
  const port = await listen(server);
  return { ...setup, www: join(base, 'www'), port, url: `https://files.example.com:${port}` };
}

describe('the proxy', () => {
  test("serves curl, git and Node's fetch, and asks once", async () => {
    const { run, bare, www, url, port } = await withHttps();
    bare('echo hello > a; git init -q; git add a; git commit -qm first; git update-server-info', www);
    const connect = allowing();
    const fetching = `node -e "fetch('${url}/a').then((r) => r.text()).then(console.log)"`;
    const result = await run(`curl -sS ${url}/a ${url}/a; git clone -q ${url}/.git copy; cat copy/a; ${fetching}`, {
      connect,
    });
    expect(result).toMatchObject({ stdout: 'hello\nhello\nhello\nhello\n\n', stderr: '', blocked: [] });
    expect(connect.mock.calls.map(([request]) => request)).toEqual([
      { host: 'files.example.com', port, scheme: null, method: null, hasBody: false },
    ]);
  });

  test("serves npm from the user's registry, for an install and an upgrade", async () => {
    const { runAndApply, bare, www, url, home } = await withHttps({ 'package.json': '{}' });
    const versions = Object.fromEntries(
      ['1.0.0', '2.0.0'].map((version) => {
        writeFiles(www, { 'package/package.json': JSON.stringify({ name: 'tiny', version }), 'package/lib/a.js': '' });
        bare(`tar czf ${version}.tgz package`, www);
        return [version, { name: 'tiny', version, dist: { tarball: `${url}/${version}.tgz` } }];
      }),
    );
    writeFiles(www, { tiny: JSON.stringify({ name: 'tiny', versions, 'dist-tags': { latest: '2.0.0' } }) });
    writeFiles(home, {
      '.npmrc': `registry=${url}/\ncafile=${www}/../cert\nfetch-retries=0\naudit=false\n`,
    });
    for (const version of Object.keys(versions)) {
      expect((await runAndApply(`npm install tiny@${version}`, { connect: allowing() })).blocked).toEqual([]);
      expect(bare('ls -A node_modules; cat node_modules/tiny/package.json')).toBe(
        `.package-lock.json\ntiny\n{"name":"tiny","version":"${version}"}`,
      );
    }
  });

  test('an npm script that needs no network asks for none', async () => {
    const { run, home, url } = await withHttps();
    writeFiles(home, { '.npmrc': `registry=${url}/\n` });
    const result = await run(`echo '{"scripts":{"wait":"sleep 1"}}' > package.json && npm run wait`);
    expect(result).toMatchObject({ exitCode: 0, blocked: [] });
  });

  test('serves pip', async () => {
    const { run, bare, www, url, env } = await withHttps();
    writeFiles(www, {
      'tiny-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n',
      'tiny-1.dist-info/WHEEL': 'Wheel-Version: 1.0\n',
    });
    const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
    bare(`${python} -m zipfile -c tiny-1-py3-none-any.whl tiny-1.dist-info`, www);
    env.PATH = `${join(python, '..')}:${env.PATH}`;
    const pip = `${python} -m pip download -q --disable-pip-version-check --no-index ${url}/tiny-1-py3-none-any.whl`;
    expect((await run(`${pip} && ls`, { connect: allowing() })).stdout).toBe('tiny-1-py3-none-any.whl\n');
  });

  test('tells the method of a plain request, and sends the host that was judged', async () => {
    const port = await serve(async (request, response) =>
      response.end(`${request.method} ${request.headers.host} ${(await request.toArray()).join('')}\n`),
    );
    const { run } = setUp({}, ON_LOOPBACK);
    const host = `api.example.com:${port}`;
    const connect = async ({ hasBody, method }: ConnectionRequest) =>
      method === 'PUT' || !hasBody
        ? ({ ok: true } as const)
        : ({ ok: false, code: 'denied', message: 'Only reads.' } as const);
    const put = `node -e "fetch('http://${host}', { method: 'PUT', body: 'x' }).then((r) => r.text()).then(console.log)"`;
    const result = await run(`curl -s -H 'Host: other' http://${host}; curl -s -d x http://${host}; ${put}`, {
      connect,
    });
    expect(result.stdout).toBe(`GET ${host} \nOnly reads.\nPUT ${host} x\n\n`);
    expect(result.blocked).toEqual([
      { kind: 'net', target: host, message: expect.stringContaining(`{"net":["${host}"]}`) },
    ]);
  });

  test('looks up no name that was refused', async () => {
    const resolve = vi.fn(async () => ['127.0.0.1']);
    const { run } = setUp({}, { resolve });
    const result = await run('curl -sS https://a.example.com');
    expect(result.blocked).toMatchObject([{ kind: 'net', target: 'a.example.com:443' }]);
    expect(resolve).not.toHaveBeenCalled();
  });

  test('refuses a public name that resolves to a local address', async () => {
    const handler = vi.fn((_request, response) => response.end());
    const port = await serve(handler);
    const { run } = setUp({}, { resolve: async () => ['127.0.0.1'] });
    const result = await run(`curl -s http://a.example.com:${port}; curl -sp http://a.example.com:${port}`, {
      connect: allowing(),
    });
    expect(result.blocked).toMatchObject([{ kind: 'net', message: expect.stringContaining('resolves to 127.0.0.1') }]);
    expect(handler).not.toHaveBeenCalled();
  });

  test('lets connections wait for a person, past the time limit', async () => {
    const port = await serve((_request, response) => response.end('x'));
    const { run } = setUp({}, { ...ON_LOOPBACK, timeoutMs: 2500 });
    const connect = vi.fn(() => pause(3000, { ok: true } as const));
    const result = await run(`for i in 1 2 3; do curl -s http://a.example.com:${port} & done; wait`, { connect });
    expect(result).toMatchObject({ stdout: 'xxx', timedOut: false, blocked: [] });
    expect(connect).toHaveBeenCalledOnce();
  });

  test('withdraws a question when the command ends', async () => {
    const { run } = setUp({}, ON_LOOPBACK);
    const connect = vi.fn((_request: ConnectionRequest, _signal: AbortSignal) => new Promise<never>(() => {}));
    const result = await run('curl -s -m 1 http://a.example.com', { connect });
    expect(result.blocked).toMatchObject([{ message: expect.stringContaining('waited for a decision') }]);
    expect(connect.mock.calls[0]?.[1].aborted).toBe(true);
  });

  test("goes through the host's own proxy, with its password", async () => {
    const upstream = createHttpServer(({ url, headers }, response) =>
      response.end(`${url} ${headers['proxy-authorization']}\n`),
    );
    upstream.on('connect', ({ url }, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.once('data', () => socket.end(`HTTP/1.0 200 OK\r\n\r\ntunnel ${url}`));
    });
    const proxy = `http://me:pw@127.0.0.1:${await listen(upstream)}`;
    const { run } = setUp(
      {},
      { env: { http_proxy: proxy, HTTPS_PROXY: proxy }, resolve: () => Promise.reject(new Error('no DNS')) },
    );
    const result = await run('curl -s http://a.example.com/x; curl -sp http://a.example.com:81', {
      connect: allowing(),
    });
    expect(result.stdout).toBe(`http://a.example.com/x Basic ${btoa('me:pw')}\ntunnel a.example.com:81`);
  });
});

describe('local ports', () => {
  test('are closed unless listed, and then work with no proxy setting', async () => {
    const port = await listen(createServer((socket) => socket.end('database')));
    const { run } = setUp();
    const text = `cat < /dev/tcp/127.0.0.1/${port}`;
    expect(await run(text, { ports: [port] })).toMatchObject({ stdout: 'database', blocked: [] });
    expect(await run(text)).toMatchObject({ stdout: '', blocked: [{ kind: 'net', target: `localhost:${port}` }] });
  });

  test("a test suite's own servers work, also on a listed port", async () => {
    const port = await freePort();
    const suite = `const s = http.createServer((_, r) => r.end('own')).listen(${port}, async () => {
      console.log(await (await fetch('http://localhost:${port}')).text(), child_process.execSync('echo sync') + ''); s.close(); })`;
    expect((await setUp().run(`node -e "${suite}"`, { ports: [port] })).stdout).toBe('own sync\n\n');
  });

  test('the host reaches a long-running server, until its session ends', async () => {
    const { sandbox, commandFor } = setUp({ '.env': 'no' });
    const port = await freePort();
    const server = `http.createServer((_, r) => fs.readFile('.env', (_, bytes) => r.end(String(bytes + '' === 'no')))).listen(${port}, 'localhost', () => console.log('up'))`;
    const started = await sandbox.start(commandFor(`node -e "${server}"`, { writes: 'none' }));
    if (!started.ok) throw new Error(started.message);
    const get = async () => (await fetch(`http://127.0.0.1:${port}`)).text();
    expect(await vi.waitFor(get, { timeout: 20_000 })).toBe('false');
    expect(started.process.output().stdout).toBe('up\n');
    await sandbox.endSession('one');
    expect(await started.process.done).toMatchObject({ ok: false, code: 'cancelled' });
    await expect(get()).rejects.toThrow();
  });
});

async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await new Promise((resolve) => server.close(resolve));
  return port;
}
