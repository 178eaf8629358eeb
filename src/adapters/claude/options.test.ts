import { createGate, definePolicy } from 'countersign';
import { claudeLayer, guardClaude } from 'countersign/claude';
import { expect, test, vi } from 'vitest';
import { hostCalls } from './host.fixture.js';

const approve = async ({ review }) => ({ decision: 'approve', by: 'ada', digest: review.digest });

function setUp({ answer = approve, mode = 'work', layers = [claudeLayer()], rules = [] } = {}) {
  const [approver, execute] = [vi.fn(answer), vi.fn(() => 'done')];
  const policy = definePolicy({ root: '/project', layers, rules: [{ verdict: 'deny', read: 'private/**' }, ...rules] });
  const gate = createGate({ policy, approver });
  const options = guardClaude(gate.conversation({ mode }));
  const call = (name, input, more = {}) =>
    hostCalls(options, { id: 'a', name, input, cwd: '/project/src', ...more }, execute);
  return { approver, execute, gate, options, call };
}

test('an approved command runs with its own input, and the review names its folder', async () => {
  const { approver, execute, call } = setUp();
  await call('Bash', { command: 'rm a.ts' });
  expect(execute.mock.calls).toEqual([[{ command: 'rm a.ts' }]]);
  expect(JSON.stringify(approver.mock.calls[0][0].review.effects)).toContain('src/a.ts');
});

test('an approval is leave for one run', async () => {
  const { approver, call } = setUp();
  await call('Bash', { command: 'make' });
  await call('Bash', { command: 'make' });
  expect(approver).toHaveBeenCalledTimes(2);
});

test("what the policy allows asks nobody, unless one of Claude's own rules asks", async () => {
  const { approver, execute, call } = setUp({
    answer: async () => ({ decision: 'reject', by: 'ada', reason: 'not now' }),
  });
  await call('Bash', { command: 'ls' });
  expect(approver).not.toHaveBeenCalled();
  expect(await call('Bash', { command: 'ls' }, { askRule: true })).toMatch(/not now/);
  expect(execute).toHaveBeenCalledOnce();
});

test('a secret in an approved input reaches the tool as it was', async () => {
  const { execute, call } = setUp();
  const input = { file_path: '/project/a', content: ['ghp', 'x7Kq2mVd9RtLw4ZbN8cYh3JfP6sGa1UeD5oX'].join('_') };
  await call('Write', input);
  expect(execute).toHaveBeenCalledWith(input);
});

test('an amended command of a skill is denied, and its card says that it did not run', async () => {
  const answer = async (request) => {
    const { action, digest } = request.proposal;
    if (action.input.command === 'make test') return approve(request);
    return {
      decision: 'amend',
      by: 'ada',
      digest,
      action: { ...action, input: { ...action.input, command: 'make test' } },
    };
  };
  const { options, gate } = setUp({ answer });
  const event = {
    hook_event_name: 'PreSkillShellCommand',
    cwd: '/project',
    tool_name: 'Bash',
    tool_input: { command: 'make' },
  };
  expect((await options.hook(event)).hookSpecificOutput.permissionDecision).toBe('deny');
  expect((await gate.list()).proposals.map(({ status }) => status).sort()).toEqual(['refused', 'superseded']);
});

test('an amendment cannot be judged in one folder and run in another', async () => {
  const answer = async (request) => {
    const { action, digest } = request.proposal;
    if (action.input.cwd === '/project') return approve(request);
    return { decision: 'amend', by: 'ada', digest, action: { ...action, input: { ...action.input, cwd: '/project' } } };
  };
  const { execute, call } = setUp({ answer });
  expect(await call('Bash', { command: 'rm a.ts' })).toMatch(/Nothing ran: .*folder/);
  expect(execute).not.toHaveBeenCalled();
});

test.each([
  ['a write in plan mode', { mode: 'plan' }, 'Write', { file_path: 'a' }, /plan/],
  ['a denied path', { mode: 'auto' }, 'Read', { file_path: '/project/private/a' }, /private/],
  ['a policy without the layer', { mode: 'auto', layers: [] }, 'Read', { file_path: 'a' }, /claudeLayer/],
])('both seams refuse %s', async (_, settings, name, input, words) => {
  const { execute, options, call } = setUp(settings);
  expect(await call(name, input)).toMatch(words);
  expect(await options.canUseTool(name, input, { toolUseID: 'b' })).toEqual({
    behavior: 'deny',
    message: expect.stringMatching(words),
  });
  expect(execute).not.toHaveBeenCalled();
});

