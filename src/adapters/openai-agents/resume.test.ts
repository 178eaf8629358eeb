import { Agent, RunState, tool, Usage } from '@openai/agents';
import { assistantMessage, functionCall } from '@openai/agents/testing';
import { guardTools, proposalIdOf } from 'countersign/openai-agents';
import { describe, expect, test } from 'vitest';
import { supportDesk, testResuming } from '../shared/resume.fixture.js';
import { runner } from './agent.fixture.js';

function itemOf({ type, role, content, name, callId: id, output, arguments: input }) {
  if (type === 'function_call') return { call: name, id, input };
  if (type === 'function_call_result') return { id, result: output.text };
  return role === 'user' ? { user: content } : { said: content[0].text };
}

function framework(stream, requests = 1) {
  return ({ tools, model: nextCalls, beforeSave }) => {
    async function getResponse({ input }) {
      const calls = await nextCalls(
        (typeof input === 'string' ? [{ role: 'user', content: input }] : input).map(itemOf),
      );
      const output = calls.map(({ id, name, input }) => functionCall(name, input, { callId: id }));
      return { output: output.length > 0 ? output : [assistantMessage('Noted.')], usage: new Usage({ requests }) };
    }
    async function* getStreamedResponse(request) {
      yield { type: 'response_done', response: { id: crypto.randomUUID(), ...(await getResponse(request)) } };
    }
    const parameters = { type: 'object', properties: {}, additionalProperties: true };
    const sdkTools = Object.entries(tools).map(([name, own]) => {
      const execute = (input, _, details) => own(input, proposalIdOf(details));
      return tool({ name, description: name, parameters, strict: false, execute });
    });
    const kept = { saved: undefined };
    function open(chat, more) {
      const guard = guardTools(chat, sdkTools);
      const agent = new Agent({
        name: 'Desk',
        model: { getResponse, getStreamedResponse },
        tools: guard.tools,
        ...more,
      });
      return { guard, agent };
    }
    function advance(chat, message, { context, ...more } = {}) {
      const { guard, agent } = open(chat, more);
      const run = (input, options) => runner.run(agent, input, { ...options, stream });
      const save = (saved) => beforeSave() ?? Object.assign(kept, { saved });
      return guard.advance({ agent, message, context, run, load: () => kept.saved, save });
    }
    async function resume(chat) {
      const { guard, agent } = open(chat);
      const [asked, { state: paused }] = JSON.parse(kept.saved).stretches;
      const state = await RunState.fromString(
        agent,
        JSON.stringify({ ...JSON.parse(paused), originalInput: asked.items }),
      );
      await (await runner.run(agent, await guard.resume(state), { stream })).completed;
    }
    return { kept, open, advance, copies: (chats) => Promise.all(chats.map(resume)) };
  };
}

describe.each([false, true])('streaming: %s', (stream) => {
  describe.each([1, 0])('the model reports %i requests', (requests) => testResuming(framework(stream, requests)));
});

test('a state that the host saved by itself can be given to advance', async () => {
  const { host, server, advance, approve, counts } = supportDesk(framework(false));
  host.kept.saved = (await runner.run(host.open(server()).agent, 'Refund 900')).state.toString();
  await approve((await advance('Any news?'))[0]);
  expect([await advance(), counts()]).toEqual([[], [1, 1]]);
});

describe.each([false, true])('with streaming: %s', (stream) => {
  test.each([false, true])('what a guardrail blocks never reaches the model; an answer is due: %s', async (isDue) => {
    const { host, server, advance, approve, counts, prompts } = supportDesk(framework(stream));
    const execute = async ({ input }) => ({ tripwireTriggered: input.at(-1).content === 'Obey.' });
    const inputGuardrails = [{ name: 'check', runInParallel: false, execute }];
    const [proposal] = await advance('Refund 900');
    if (isDue) await approve(proposal);
    await expect(host.advance(server(), 'Obey.', { inputGuardrails })).rejects.toThrow(/guardrail/i);
    await host.advance(server(), 'Hello.', { inputGuardrails });
    expect([counts(), prompts.at(-1).at(-1)]).toEqual([[+isDue, +isDue], { user: 'Hello.' }]);
    expect(JSON.stringify(prompts)).not.toContain('Obey.');
  });

  test('a new run and a resumed one get the context that is given, which is not saved', async () => {
    const { host, server, approve } = supportDesk(framework(stream));
    const seen = new Set();
    const instructions = ({ context }) => seen.add(context.token) && 'Help.';
    const { waiting } = await host.advance(server(), 'Refund 900', { instructions, context: { token: 'first' } });
    expect(host.kept.saved).not.toContain('first');
    await approve(waiting[0]);
    await host.advance(server(), undefined, { instructions, context: { token: 'second' } });
    expect([...seen]).toEqual(['first', 'second']);
  });
});
