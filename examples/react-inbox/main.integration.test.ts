import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually, otherOrigin, startExample, useChromium } from '../../scripts/browser.fixture.js';

const openPage = useChromium();

test('a person approves and rejects in React, and another origin cannot look', async () => {
  const { link, root, output } = await startExample('examples/react-inbox/main.ts');
  const page = await openPage(link);
  await page.getByRole('heading', { name: '4 waiting' }).waitFor();

  await page.getByRole('region', { name: 'Edit src/cart.ts' }).getByRole('button', { name: 'Approve' }).click();
  await page.getByText('applied Edit src/cart.ts').waitFor();
  expect(readFileSync(`${root}/src/cart.ts`, 'utf8')).toContain('item.quantity');

  const push = page.getByRole('region', { name: 'git push' });
  await push.getByLabel('Reason').fill('Not yet');
  await push.getByRole('button', { name: 'Reject' }).click();
  await eventually(output).toMatch(/push: .*Not yet/);
  await page.getByRole('heading', { name: '2 waiting' }).waitFor();

  const route = `${page.url()}approvals`;
  await page.goto(await otherOrigin());
  await expect(page.evaluate((url) => fetch(url, { method: 'POST' }), route)).rejects.toThrow('Failed to fetch');
});