test('bad input is denied, not thrown', async () => {
  const { options } = setUp();
  expect((await options.hook(null)).hookSpecificOutput.permissionDecision).toBe('deny');
  expect((await options.canUseTool('Bash', null, { toolUseID: 'a' })).behavior).toBe('deny');
});

test('one function takes both events, and is not passed to the SDK', async () => {
  const { options } = setUp();
  const call = { cwd: '/project', tool_name: 'Read', tool_input: { file_path: '/project/private/a' } };
  const before = await options.hook({ ...call, hook_event_name: 'PreToolUse' });
  const after = await options.hook({ ...call, hook_event_name: 'PostToolUse', tool_response: 'DB_PASSWORD=hunter22' });
  expect(before.hookSpecificOutput.permissionDecision).toBe('deny');
  expect(after.hookSpecificOutput.updatedToolOutput).toMatch(/^DB_PASSWORD=\[redacted/);
  expect(Object.keys({ ...options })).toEqual(['permissionMode', 'hooks', 'canUseTool']);
});

test("a call is counted once, even if one of Claude's own rules asks about it", async () => {
  const { execute, call } = setUp({ rules: [{ verdict: 'deny', run: 'ls *', over: { max: 2 } }] });
  for (const id of ['a', 'b', 'c']) await call('Bash', { command: 'ls' }, { id, askRule: true });
  expect(execute).toHaveBeenCalledTimes(2);
});

test("an MCP tool's result is untrusted, and a secret file that Claude's own user let it read is private", async () => {
  const { options, call } = setUp({ mode: 'auto' });
  const event = { cwd: '/project', tool_use_id: 'read', tool_name: 'Read', tool_input: { file_path: '.env' } };
  const verdictOn = async (more) =>
    (await options.hook({ ...event, hook_event_name: 'PreToolUse', ...more })).hookSpecificOutput.permissionDecision;
  await call('mcp__mail__inbox', {});
  expect(await verdictOn()).toBe('ask');
  await options.hook({ ...event, hook_event_name: 'PostToolUse', tool_response: 'A=1' });
  expect(await verdictOn({ tool_name: 'WebFetch', tool_input: { url: 'https://example.org/' } })).toBe('ask');
});

test("a skill's inline command is judged, and a person is asked in the hook itself", async () => {
  const verdictOn = async (command, settings) => {
    const { options, approver } = setUp(settings);
    const event = {
      hook_event_name: 'PreSkillShellCommand',
      cwd: '/project',
      tool_name: 'Bash',
      tool_input: { command },
    };
    const { hookSpecificOutput } = await options.hooks.PreSkillShellCommand[0].hooks[0](event, 'a');
    return [hookSpecificOutput.hookEventName, hookSpecificOutput.permissionDecision, approver.mock.calls.length];
  };
  expect(await verdictOn('cat private/a')).toEqual(['PreSkillShellCommand', 'deny', 0]);
  expect(await verdictOn('touch a', { mode: 'plan' })).toEqual(['PreSkillShellCommand', 'deny', 0]);
  expect(await verdictOn('make')).toEqual(['PreSkillShellCommand', 'allow', 1]);
  const answer = async () => ({ decision: 'reject', by: 'ada' });
  expect(await verdictOn('make', { answer })).toEqual(['PreSkillShellCommand', 'deny', 1]);
});

test("a Monitor's event that holds a secret is held back", async () => {
  const prompt = '<task-notification><event>DB_PASSWORD=hunter22</event></task-notification>';
  const answer = await setUp().options.hook({ hook_event_name: 'UserPromptSubmit', cwd: '/project', prompt });
  expect(answer.decision).toBe('block');
});

test('reading its own saved output asks nobody, and a rule still counts there', async () => {
  const verdictWith = async (rules) => {
    const event = {
      hook_event_name: 'PreToolUse',
      cwd: '/project',
      transcript_path: '/home/a/.claude/projects/-project/s-1.jsonl',
      tool_name: 'Read',
      tool_input: { file_path: '/tmp/claude-1/-project/s-1/tasks/b.output' },
    };
    return (await setUp({ rules }).options.hook(event)).hookSpecificOutput.permissionDecision;
  };
  expect([await verdictWith([]), await verdictWith([{ verdict: 'deny', read: '/tmp/**' }])]).toEqual([
    undefined,
    'deny',
  ]);
});
