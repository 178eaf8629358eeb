import { chromium } from 'playwright-core';
import { afterAll, expect, test, vi } from 'vitest';
import { closing, serve } from './http.fixture.js';
import { listenLoopback, listenPage } from './index.node.js';
import { pageFetch, SESSION_KEY } from './page-fetch.js';

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
afterAll(() => browser.close());

const script = `const SESSION_KEY = '${SESSION_KEY}';
${pageFetch}
document.querySelector('p').textContent = await (await pageFetch('/api', { method: 'POST' })).text();`;
const assets = {
  '/': { type: 'text/html', body: '<p></p><script type="module" src="/page.js"></script>' },
  '/page.js': { type: 'text/javascript', body: script },
};

async function signIn() {
  const handler = vi.fn((_request, { user }) => ({ body: `Hello ${user}` }));
  const server = await closing(listenPage(handler, { assets }));
  const link = server.link('ada');
  const page = await browser.newPage();
  await page.goto(link);
  await page.getByText('Hello ada').waitFor();
  return { handler, server, link, page };
}

test('a link signs one browser in, and leaves the address bar', async () => {
  const { server, link, page } = await signIn();
  expect(page.url()).toBe(`${server.origin}/`);
  await page.goto(link);
  await page.getByText('Hello ada').waitFor();
  const second = await browser.newPage();
  await second.goto(link);
  await second.getByText('This link has been used').waitFor();
  await second.goto(server.link('bob'));
  await second.getByText('Hello bob').waitFor();
});

test('the sign-in page keeps to its own content security policy', async () => {
  const server = await closing(listenPage(vi.fn(), { assets }));
  const page = await browser.newPage();
  const complaints = [];
  page.on('console', (message) => /Content Security Policy/i.test(message.text()) && complaints.push(message.text()));
  await page.goto(`${server.link()}spoilt`);
  await page.getByText('This link has been used').waitFor();
  // A headless browser loads no icon by itself. It is governed as an image is.
  await page.evaluate(() => {
    const image = new Image();
    image.src = document.querySelector('link[rel=icon]').href;
    return image.decode().catch(() => {});
  });
  expect(complaints).toEqual([]);
});

test('a page on another local port gets no credential, no frame and no call', async () => {
  const { handler, server, page } = await signIn();
  const run = (await closing(listenLoopback(handler))).open('run-1');
  const credentials = [];
  const other = await serve(({ headers }, outgoing) => {
    credentials.push(headers.cookie ?? headers.authorization);
    outgoing.setHeader('content-type', 'text/html').end(`<iframe src="${server.origin}"></iframe>`);
  });
  handler.mockClear();
  const [framed] = await Promise.all([page.waitForResponse(`${server.origin}/`), page.goto(other)]);
  const stored = await page.evaluate(
    async (urls) => {
      await Promise.allSettled(
        urls.map((url) => fetch(url, { method: 'POST', mode: 'no-cors', credentials: 'include' })),
      );
      return localStorage.length;
    },
    [`${server.origin}/api`, run.url],
  );
  expect([framed.status(), stored, credentials.filter(Boolean)]).toEqual([403, 0, []]);
  expect(handler).not.toHaveBeenCalled();
});
