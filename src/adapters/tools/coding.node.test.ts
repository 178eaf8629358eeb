import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGate, definePolicy } from 'countersign';
import { nodeWorkspace } from 'countersign/node';
import { afterAll, expect, test } from 'vitest';
import { approving } from '../../gate/gate.fixture.js';
import { outcomeText } from '../shared/call.js';
import { codingTools } from './coding.node.js';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'countersign-tools-')));
mkdirSync(join(root, 'src'));
afterAll(() => rmSync(root, { recursive: true }));

async function shell(mode, input, options) {
  const gate = createGate({ policy: definePolicy({ root }), workspace: nodeWorkspace(root), approver: approving });
  return outcomeText(await codingTools(options).shell.call(gate.conversation({ mode }), input).run());
}

test('runs bash in the folder, and gives the exit code and both streams', async () => {
  expect(await shell('work', { command: 'pwd; echo oops >&2; exit 3', cwd: 'src' })).toBe(
    `Exit code 3.\nstdout:\n${root}/src\n\nstderr:\noops\n`,
  );
});

test('a command is judged by what it does', async () => {
  expect(await shell('plan', { command: 'echo x > made', cwd: null })).toMatch(/plan/);
  expect(existsSync(join(root, 'made'))).toBe(false);
});

test("takes a host's own runner", async () => {
  const runCommand = async ({ cwd }) => ({ timedOut: true, stdout: cwd, stderr: '' });
  expect(await shell('work', { command: 'ls' }, { runCommand })).toBe(
    `It ran too long, and was stopped.\nstdout:\n${root}`,
  );
});
