import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, project } from '../cli.fixture.js';

const SECRET = ['ghp', 'x7Kq2mVd9RtLw4ZbN8cYh3JfP6sGa1UeD5oX'].join('_');
const rules = [
  { verdict: 'allow', run: 'npm test *' },
  { verdict: 'deny', read: 'private/**' },
  { verdict: 'deny', net: 'blocked.example' },
  { verdict: 'deny', tool: 'mcp__db__drop' },
];
const files = { 'countersign.json': { rules }, 'src/a.ts': '', 'private/x.txt': '', '.env': 'A=1' };
const POLICY = ['--policy', 'countersign.json'];

function hook(root, args, request, env = {}) {
  const stdin = [JSON.stringify({ hook_event_name: 'PreToolUse', cwd: root, ...request })];
  return cli(root, ['hook', 'claude', ...args], { stdin, env });
}
async function verdict(root, args, tool_name, tool_input, more = {}, env = {}) {
  const answer = await hook(root, args, { tool_name, tool_input, ...more }, env);
  expect(answer).toMatchObject({ code: 0, stderr: '' });
  return answer.json().hookSpecificOutput.permissionDecision ?? 'silent';
}

test.each([
  ['Bash', { command: 'npm test 2>&1 | tail -5' }, 'allow'],
  ['Bash', { command: 'npm test; rm -rf src' }, 'ask'],
  ['Bash', { command: 'ls &>/dev/null rm x' }, 'ask'],
  ['Bash', { command: 'cat x.txt', cwd: 'elsewhere' }, 'allow'],
  ['Bash', { command: 'cat link' }, 'deny'],
  ['Bash', { command: 'npm test', dangerouslyDisableSandbox: true }, 'silent'],
  ['Bash', { command: 7 }, 'deny'],
  ['Monitor', { command: 'tail -f private/x.txt' }, 'deny'],
  ['PowerShell', { command: 'ls' }, 'ask'],
  ['Read', { file_path: 'src/a.ts' }, 'allow'],
  ['Read', { file_path: '.env' }, 'ask'],
  ['Read', { file_path: ' private/x.txt' }, 'deny'],
  ['Read', { file_path: 'missing/../link' }, 'deny'],
  ['Read', {}, 'deny'],
  ['Write', { file_path: 'src/b.ts', content: '' }, 'ask'],
  ['Write', { file_path: 'src/b.ts', content: '[redacted:github-token]' }, 'deny'],
  ['Edit', { file_path: 'private/x.txt' }, 'deny'],
  ['NotebookEdit', { notebook_path: 'a.ipynb' }, 'ask'],
  ['Glob', { pattern: '**/*.ts' }, 'allow'],
  ['Glob', { pattern: '../*' }, 'ask'],
  ['Grep', { pattern: '--pre=x', path: 'src' }, 'allow'],
  ['Grep', { pattern: 'A' }, 'deny'],
  ['Grep', { pattern: 'A', glob: '*.{ts,tsx}' }, 'allow'],
  ['Grep', { pattern: 'A', glob: '!.env !x.txt' }, 'allow'],
  ['WebFetch', { url: 'https://blocked.example/' }, 'deny'],
  ['WebSearch', { query: 'a' }, 'ask'],
  ['TodoWrite', { todos: [] }, 'silent'],
  ['ExitPlanMode', {}, 'silent'],
  ['StructuredOutput', { answer: 1 }, 'silent'],
  ['mcp__db__query', {}, 'ask'],
  ['mcp__db__drop', {}, 'deny'],
])('%s %j: %s', async (name, input, expected) => {
  const root = project(files);
  symlinkSync('private/x.txt', join(root, 'link'));
  expect(await verdict(root, POLICY, name, input)).toBe(expected);
});

test.each([
  ['no option', [], 'default', 'ls', 'silent'],
  ["a repository's own allow", [], 'default', 'npm test', 'ask'],
  ["a repository's own deny", [], 'default', 'cat private/x.txt', 'deny'],
  ["a mode that only follows Claude's", POLICY, 'acceptEdits', 'touch a', 'silent'],
  ["Claude's classifier", POLICY, 'auto', 'make', 'silent'],
  ['a bypass', POLICY, 'bypassPermissions', 'git push --force', 'ask'],
  ['a mode that the user named', ['--mode', 'auto'], 'default', 'make', 'allow'],
  ["Claude's plan mode", ['--mode', 'auto'], 'plan', 'touch a', 'deny'],
])('says allow only on the word of the user: %s', async (_, args, permission_mode, command, expected) => {
  expect(await verdict(project(files), args, 'Bash', { command }, { permission_mode })).toBe(expected);
});

test("the project's rules hold for a session that started beneath it, though no policy is trusted", async () => {
  const root = project(files);
  const started = join(root, 'private');
  for (const args of [[], ['--untrusted', join(root, 'countersign.json')]])
    expect(await verdict(started, args, 'Read', { file_path: 'x.txt' }, {}, { CLAUDE_PROJECT_DIR: started })).toBe(
      'deny',
    );
});

