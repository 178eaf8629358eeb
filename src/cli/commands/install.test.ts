import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { describe, expect, test, vi } from 'vitest';
import { cli, project } from '../cli.fixture.js';

const FILES = {
  claude: '.claude/settings.json',
  gemini: '.gemini/settings.json',
  codex: '.codex/hooks.json',
  opencode: '.opencode/plugins/countersign.js',
};
const PROGRAM = 'node_modules/countersign/dist/cli.cjs';
const base = {
  'countersign.json': {},
  [PROGRAM]: 'console.log(JSON.stringify([process.cwd(), ...process.argv.slice(2)]))',
};
const read = (root, name) => readFileSync(join(root, FILES[name]), 'utf8');
const install = async (root, ...args) => (await cli(root, ['install', ...args, '--json'])).json();
const commandIn = (root, name, event = name === 'gemini' ? 'BeforeTool' : 'PreToolUse') =>
  parse(read(root, name)).hooks[event].at(-1).hooks[0].command;

test.each(Object.keys(FILES))('%s: installs, repeats and undoes, and leaves nothing behind', async (name) => {
  const root = project(base);
  const before = readdirSync(root);
  const command = `countersign hook ${name} --policy countersign.json`;
  expect(await install(root, name)).toMatchObject({ file: FILES[name], change: 'added', command });
  expect(read(root, name)).not.toContain(root);
  expect(await install(root, name)).toMatchObject({ change: 'none', command });
  expect(await install(root, name, '--undo')).toMatchObject({ change: 'removed' });
  expect(await install(root, name, '--undo')).toMatchObject({ change: 'none' });
  expect(readdirSync(root)).toEqual(before);
});

const OWN = '{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "./lint.sh" }] }';
const plain = `{\n  "model": "a",\n  "hooks": {\n    "BeforeTool": [\n      ${OWN}\n    ]\n  }\n}\n`;
test.each([
  ['two spaces', plain],
  ['tabs', plain.replaceAll('  ', '\t')],
  ['Windows line ends and a byte order mark', `\ufeff${plain.replaceAll('\n', '\r\n')}`],
  ['one line', JSON.stringify(JSON.parse(plain))],
  ['comments', `// top\n${plain.replace(OWN, `/* a */ ${OWN} // mine, }\n      // last`)}// end`],
  ['trailing commas', plain.replace(OWN, `${OWN},`).replace(']\n  }', '],\n  },')],
  ['no hooks, and a comment at the end', '{\n    "model": "a" // the best\n}'],
  ['only a comment inside', '{\n  // nothing yet\n}\n'],
  ['numbers and escapes', '{ "n": 12345678901234567890, "x": 1.0, "s": "\\u00e9 é" }'],
])('keeps a file with %s, and gives it back byte for byte', async (_, text) => {
  const root = project({ ...base, [FILES.gemini]: text });
  await install(root, 'gemini');
  const edited = read(root, 'gemini');
  const errors = [];
  const { hooks, ...others } = parse(edited.trim(), errors, { allowTrailingComma: true });
  const { hooks: own, ...original } = parse(text.trim());
  expect({ errors, others }).toEqual({ errors: [], others: original });
  expect(hooks.BeforeTool.slice(0, -1)).toEqual(own?.BeforeTool ?? []);
  expect(hooks.BeforeTool.at(-1)).toEqual(hooks.AfterTool[0]);
  if (text.includes('\r')) expect(edited).not.toMatch(/[^\r]\n/);
  await install(root, 'gemini', '--undo');
  expect(read(root, 'gemini')).toBe(text);
});

test.each(['', ' \n', '\ufeff', '{}', '{ "hooks": {} }'])('fills the empty file %j', async (text) => {
  const root = project({ ...base, [FILES.claude]: text });
  await install(root, 'claude');
  expect(Object.keys(JSON.parse(read(root, 'claude').trim()).hooks)).toHaveLength(4);
});

test.each([
  ['claude', '{ "a": 1\n "b": 2 }', /settings\.json:2:2.*comma/],
  ['claude', '{ "hooks": {}, "hooks": {} }', /duplicate/],
  ['claude', '[]', /must hold an object/],
  ['claude', '{ "hooks": { "PostToolUse": {} } }', /PostToolUse must be a list/],
  ['claude', Buffer.from('\ufeff{}', 'utf16le'), /not UTF-8/],
  ['opencode', 'export const Mine = () => ({});', /did not write/],
])('%s: leaves a file that it cannot edit as it is: %s', async (name, content, words) => {
  const root = project({ ...base, [FILES[name]]: content });
  expect(await cli(root, ['install', name])).toMatchObject({ code: 2, stderr: expect.stringMatching(words) });
  expect(readFileSync(join(root, FILES[name]))).toEqual(Buffer.from(content));
});

test('writes through a link, and keeps the permissions', async () => {
  const root = project({ ...base, 'shared.json': '{}' });
  chmodSync(join(root, 'shared.json'), 0o600);
  mkdirSync(join(root, '.claude'));
  symlinkSync('../shared.json', join(root, FILES.claude));
  await install(root, 'claude');
  expect(lstatSync(join(root, FILES.claude)).isSymbolicLink()).toBe(true);
  expect(statSync(join(root, 'shared.json')).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(root, 'shared.json'), 'utf8')).toContain('hook claude');
});

