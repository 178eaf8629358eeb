import { once } from 'node:events';
import { createServer } from 'node:http';
import { listenPage } from 'countersign/node';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { tree } from '../support.fixture.js';
import { buildDesktop } from './build.js';
import { createDesktop } from './desktop.js';

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
afterAll(() => browser.close());
const { assets, csp } = await buildDesktop({ release: true });

/** Stands in for a desktop shell: serves the built page, and joins its message port to the host. */
async function openPage(policy = csp, moreAssets = {}) {
  const at = tree({ '<b>app/': '' });
  const server = await listenPage(() => ({ status: 404, body: '' }), {
    assets: { ...assets, ...moreAssets },
    csp: policy,
  });
  const page = await browser.newPage();
  onTestFinished(() => page.close().then(server.close));
  const desktop = createDesktop({
    app: `${server.origin}/`,
    dataFolder: at('data'),
    pickFolder: async () => at('<b>app'),
  });
  let host;
  await page.exposeFunction('toHost', (frame) => host.frame(frame));
  await page.goto(server.origin);
  const shellEnd = await page.evaluateHandle(() => new MessageChannel());
  desktop(
    { label: 'main', url: page.url() },
    {
      listen(listener) {
        host = listener;
      },
      send: (frame) => shellEnd.evaluate(({ port1 }, text) => port1.postMessage(text), frame),
      close() {},
    },
  );
  await shellEnd.evaluate(({ port1, port2 }) => {
    port1.onmessage = ({ data }) => toHost(data);
    postMessage('port', '/', [port2]);
  });
  await page.waitForSelector('h1');
  return page;
}

test('the page adds a project, shows its name as text, and confirms a removal', async () => {
  const page = await openPage();
  await page.click('text=Add a project');
  expect(await page.textContent('li')).toMatch(/^<b>app, at .*: available/);
  page.once('dialog', (dialog) => dialog.dismiss());
  await page.click('text=Remove');
  page.once('dialog', (dialog) => dialog.accept());
  await page.click('text=Remove');
  await page.waitForSelector('li', { state: 'detached' });
  expect(await page.textContent('p')).toBe('');
});

/** Runs as one of the page's own scripts. */
async function tryEverything(other) {
  const add = (tag, fields) =>
    new Promise((done) =>
      document.body.append(Object.assign(document.createElement(tag), fields, { onload: done, onerror: done })),
    );
  const worked = (attempt) => attempt().then(Boolean, () => false);
  await Promise.allSettled([
    fetch(`${other}/fetch`),
    add('script', { src: `${other}/script` }),
    add('img', { src: `${other}/image` }),
    new FontFace('f', `url(${other}/font)`).load(),
  ]);
  add('style', { textContent: 'h1 { display: none }' });
  add('script', { textContent: 'window.inlineRan = true' });
  return {
    evaluates: await worked(async () => new Function('return 1')()),
    inlineStyle: getComputedStyle(document.querySelector('h1')).display === 'none',
    inlineScript: window.inlineRan === true,
  };
}

test.each([
  { policy: csp, works: false, requests: [] },
  // The control: with no policy to speak of, every attempt gets through.
  { policy: "base-uri 'none'", works: true, requests: ['/fetch', '/font', '/image', '/script'] },
])('the policy decides whether the page can connect, load remote files, eval or inline: $works', async (row) => {
  const requests = [];
  const other = createServer((request, response) => response.end(`${requests.push(request.url)}`)).listen(
    0,
    '127.0.0.1',
  );
  await once(other, 'listening');
  onTestFinished(() => other.close().closeAllConnections());
  const body = `(${tryEverything})('http://127.0.0.1:${other.address().port}').then((seen) => { window.seen = seen; })`;
  const page = await openPage(row.policy, { '/try.js': { type: 'text/javascript', body } });
  await page.evaluate(() => document.body.append(Object.assign(document.createElement('script'), { src: '/try.js' })));
  await expect
    .poll(() => page.evaluate(() => window.seen), { timeout: 20_000 })
    .toEqual({ evaluates: row.works, inlineStyle: row.works, inlineScript: row.works });
  expect(requests.sort()).toEqual(row.requests);
});
