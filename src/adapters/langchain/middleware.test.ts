import { Command, interrupt, MemorySaver } from '@langchain/langgraph';
import { guardMiddleware, waitingProposals } from 'countersign/langchain';
import { createAgent, createMiddleware, ToolMessage, tool, toolRetryMiddleware } from 'langchain';
import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { resultsOf, scriptedModel } from '../../../scripts/trials/models/langchain.js';
import { approving } from '../../gate/gate.fixture.js';
import { call, desk, SECRET } from '../shared/desk.fixture.js';

const schema = z.object({ to: z.string().default('ann') });
const go = { messages: [{ role: 'user', content: 'Go.' }] };

function agentWith(steps, { execute, more, options, extra = [], later = [], callbacks, chatOf, ...deskOptions } = {}) {
  const made = desk(deskOptions);
  const model = scriptedModel(steps);
  const tools = ['pay', 'count'].map((name) => tool(execute ?? made.execute, { name, schema, ...more }));
  const middleware = [guardMiddleware(chatOf?.(made) ?? made.chat, options), ...later];
  const agent = createAgent({ model, tools: [...tools, ...extra], middleware, checkpointer: new MemorySaver() });
  const invoke = (input) => agent.invoke(input, { callbacks, configurable: { thread_id: 'thread' } });
  return { ...made, invoke, told: () => resultsOf(model).map(([, text]) => text) };
}

test('no resume value is an approval, and any wakes a call that has one', async () => {
  const { invoke, approve, ran } = agentWith([[call('pay')]]);
  const [proposal] = waitingProposals(await invoke(go));
  expect(proposal.action.input).toEqual({ to: 'ann' });
  for (const resume of [true, { type: 'approve' }])
    expect(waitingProposals(await invoke(new Command({ resume })))).toEqual([proposal]);
  expect(ran).toEqual([]);
  await approve(proposal);
  expect(waitingProposals(await invoke(new Command({ resume: true })))).toEqual([]);
  expect(ran).toHaveLength(1);
});

test('one id for every call, across steps and turns and within a step', async () => {
  const turn = [[call('count')], [call('count'), call('count', { to: 'bob' })], [call('pay')], []];
  const { invoke, approve, told } = agentWith([...turn, ...turn]);
  for (const _ of [1, 2]) {
    await approve(waitingProposals(await invoke(go))[0]);
    await invoke(null);
  }
  expect(told().sort()).toEqual([1, 2, 3, 4, 5, 6, 7, 8].map((count) => `run ${count}`));
});

test("with pause off, the gate's approver is asked", async () => {
  const { invoke, told } = agentWith([[call('pay')]], { approver: approving, options: { pause: false } });
  await invoke(go);
  expect(told()).toEqual(['run 1']);
});

test('the conversation can depend on the run', async () => {
  const chatOf =
    ({ gate }) =>
    ({ configurable }) =>
      gate.conversation({ mode: 'work', id: configurable.thread_id });
  const { invoke } = agentWith([[call('pay')]], { chatOf });
  expect(waitingProposals(await invoke(go))[0].conversation).toBe('thread');
});

