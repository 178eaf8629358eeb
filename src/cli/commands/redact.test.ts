import { PassThrough } from 'node:stream';
import { expect, test, vi } from 'vitest';
import { cli } from '../cli.fixture.js';
import { run } from './redact.js';

const token = `ghp_${'aB3dE6gH9jK2'.repeat(3)}`;

test('hides a secret that is cut in two, and keeps every other byte', async () => {
  const around = Buffer.from('\xef\xbb\xbfcaf\xe9 \x1b[1m\r\n', 'latin1');
  const { code, bytes } = await cli('/', ['redact'], {
    stdin: [around, token.slice(0, 9), `${token.slice(9)}\n`, around],
  });
  expect(code).toBe(0);
  expect(bytes.toString('latin1').replace(/\[redacted:[^\]]+\]/, '*')).toBe(
    `${around.toString('latin1')}*\n${around.toString('latin1')}`,
  );
});

test('writes a line before the input ends', async () => {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  let seen = '';
  stdout.on('data', (chunk) => (seen += chunk));
  const done = run([], { stdin, stdout, env: {} });
  stdin.write('first line\nsecond line\n');
  await vi.waitFor(() => expect(seen).toContain('first line\n'), { timeout: 20_000 });
  stdin.end();
  expect(await done).toBe(0);
});

test('hides the value of a named variable', async () => {
  const options = { stdin: ['it is plum-orchard-41\n'], env: { WORD: 'plum-orchard-41' } };
  expect((await cli('/', ['redact', '--env', 'WORD'], options)).stdout).toMatch(/^it is \[redacted:.*\]\n$/);
  const slip = await cli('/', ['redact', '--env', 'plum-orchard-41'], options);
  expect(slip).toMatchObject({ code: 2, stdout: '', stderr: expect.not.stringContaining('plum') });
});

test('gives the findings as JSON', async () => {
  const { stdout, json } = await cli('/', ['redact', '--json'], { stdin: [`a ${token}`] });
  expect(json().findings).toHaveLength(1);
  expect(stdout).not.toContain(token);
});

test('refuses UTF-16, in which no secret would be seen', async () => {
  const result = await cli('/', ['redact'], { stdin: [Buffer.from(`\ufeff${token}`, 'utf16le')] });
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('UTF-16') });
});
