// The loopback server and the socket beside bare Node giving the same reply. The servers run in a second process;
// this one is the load: raw sockets with one request in flight on each. Keeping 80% of the throughput is 1.25x the cost.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { listenLoopback, listenSocket } from 'countersign/node';
import { createService, defineManifest } from 'countersign/transport';
import * as z from 'zod';
import { race, report } from '../measure.js';

const CONNECTIONS = 32;
const REQUESTS = 100;
const WAITING_RUNS = 1000;
const JSON_TYPE = { 'content-type': 'application/json' };
const END = 'the-end';
const answer = ({ command }) => ({ behavior: 'allow', command, last: END });

async function bareHttp(reply) {
  const server = http.createServer((request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', async () => {
      response.setHeader('content-type', 'application/json');
      response.end(await reply(answer(JSON.parse(Buffer.concat(chunks).toString()))));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}/`;
}

async function bareSocket(path) {
  const server = net.createServer((socket) => {
    let partial = '';
    socket.setEncoding('utf8').on('error', () => {});
    socket.on('data', (text) => {
      const lines = text.split('\n');
      lines[0] = partial + lines[0];
      partial = lines.pop();
      for (const { id, input } of lines.map((line) => JSON.parse(line))) {
        socket.write(`${JSON.stringify({ id, ok: true, value: input && answer(input) })}\n`);
      }
    });
  });
  await once(server.listen(path), 'listening');
  return path;
}

async function serve(home) {
  const loopback = async (reply) =>
    (await listenLoopback(async (request) => reply(answer(await request.json())))).open('run').url;
  const output = z.object({ behavior: z.string(), command: z.string(), last: z.string() });
  const manifest = defineManifest({
    version: 1,
    commands: { ask: { input: z.object({ command: z.string() }), output } },
  });
  const service = createService({ manifest, handlers: { ask: answer }, grants: { owner: ['ask'] } });
  const waiting = [];
  const holder = await listenLoopback(() => new Promise((resolve) => waiting.push(resolve)));
  let runs = [];
  const orders = {
    open() {
      runs = Array.from({ length: WAITING_RUNS }, (_, n) => holder.open(`run-${n}`));
      return runs.map((run) => run.url);
    },
    async heap(count) {
      while (waiting.length < count) await new Promise((resolve) => setTimeout(resolve, 10));
      globalThis.gc();
      return process.memoryUsage().heapUsed;
    },
    release: () => waiting.splice(0).map((resolve) => resolve({ body: END })).length,
    close: () => runs.splice(0).map((run) => run.close()).length,
  };
  process.on('message', async ([order, argument]) => process.send(await orders[order](argument)));
  process.on('disconnect', () => process.exit());
  process.send({
    bare: await bareHttp(JSON.stringify),
    bareResponse: await bareHttp((value) => Response.json(value).text()),
    plain: await loopback((value) => ({ headers: JSON_TYPE, body: JSON.stringify(value) })),
    response: await loopback((value) => Response.json(value)),
    bareSocket: await bareSocket(`${home}/bare.sock`),
    socket: (await listenSocket({ home, caller: { role: 'owner' }, start: () => service })).path,
  });
}

/** Gives a function that sends `request` and waits for the end of the reply, `times` times over. */
function repeater(socket, request) {
  let tail = '';
  let onReply;
  socket.on('data', (chunk) => {
    tail = (tail + chunk.latin1Slice(Math.max(0, chunk.length - 16))).slice(-16);
    if (!/the-end(?:"\}|"\}\}\n)?$/.test(tail)) return;
    tail = '';
    onReply();
  });
  return (times) =>
    new Promise((resolve) => {
      let left = times;
      onReply = () => (--left > 0 ? socket.write(request) : resolve());
      socket.write(request);
    });
}

async function connect(address, input) {
  if (address.startsWith('http')) {
    const { host, port, pathname } = new URL(address);
    const body = JSON.stringify(input);
    const head = `POST ${pathname} HTTP/1.1\r\nHost: ${host}\r\nContent-Type: application/json`;
    const socket = net.connect({ port, host: '127.0.0.1', noDelay: true });
    return {
      socket,
      repeat: repeater(socket, Buffer.from(`${head}\r\nContent-Length: ${body.length}\r\n\r\n${body}`)),
    };
  }
  const socket = net.connect(address);
  socket.write('{"protocol":1,"version":1}\n');
  await once(socket, 'data');
  return { socket, repeat: repeater(socket, Buffer.from(`${JSON.stringify({ id: 1, call: 'ask', input })}\n`)) };
}

async function throughput(addresses, size, input, requests) {
  const pools = {};
  for (const [name, address] of Object.entries(addresses)) {
    pools[name] = await Promise.all(Array.from({ length: CONNECTIONS }, () => connect(address, input)));
  }
  const load = (pool) => () => Promise.all(pool.map(({ repeat }) => repeat(requests)));
  const contestants = Object.fromEntries(Object.entries(pools).map(([name, pool]) => [name, load(pool)]));
  // A longer warm-up would leave the others idle until the servers close their connections.
  const ns = await race(contestants, { ops: CONNECTIONS * requests, rounds: 11, warmMs: 0 });
  const target = { within: 1.25 };
  report(`Loopback, ${size}, plain reply`, ns.plain, 'bare node:http', ns.bare, target);
  report(`Loopback, ${size}, Response`, ns.response, 'bare node:http', ns.bare, target);
  report(`Loopback, ${size}, Response`, ns.response, 'node:http that builds and reads one', ns.bareResponse);
  report(`Socket, ${size}`, ns.socket, 'bare node:net', ns.bareSocket, target);
  for (const { socket } of Object.values(pools).flat()) socket.destroy();
}

async function waitingRuns(order) {
  const heaps = [];
  const before = await order('heap', 0);
  for (let round = 0; round < 6; round++) {
    const clients = await Promise.all((await order('open')).map((url) => connect(url, {})));
    const replies = Promise.all(clients.map(({ repeat }) => repeat(1)));
    heaps.push(await order('heap', WAITING_RUNS));
    assert.equal(await order('release'), WAITING_RUNS);
    await replies;
    await Promise.all(clients.map(({ socket }) => once(socket.end(), 'close')));
    await order('close');
  }
  const megabytes = (bytes) => `${((bytes - before) / 1e6).toFixed(1)} MB`;
  const [second, last] = [heaps[1], heaps.at(-1)].map(megabytes);
  console.log(`| Heap for ${WAITING_RUNS} waiting runs, sixth batch | ${last} | second batch | ${second} | | |`);
}

if (process.argv[2] === 'serve') await serve(process.argv[3]);
else {
  const home = mkdtempSync(`${tmpdir()}/cs-`);
  const server = fork(fileURLToPath(import.meta.url), ['serve', home]);
  const next = async () => (await once(server, 'message'))[0];
  const addresses = await next();
  await throughput(addresses, 'small', { command: 'npm test' }, REQUESTS);
  await throughput(addresses, '100 KB', { command: 'x'.repeat(100_000) }, 4);
  await waitingRuns((...order) => server.send(order) && next());
  server.disconnect();
  rmSync(home, { recursive: true });
}
