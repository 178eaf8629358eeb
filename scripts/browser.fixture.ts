import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-first-run',
  '--disable-quic',
];

/** Starts Chromium for a test file: the one in `CHROMIUM`, or on PATH. Gives a function that gives it. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
    browser = await chromium.launch({ executablePath, args: QUIET });
  });
  afterAll(() => browser?.close());
  return () => browser;
}

/** The same, but gives a function that opens a page, and fails the test if that page has errors. */
export function useChromium() {
  const browser = useBrowser();
  return async (url, options) => {
    const context = await browser().newContext(options);
    const page = await context.newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on(
      'console',
      (message) => /^(?!Framing).*Content Security Policy/.test(message.text()) && errors.push(message.text()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(errors).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

/** Waits for a value, for as long as a loaded machine may need. */
export const eventually = (read) => expect.poll(read, { timeout: 20_000 });

/** Runs an example as its npm script does. Gives its link, its project folder and what it has printed. */
export async function startExample(main) {
  const child = spawn(process.execPath, ['--import', 'tsx', main], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill());
  let output = '';
  child.stdout.on('data', (chunk) => {
    output += chunk;
  });
  await eventually(() => output).toMatch(/Open \S+\n/);
  return { link: /Open (\S+)/.exec(output)[1], root: /project is in (.+)/.exec(output)[1], output: () => output };
}

/** Serves a page on another port of 127.0.0.1, or whatever `listener` answers. Gives its origin. */
export async function otherOrigin(listener = (_, response) => response.end('<!doctype html><title>Other</title>')) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
