import type { BrowserContext, Page, Request } from 'playwright-core';

/** Opens the one page of a context. It has no permissions, makes only the requests that it may, and opens no other. */
export async function onlyPage(context: BrowserContext, allows: (request: Request) => boolean): Promise<Page> {
  // Chromium refuses whatever a grant leaves out.
  await context.grantPermissions([]);
  const page = await context.newPage();
  // This reason leaves the page where it is, with no error page.
  await page.route('**', (route) => (allows(route.request()) ? route.continue() : route.abort('aborted')));
  // The page's own route comes first, so this is for new windows: they load nothing before they are closed.
  await context.route('**', (route) => route.abort('blockedbyclient'));
  context.on('page', (popup) => popup.close());
  return page;
}
