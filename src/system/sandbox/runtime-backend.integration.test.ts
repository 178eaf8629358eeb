import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { serve, setUp, writeFiles } from './sandbox.fixture.js';

const backend = 'sandbox-runtime';

test('confines, and refuses to hold writes back', async () => {
  const { sandbox, root, commandFor } = setUp({}, { backend });
  expect(await sandbox.support(root)).toMatchObject({ level: 'confines' });
  expect(await sandbox.run(commandFor('touch a', { writes: 'held' }))).toMatchObject({ ok: false, code: 'failed' });
});

test('hides secrets and the home folder, and keeps the project read-only', async () => {
  const files = { a: 'yes', '.env': 'no', 'app/[id]/.env': 'no', 'secrets/a': 'no' };
  const { run, root, home } = setUp(files, { backend, env: { API_TOKEN: 'no' } });
  writeFiles(home, { notes: 'no' });
  const result = await run(`cat a .env app/*/.env secrets/a ${home}/notes; printf %s "$API_TOKEN"; touch b`, {
    writes: 'none',
  });
  expect(result).toMatchObject({ stdout: 'yes', exitCode: 1 });
  expect(result.blocked.map(({ target }) => target)).toEqual(expect.arrayContaining(['.env', 'b']));
  expect(readdirSync(root).sort()).toEqual(['.env', 'a', 'app', 'secrets']);
});

test('writes directly, except to what is hidden or read-only, and leaves no placeholder', async () => {
  const { run, root, bare } = setUp({ '.env': 'old' }, { backend });
  bare('git init -q');
  const text = 'touch a .git/hooks/new; cat .env; echo new > .env; git add a; git commit -qm first; ls -A';
  expect((await run(text, { writes: 'direct' })).stdout).toBe('.env\n.git\na\n');
  expect(bare('git log --format="%s %an"')).toBe('first Test\n');
  expect(readFileSync(join(root, '.env'), 'utf8')).toBe('old');
  expect(readdirSync(join(root, '.git/hooks'))).not.toContain('new');
});

test('keeps git from pruning a worktree that it cannot see', async () => {
  const { run, bare } = setUp({}, { backend });
  bare('git init -q; git commit -q --allow-empty -m first; git worktree add -q ~/tree');
  await run('git worktree prune', { writes: 'direct' });
  expect(bare('git -C ~/tree status -sb')).toBe('## tree\n');
});

test('passes on arguments, input and variables as they are', async () => {
  const { run } = setUp({}, { backend });
  const argv = ['sh', '-c', 'cat; echo "$1 $A"', 'sh', "it's $HOME!"];
  const action = { kind: 'exec', argv, stdin: 'in\n', env: { A: '`x`' } } as const;
  expect((await run('', { action, writes: 'none' })).stdout).toBe("in\nit's $HOME! `x`\n");
  expect((await run(`# ${'x'.repeat(200_000)}\necho end`, { writes: 'none' })).stdout).toBe('end\n');
});

test('sends connections through the proxy', async () => {
  const port = await serve((_request, response) => response.end('reached'));
  const { run } = setUp({}, { backend, resolve: async () => ['127.0.0.1'], privateHosts: ['a.example.com'] });
  const url = `http://a.example.com:${port}`;
  const text = `curl -sf ${url}; curl -s http://127.0.0.1:${port}; node -e "fetch('${url}').then((r) => console.log(r.status))"`;
  expect(await run(text, { writes: 'none' })).toMatchObject({ stdout: '403\n', blocked: [{ kind: 'net' }] });
  const connect = vi.fn(async () => ({ ok: true }) as const);
  expect((await run(text, { writes: 'none', connect })).stdout).toBe('reached200\n');
});

test('stops a command that runs too long', async () => {
  const { run } = setUp({}, { backend, timeoutMs: 3000 });
  expect(await run('sleep 60', { writes: 'none' })).toMatchObject({ timedOut: true });
});
