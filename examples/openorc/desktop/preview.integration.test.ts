import { expect, test } from 'vitest';
import { useBrowser } from '../../../scripts/browser.fixture.js';
import { eventually, startHost } from '../host.fixture.js';
import { openPreview } from './preview.js';
import { permissionStates, serveSite } from './web.fixture.js';

const browser = useBrowser();
const HTML = `<input aria-label="Email"><input aria-label="Password" type="password">
<button onclick="document.title = 'clicked'">Sign in</button>
<a href="/file">Download</a><a href="/popup" target="_blank">Popup</a>`;

async function browse(mode, answer) {
  const [site, preview] = [await serveSite(HTML), await openPreview(browser())];
  const { runIn, asked } = await startHost({ preview, answer });
  const run = await runIn(mode);
  expect(await run.call('browser_open', { url: site.origin })).toMatchObject({ ok: true });
  const { controls } = JSON.parse((await run.call('browser_snapshot')).text);
  const refs = Object.fromEntries(controls.map(({ control, ref }) => [control, ref]));
  return { ...run, site, page: preview.page, asked, refs };
}

test.each([
  ['planning', false, 0],
  ['review', true, 3],
  ['autonomous', true, 1],
])('clicks and typing follow the mode in %s', async (mode, acts, questions) => {
  const { call, page, refs, asked } = await browse(mode, () => 'approve');
  await call('browser_fill', { ref: refs.Email, text: 'me@example.com' });
  await call('browser_fill', { ref: refs.Password, text: 'open sesame' });
  await call('browser_click', { ref: refs['Sign in'] });
  const state = [await page.inputValue('input'), await page.inputValue('[type=password]'), await page.title()];
  expect(state).toEqual(acts ? ['me@example.com', 'open sesame', 'clicked'] : ['', '', '']);
  expect(asked).toHaveLength(questions);
  expect(JSON.stringify([asked, await call('browser_snapshot')])).not.toContain('open sesame');
});

test('an approved click does not land on a page that loaded meanwhile', async () => {
  const { call, page, refs } = await browse('review', () => page.reload().then(() => 'approve'));
  expect((await call('browser_click', { ref: refs['Sign in'] })).text).toContain('out of date');
  expect(await page.title()).toBe('');
});

test('has its own storage, and no permissions, downloads, new windows or files', async () => {
  const { call, page, refs, site } = await browse('autonomous');
  await page.evaluate(() => localStorage.setItem('session', 'signed in'));
  const other = await browser().newPage();
  await other.goto(site.origin);
  expect(await other.evaluate(() => localStorage.length)).toBe(0);
  expect(await page.evaluate(permissionStates)).toEqual({});

  const [download] = await Promise.all([page.waitForEvent('download'), call('browser_click', { ref: refs.Download })]);
  expect(await download.failure()).toMatch(/acceptDownloads/);
  await page.evaluate(() => void Object.assign(window, { popup: open('/popup') }));
  await call('browser_click', { ref: refs.Popup });
  await eventually(() => page.evaluate('popup?.closed ?? true')).toBe(true);
  await eventually(() => page.context().pages().length).toBe(1);
  expect(site.paths).not.toContain('/popup');

  for (const url of [import.meta.url, site.origin.replace('//', '//user:pass@')])
    expect((await call('browser_open', { url })).ok).toBe(false);
  expect(page.url()).toBe(`${site.origin}/`);
});

test("a page reaches neither a run's address nor the window's functions", async () => {
  const { page, url, call } = await browse('autonomous');
  const params = { name: 'task_create', arguments: { title: 'From a page' } };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  const [response] = await Promise.all([
    page.waitForResponse(url),
    page.evaluate(
      ([url, body]) => void fetch(url, { method: 'POST', mode: 'no-cors', body }).catch(() => {}),
      [url, body],
    ),
  ]);
  expect([response.status(), (await call('task_list')).text]).toEqual([403, '[]']);
  expect(await page.evaluate('typeof openorcSend')).toBe('undefined');
});
