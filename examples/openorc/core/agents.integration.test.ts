import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { startHost } from '../host.fixture.js';
import { direct, scriptedAgent } from '../story/stand-ins.js';

test("a child process's edits pass the hook through real curl", async () => {
  const { host, project, folder, asked } = await startHost({ answer: () => 'reject' });
  symlinkSync(folder, join(project, 'out'));
  const call = direct(host.start(host.threads.open('Work', 'trusted'), scriptedAgent('claude')));
  const content = 'A line of the edit\n'.repeat(100_000);
  expect(await call('Write', { file_path: 'a.txt', content })).toMatchObject({ ok: true });
  expect([readFileSync(join(project, 'a.txt'), 'utf8') === content, asked]).toEqual([true, []]);
  expect(await call('Write', { file_path: 'out/b.txt', content: '' })).toMatchObject({ ok: false });
  expect([existsSync(join(folder, 'b.txt')), asked.length]).toEqual([false, 1]);
});

test('the hook ignores .curlrc and proxies, and blocks once the run has ended', async () => {
  const { runIn, folder, project } = await startHost();
  const run = await runIn('trusted', { kind: 'claude' });
  const { command } = JSON.parse(run.process.spawnargs.at(-1)).hooks.PreToolUse[0].hooks[0];
  writeFileSync(join(folder, '.curlrc'), 'header = "Origin: https://example.com"\n');
  // As a proxy, the host's own server would refuse the request.
  const env = { PATH: process.env.PATH, HOME: folder, http_proxy: new URL(run.url).origin };
  const event = { hook_event_name: 'PreToolUse', cwd: project, tool_name: 'Write', tool_input: { file_path: 'a' } };
  async function hook(input) {
    const child = spawn('bash', ['-c', command], { env });
    child.stdin.on('error', () => {}).end(input);
    const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    return code === 0 ? JSON.parse(output).hookSpecificOutput.permissionDecision : code;
  }
  expect(await hook(JSON.stringify(event))).toBe('allow');
  expect(await hook('not JSON')).toBe('deny');
  await run.stop();
  expect(await hook(JSON.stringify(event))).toBe(2);
});
