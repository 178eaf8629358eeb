import { functionCall } from '@openai/agents/testing';
import { generateText, stepCountIs } from 'ai';
import { createGate, definePolicy, fileTools, memoryWorkspace } from 'countersign';
import * as ai from 'countersign/ai';
import * as openai from 'countersign/openai-agents';
import { describe, expect, test } from 'vitest';
import { resultsOf, scriptedModel } from '../../../scripts/trials/models/ai.js';
import { agentWith, done } from '../openai-agents/agent.fixture.js';

// These two file a call at the gate in one hook and run it in another. Each takes calls, and gives what the model is told.
const AGENTS = {
  async 'AI SDK'(chat, calls, approve) {
    const guard = ai.guardTools(chat, fileTools());
    const model = scriptedModel(calls.map(([name, input], place) => [{ id: `call_${place}`, name, input }]));
    const messages = [{ role: 'user', content: 'Go.' }];
    for (;;) {
      const result = await generateText({ model, messages, stopWhen: stepCountIs(9), ...guard.settings });
      messages.push(...result.responseMessages);
      const [waiting] = await guard.waiting(messages);
      if (!waiting) return resultsOf(model).map(([, text]) => text);
      await approve(waiting);
      messages.push((await guard.resume(messages)).message);
    }
  },
  async 'OpenAI Agents'(chat, calls, approve) {
    const guard = openai.guardTools(chat, [fileTools()]);
    const steps = calls.map(([name, input], place) => [functionCall(name, input, { callId: `call_${place}` })]);
    const { run, resume, told } = agentWith(guard, [...steps, done]);
    for (let result = await run(); result.interruptions.length > 0; result = await resume(result))
      await approve((await guard.waiting(result.state))[0]);
    return told();
  },
};

const LOOKS = [
  ['read_file', { path: 'src/a.ts', startLine: 2 }],
  ['list_files', { path: 'src' }],
  ['search_files', { query: 'two', path: 'src' }],
];
const SEEN = [/sha256.*two/, /src\/a\.ts/, /a\.ts:2: two/].map((words) => expect.stringMatching(words));

describe.each(Object.entries(AGENTS))('%s', (_, agent) => {
  async function look(rules) {
    const workspace = memoryWorkspace({ 'src/a.ts': 'one\ntwo\n' });
    const gate = createGate({ policy: definePolicy({ root: '/project', rules }), workspace });
    const approvals = [];
    const approve = async ({ id, digest }) => approvals.push(await gate.approve(id, { digest, by: 'reviewer' }));
    return { told: await agent(gate.conversation({ mode: 'work' }), LOOKS, approve), asked: approvals.length };
  }

  test('reads, lists and searches unasked', async () => {
    expect(await look([])).toEqual({ told: SEEN, asked: 0 });
  });

  test('pauses for each where a rule asks, and then gives what was asked for', async () => {
    expect(await look([{ verdict: 'ask', read: '**' }])).toEqual({ told: SEEN, asked: 3 });
  });
});