test.each(Object.keys(FILES))('%s: keeps its options unless it is given new ones', async (name) => {
  const root = project(base);
  const { command } = await install(root, name, '--mode', 'plan', '--store', "it's $here.db");
  expect(await install(root, name)).toMatchObject({ change: 'none', command });
  const { stdout } = await cli(root, ['install', name, '--untrusted', 'countersign.json']);
  expect(stdout).toMatch(/Before: .*--mode plan.*\n.*Now: .*hook \w+ --untrusted countersign.json\n/);
});

test("replaces a hook that was written by hand, keeps its options, and leaves the user's own beside it", async () => {
  const byHand = {
    type: 'command',
    command: 'countersign hook claude --policy "$CLAUDE_PROJECT_DIR/team.json" || exit 2',
  };
  const own = { type: 'command', command: 'echo countersign' };
  const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [byHand, own] }], Stop: [{ hooks: [byHand] }] };
  const root = project({ ...base, 'team.json': {}, [FILES.codex]: { hooks } });
  expect(await install(root, 'codex')).toMatchObject({ command: 'countersign hook codex --policy team.json' });
  const edited = JSON.parse(read(root, 'codex')).hooks;
  expect(Object.keys(edited)).toEqual(['PreToolUse', 'PostToolUse']);
  expect(edited.PreToolUse).toEqual([{ matcher: 'Bash', hooks: [own] }, edited.PostToolUse[0]]);
});

test.each([
  './guard.sh && npx countersign hook claude',
  'countersign hook claude 2>&1 | ./guard.sh',
  'cd "$CLAUDE_PROJECT_DIR"\n./guard.sh\ncountersign hook claude || { echo no >&2; exit 2; }',
])("never drops a command of the user's own from the hook: %s", async (command) => {
  const root = project({
    ...base,
    [FILES.claude]: { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command }] }] } },
  });
  const before = read(root, 'claude');
  for (const option of ['--undo', '--mode=plan'])
    expect(await cli(root, ['install', 'claude', option])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('also runs "./guard.sh"'),
    });
  expect(read(root, 'claude')).toBe(before);
});

test('says that the hook does not work while the file turns all hooks off', async () => {
  const root = project({ ...base, [FILES.claude]: { disableAllHooks: true } });
  expect(await cli(root, ['install', 'claude'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('disableAllHooks is true'),
  });
});

test('grants no trust, and says who must', async () => {
  const home = project();
  vi.stubEnv('HOME', home);
  for (const name of ['gemini', 'codex']) expect((await install(project(base), name)).notes.join()).toMatch(/trust/);
  expect(readdirSync(home)).toEqual(['.git']);
  expect((await cli(home, ['install', 'claude'])).stderr).toMatch(/home folder/);
});

test.each([
  ['claude', { 'countersign.json': '{ "rule": [] }' }, /every call is blocked.*\n.*countersign\.json:1/],
  ['claude', { [FILES.claude]: '{} // mine' }, /has comments/],
  ['gemini', { [FILES.gemini]: '\ufeff{}' }, /byte order mark/],
])('%s: fails if the hook that it wrote cannot work: %j', async (name, files, words) => {
  const answer = await cli(project({ ...base, ...files }), ['install', name]);
  expect(answer).toMatchObject({ code: 1, stdout: expect.stringMatching(words) });
});

test("says so if Codex's hook names a folder of this machine", async () => {
  const root = project(base);
  expect((await install(root, 'codex')).notes.join()).not.toMatch(/no git repository/);
  rmSync(join(root, '.git'), { recursive: true });
  expect((await install(root, 'codex')).notes.join()).toMatch(/no git repository/);
});

describe.each(['claude', 'gemini', 'codex'])('the command for %s', (name) => {
  function setUp(files) {
    const top = project(Object.fromEntries(Object.entries(files).map(([path, text]) => [`a b'$c/${path}`, text])));
    const root = join(top, "a b'$c");
    spawnSync('git', ['init', '-q', top]);
    // Only Gemini CLI always starts a hook in the project's folder.
    const options = { cwd: name === 'gemini' ? root : top, env: { ...process.env, CLAUDE_PROJECT_DIR: root } };
    return {
      root,
      shell: (command, input = '') => spawnSync('sh', ['-c', command], { ...options, input, encoding: 'utf8' }),
    };
  }

  test('starts the hook in the project, with each option as it was given', async () => {
    const { root, shell } = setUp(base);
    await install(root, name, '--policy', "$HOME's `x`.json");
    expect(JSON.parse(shell(commandIn(root, name)).stdout)).toEqual([
      root,
      'hook',
      name,
      '--policy',
      "$HOME's `x`.json",
    ]);
    expect(existsSync(join(root, 'x'))).toBe(false);
  });

  test.each(['process.exit(1)', 'process.kill(process.pid, 9)', '('])('blocks if the hook is %s', async (script) => {
    const { root, shell } = setUp({ ...base, [PROGRAM]: script });
    await install(root, name);
    expect(shell(commandIn(root, name))).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(/doctor/),
    });
    if (name !== 'claude') return;
    const onPrompt = (prompt) => shell(commandIn(root, name, 'UserPromptSubmit'), JSON.stringify({ prompt })).status;
    expect([onPrompt('Hello'), onPrompt('<task-notification>')]).toEqual([0, 2]);
  });
});
