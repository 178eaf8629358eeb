import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folders } from '../support.fixture.js';
import { settle } from './completion.js';

test('a transcript settles only once it stops changing', async () => {
  const file = join(folders().cwd, 'transcript');
  const { signal } = new AbortController();
  writeFileSync(file, '');
  const writer = setInterval(() => appendFileSync(file, '.'), 1);
  await expect(settle(file, 20, signal).finally(() => clearInterval(writer))).rejects.toThrow('never settled');
  await expect(settle(file, 20, signal)).resolves.toBeUndefined();
});
