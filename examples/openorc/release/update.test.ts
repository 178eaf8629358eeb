import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../host.fixture.js';
import { offerUpdate } from './update.js';

test('an update is served on 127.0.0.1, behind a password that is new each time', async () => {
  const file = join(tempFolder(), 'update.zip');
  writeFileSync(file, 'version 2');
  const earlier = await offerUpdate(file, async ({ headers }) => headers);
  const seen = await offerUpdate(file, async ({ url, headers }) => [
    new URL(url).hostname,
    await (await fetch(url, { headers })).text(),
    (await fetch(url)).status,
    (await fetch(url, { headers: earlier })).status,
  ]);
  expect(seen).toEqual(['127.0.0.1', 'version 2', 401, 401]);
});
