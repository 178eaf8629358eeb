import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, onTestFinished } from 'vitest';

const args = '--disable-background-networking --disable-component-update --disable-sync --no-first-run --disable-quic';

/** Starts the Chromium in `CHROMIUM`, or on PATH, for one test file. Gives a function that gives it. */
export function useChromium() {
  let browser;
  beforeAll(async () => {
    const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
    browser = await chromium.launch({ executablePath, args: args.split(' ') });
  });
  afterAll(() => browser?.close());
  return () => browser;
}

/** A web site of the test's own, with the paths that were asked for. */
export async function serveSite(html) {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    if (request.url === '/file') response.setHeader('content-disposition', 'attachment');
    response.setHeader('content-type', 'text/html').end(html);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { origin: `http://127.0.0.1:${server.address().port}`, paths };
}

/** Runs in a page or frame. Gives the state of some web permissions. */
export async function permissionStates() {
  const names = ['notifications', 'clipboard-write', 'clipboard-read', 'camera', 'microphone', 'geolocation', 'midi'];
  const states = await Promise.all(names.map((name) => navigator.permissions.query({ name })));
  return Object.fromEntries(
    names.flatMap((name, at) => (states[at].state === 'denied' ? [] : [[name, states[at].state]])),
  );
}
