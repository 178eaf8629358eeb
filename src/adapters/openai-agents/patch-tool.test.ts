import { applyPatchTool } from '@openai/agents';
import { guardTools, workspaceEditor } from 'countersign/openai-agents';
import { expect, test } from 'vitest';
import { rewrite } from '../../gate/gate.fixture.js';
import { desk, SECRET } from '../shared/desk.fixture.js';
import { agentWith, done } from './agent.fixture.js';

const update = (diff, more) => ({ type: 'update_file', path: 'a.txt', diff, ...more });
const ONE_TO_1 = update('@@\n-one\n+1\n');

function patching(operation, before, mode = 'accept-edits') {
  const made = desk({ files: { 'a.txt': before, '.env': 'one\n' }, mode });
  const guard = guardTools(made.chat, [applyPatchTool({ editor: workspaceEditor })]);
  const call = { type: 'apply_patch_call', callId: 'a', status: 'completed', operation };
  async function text(path = 'a.txt') {
    const file = await made.workspace.read(path, 1e7);
    return file.ok ? Buffer.from(file.bytes).toString() : null;
  }
  return { ...made, guard, text, ...agentWith(guard, [[call], done, done]) };
}

const long = 'x\n'.repeat(25_000);
test.each([
  ['a line', ONE_TO_1, 'one\ntwo\n', '1\ntwo\n'],
  ['a file with a secret', update('@@\n-one\n+1\n@@\n-two\n+2\n'), `one\n${SECRET}\ntwo\n`, `1\n${SECRET}\n2\n`],
  ['CRLF and a byte order mark', ONE_TO_1, '\ufeffone\r\ntwo\r\n', '\ufeff1\r\ntwo\r\n'],
  ['a last line with no line break', update('@@\n one\n+two\n'), 'one', 'one\ntwo'],
  ['a file longer than one read', ONE_TO_1, `${long}one\n`, `${long}1\n`],
  ['a deletion', { type: 'delete_file', path: 'a.txt' }, 'one\n', null],
])('patches %s', async (_, operation, before, after) => {
  const { run, text } = patching(operation, before);
  await run();
  expect(await text()).toBe(after);
});

test.each([
  ['creates', { type: 'create_file', path: 'b.txt', diff: '+1\n+\n' }],
  ['moves', { ...ONE_TO_1, moveTo: 'b.txt' }],
])('%s a file', async (_, operation) => {
  const { run, text } = patching(operation, 'one\n');
  await run();
  expect(await text('b.txt')).toBe('1\n');
});

test('a reviewer sees the diff, and an approval applies it once', async () => {
  const { gate, guard, approve, run, resume, text } = patching(update('@@\n one\n+two\n'), 'one\n', 'work');
  const paused = await run();
  const [proposal] = await guard.waiting(paused.state);
  expect((await gate.review(proposal.id)).review.files).toMatchObject([{ path: 'a.txt', change: 'edit' }]);
  await approve(proposal);
  for (const _ of [1, 2]) await resume(paused);
  expect(await text()).toBe('one\ntwo\n');
});

test('a file that changes while the patch waits is left alone, though the patch still fits', async () => {
  const { gate, guard, approve, run, resume, told, text } = patching(ONE_TO_1, 'one\n', 'work');
  const paused = await run();
  await approve((await guard.waiting(paused.state))[0]);
  await gate.conversation({ mode: 'auto' }).run(rewrite('a.txt', 'one\n', 'one\nmine\n'));
  await resume(paused);
  expect(told()[0]).toContain('has changed');
  expect(await text()).toBe('one\nmine\n');
});

test.each([
  ['does not fit', update('@@\n-three\n+3\n')],
  ['has to read', { ...ONE_TO_1, path: '.env' }],
])('refuses a patch that %s', async (words, operation) => {
  const { run, told } = patching(operation, 'one\n');
  await run();
  expect(told()[0]).toContain(words);
});

test('an editor that writes by itself is not taken', () => {
  expect(() => guardTools(desk().chat, [applyPatchTool({ editor: {} })])).toThrow(/workspaceEditor/);
});
