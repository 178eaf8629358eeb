import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { tempFolder } from './host.fixture.js';

test('the story runs to its end, shows no secret and leaves nothing behind', { timeout: 180_000 }, async () => {
  const [main, TMPDIR] = [fileURLToPath(new URL('./main.ts', import.meta.url)), tempFolder()];
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', main], {
    env: { ...process.env, TMPDIR },
  });
  expect(stdout.match(/^Scripted reviewer/gm)).toHaveLength(3);
  expect(stdout).toMatch(/Written\..*Stay in the project.*holds test automation/s);
  expect(stdout).not.toMatch(/hunter22|correct horse|csr_/);
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith('countersign'))).toEqual([]);
});