test('the root stays put when the agent changes folder, and paths start where it is', async () => {
  const root = project(files);
  const moved = { cwd: join(root, 'private') };
  expect(await verdict(root, POLICY, 'Bash', { command: 'cat x.txt' }, moved)).toBe('deny');
  expect(await verdict(root, [], 'Read', { file_path: 'x.txt' }, moved, { CLAUDE_PROJECT_DIR: root })).toBe('deny');
});

test('a relative policy path starts at the project, wherever the hook is started', async () => {
  const root = project({ ...files, 'sub/countersign.json': { rules: [{ verdict: 'allow', run: '*' }] } });
  expect(await verdict(join(root, 'sub'), POLICY, 'Bash', { command: 'make' }, {}, { CLAUDE_PROJECT_DIR: root })).toBe(
    'ask',
  );
});

test('a policy file that lies elsewhere applies to the folder of the request', async () => {
  const args = ['--policy', join(project(files), 'countersign.json')];
  expect(await verdict(project(), args, 'Read', { file_path: 'private/x.txt' })).toBe('deny');
});

test('Claude may write its plan, and nothing else beside it', async () => {
  const more = { permission_mode: 'plan', transcript_path: '/home/a/.claude/projects/p/s.jsonl' };
  const write = (path) => verdict(project(), [], 'Write', { file_path: `/home/a/.claude/${path}` }, more);
  expect([await write('plans/calm-fox.md'), await write('plans/../CLAUDE.md')]).toEqual(['silent', 'deny']);
});

test('redacts a result, and leaves a clean one alone', async () => {
  const after = async (stdout) => {
    const request = { hook_event_name: 'PostToolUse', tool_name: 'Bash', tool_input: {}, tool_response: { stdout } };
    return (await hook(project(), [], request)).json().hookSpecificOutput;
  };
  expect((await after(SECRET)).updatedToolOutput.stdout).toMatch(/^\[redacted:/);
  expect(await after('fine')).toEqual({ hookEventName: 'PostToolUse' });
});

test.each([[[]], [['--policy', 'none.json']]])(
  "hides the values in the project's secret files, given %j",
  async (args) => {
    const value = 'madeUp7Yt5rEw3Qp9Lk2m';
    const request = {
      hook_event_name: 'PostToolUse',
      tool_name: 'Bash',
      tool_input: {},
      tool_response: { stdout: value },
    };
    const answer = await hook(project({ '.env': `ODD=${value}\n` }), args, request);
    expect(answer.json().hookSpecificOutput.updatedToolOutput.stdout).toBe('[redacted:known-secret]');
  },
);

test.each([
  ['a missing policy', ['--policy', 'none.json'], {}, /no such file/],
  ['a faulty policy', ['--policy', 'bad.json'], {}, /bad\.json:1/],
  ['an unknown mode', ['--mode', 'wrok'], { permission_mode: 'plan' }, /work/],
  ['an unknown option', ['--polcy', 'x'], {}, /polcy/],
  ['another event', [], { hook_event_name: 'Stop' }, /hook_event_name/],
  ['no folder', [], { cwd: undefined }, /cwd/],
  ['no input', [], { tool_input: null }, /tool_input/],
])('blocks on %s', async (_, args, more, words) => {
  const request = { tool_name: 'Bash', tool_input: { command: 'ls' }, ...more };
  const answer = await hook(project({ 'bad.json': '{"rule": []}' }), args, request);
  expect(answer).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(words) });
});

test.each(['', `{"a": ${SECRET}`])('blocks on text that is not JSON, and does not quote it', async (text) => {
  const answer = await cli(project(), ['hook', 'claude'], { stdin: [text] });
  expect(answer).toMatchObject({ code: 2, stderr: expect.not.stringContaining('ghp') });
});

test.each([
  [{ rules: [{ verdict: 'ask', tool: 'pay', over: { sum: 'amount', max: 9 } }] }, 'ask'],
  [{ rules: [{ verdict: 'deny', tool: 'pay', over: { sum: 'amount', max: 4 } }] }, 'deny'],
  [{ rules: [{ verdict: 'deny', tool: 'pay', without: { tool: 'look' } }] }, 'ask'],
  [{ rules: [{ verdict: 'deny', tool: 'pay', marked: 'untrusted' }] }, 'ask'],
  [{ tools: { pay: { sends: ['to'] } } }, 'ask'],
  [{ rules: [{ verdict: 'deny', tool: 'other', marked: 'untrusted' }] }, 'allow'],
])('the hook remembers nothing, so what depends on earlier calls asks: %j', async (policy, expected) => {
  const args = [...POLICY, '--mode', 'auto'];
  expect(await verdict(project({ 'countersign.json': policy }), args, 'pay', { amount: 5, to: 'kim' })).toBe(expected);
});