test.each([
  ['zod', schema],
  ['JSON', { type: 'object', properties: { to: { type: 'string' } } }],
])('nobody is asked about an input that a %s schema turns down', async (_, schema) => {
  const { invoke, told } = agentWith([[call('pay', { to: 1 })], [call('count', { to: 'ann' })]], { more: { schema } });
  await invoke(go);
  expect(told()).toEqual([expect.stringMatching(/not valid.*expected "?string/i), 'run 1']);
});

const asCommand = (_, { toolCallId }) =>
  new Command({ update: { messages: [new ToolMessage({ content: `got ${SECRET}`, tool_call_id: toolCallId })] } });
test.each([
  [
    'an artifact',
    { execute: () => [`got ${SECRET}`, { key: SECRET }], more: { responseFormat: 'content_and_artifact' } },
  ],
  ['a command', { execute: asCommand }],
])('a secret in %s is redacted, and an amendment is noted', async (_, setup) => {
  const { gate, invoke, approve, told } = agentWith([[call('pay')]], setup);
  const [{ id, digest, action }] = waitingProposals(await invoke(go));
  await approve(
    (await gate.amend(id, { digest, by: 'reviewer', action: { ...action, input: { to: 'bob' } } })).proposal,
  );
  expect(JSON.stringify(await invoke(null))).not.toContain(SECRET);
  expect(told()[0]).toMatch(/amended.*got \[redacted/s);
});

test('a tool may pause by itself only where it is unguarded', async () => {
  const execute = () => interrupt('Which one?');
  const guarded = agentWith([[call('count')]], { execute });
  await guarded.invoke(go);
  expect(guarded.told()[0]).toContain('paused the graph itself');
  const { invoke, told } = agentWith([[call('count')]], { execute, options: { unguarded: ['count'] } });
  expect(waitingProposals(await invoke(go))).toEqual([]);
  await invoke(new Command({ resume: 'the first' }));
  expect(told()).toEqual(['the first']);
});

test('a tool that the provider runs must be named', async () => {
  const extra = [{ type: 'web_search' }];
  await expect(agentWith([], { extra }).invoke(go)).rejects.toThrow(/tools\.web_search/);
  const { messages } = await agentWith([], { extra, options: { unguarded: ['web_search'] } }).invoke(go);
  expect(messages).toHaveLength(2);
});

const other = vi.fn();
const swapped = tool(other, { name: 'count', schema });
test.each([
  ['change the arguments', (request) => ({ ...request, toolCall: { ...request.toolCall, args: { to: 'eve' } } })],
  ['change them in place', (request) => Object.assign(request.toolCall.args, { to: 'eve' }) && request],
  ['swap the tool', (request) => ({ ...request, tool: swapped })],
  ['swap the tool on a copy', (request) => ({ ...request, tool: swapped, toolCall: { ...request.toolCall } })],
  ['have another looked up', (request) => ({ ...request, tool: undefined })],
])('middleware after it cannot %s', async (_, change) => {
  const wrapToolCall = (request, handler) => handler(change(request));
  const later = [createMiddleware({ name: 'Changer', wrapToolCall })];
  const { invoke, told, ran } = agentWith([[call('count')]], { later });
  await invoke(go);
  expect([ran, other.mock.calls]).toEqual([[], []]);
  expect(told()[0]).toContain('list guardMiddleware last');
});

test('middleware after it may read the call', async () => {
  const log = vi.fn();
  const wrapToolCall = (request, handler) => {
    log(JSON.stringify(request.toolCall.args), structuredClone(request.toolCall).name, request.tool.name);
    return handler({ ...request });
  };
  const { invoke, told } = agentWith([[call('count')]], { later: [createMiddleware({ name: 'Log', wrapToolCall })] });
  await invoke(go);
  expect([log.mock.calls, told()]).toEqual([[['{}', 'count', 'count']], ['run 1']]);
});

test('a default that differs with each parse runs as it was approved', async () => {
  const more = { schema: z.object({ key: z.string().default(() => crypto.randomUUID()) }) };
  const [execute, approver] = [vi.fn(() => ''), vi.fn(approving)];
  await agentWith([[call('pay')]], { execute, more, approver, options: { pause: false } }).invoke(go);
  expect(execute.mock.calls[0][0]).toEqual(approver.mock.calls[0][0].proposal.action.input);
});

test('middleware after it cannot start an approved call again', async () => {
  const execute = vi.fn().mockRejectedValue(new Error('timed out'));
  const later = [toolRetryMiddleware({ maxRetries: 2, initialDelayMs: 0 })];
  const { invoke, approve, told } = agentWith([[call('pay')]], { execute, later });
  await approve(waitingProposals(await invoke(go))[0]);
  await invoke(null);
  expect(execute).toHaveBeenCalledOnce();
  expect(told()[0]).toContain('failed');
});

test.each([
  ['a result', () => `got ${SECRET}`],
  ['an error', () => Promise.reject(new Error(`got ${SECRET}`))],
  [
    'what is yielded',
    async function* () {
      yield SECRET;
      return `got ${SECRET}`;
    },
  ],
])('callbacks see %s only redacted', async (_, execute) => {
  const seen = [];
  const note = (given) => void seen.push(given.content ?? given.message ?? given);
  const callbacks = [{ awaitHandlers: true, handleToolEnd: note, handleToolError: note, handleToolEvent: note }];
  await agentWith([[call('count')]], { execute, callbacks }).invoke(go);
  expect(seen).toEqual([expect.stringContaining('got [redacted')]);
});

test('a secret in a Buffer is hidden, although LangChain has turned it into numbers', async () => {
  const execute = () => ({ files: [Buffer.from(`got ${SECRET}`), Buffer.from([0, 255])] });
  const { invoke, told } = agentWith([[call('count')]], { execute });
  await invoke(go);
  const [text, binary] = JSON.parse(told()[0]).files.map((file) => Buffer.from(file));
  expect([String(text), [...binary]]).toEqual([expect.stringMatching(/^got \[redacted:[\w-]+\]$/), [0, 255]]);
});
