import { agent, client, methods } from '@agentclientprotocol/sdk';
import { createGate, definePolicy } from 'countersign';
import { acpApprover } from 'countersign/acp';
import { expect, test, vi } from 'vitest';

const selected = (optionId) => ({ outcome: { outcome: 'selected', optionId } });
const picking =
  (wanted) =>
  ({ params }) =>
    selected(params.options.find(({ kind }) => kind === wanted).optionId);

async function runTwice(answer) {
  const [asked, handler] = [vi.fn(answer), vi.fn()];
  const chat = createGate({ policy: definePolicy({ root: '/project' }) }).conversation({ mode: 'work' });
  const editor = client({ name: 'editor' }).onRequest(methods.client.session.requestPermission, asked);
  await agent({ name: 'agent' }).connectWith(editor, async (peer) => {
    const approver = acpApprover(peer, { sessionId: 's', toolCallId: 'a', by: 'ada' });
    for (const _ of [1, 2]) await chat.run({ kind: 'shell', command: 'make test' }, handler, { approver });
  });
  return { asked, handler };
}

test.each([
  ['allow once', picking('allow_once'), 2, 2],
  ['allow always', picking('allow_always'), 1, 2],
  ['reject', picking('reject_once'), 2, 0],
  ['cancelled', () => ({ outcome: { outcome: 'cancelled', optionId: 'allow' } }), 2, 0],
  ['an option that was not offered', () => selected('always:anything'), 2, 0],
  ['an unknown outcome', () => ({ outcome: { outcome: 'approved' } }), 2, 0],
  ['an error', () => Promise.reject(new Error('closed')), 2, 0],
])('%s', async (_, answer, asks, runs) => {
  const { asked, handler } = await runTwice(answer);
  expect([asked.mock.calls.length, handler.mock.calls.length]).toEqual([asks, runs]);
});

test('the client is shown the whole review', async () => {
  const { asked } = await runTwice(picking('reject_once'));
  const { toolCall } = asked.mock.calls[0][0].params;
  expect(toolCall).toMatchObject({ toolCallId: 'a', kind: 'execute', title: 'Run make test' });
  expect(toolCall.content[0].content.text).toContain('/project');
});

test("the client's prompt is withdrawn once someone else has answered", async () => {
  const gate = createGate({ policy: definePolicy({ root: '/project' }) });
  let prompt;
  const editor = client({ name: 'editor' }).onRequest(methods.client.session.requestPermission, async (context) => {
    prompt = context.signal;
    await gate.reject(context.params.toolCall.toolCallId, { by: 'grace' });
    return new Promise(() => {});
  });
  await agent({ name: 'agent' }).connectWith(editor, async (peer) => {
    const approver = acpApprover(peer, { sessionId: 's', by: 'ada' });
    await gate.conversation({ mode: 'work' }).run({ kind: 'shell', command: 'make' }, vi.fn(), { approver });
    await vi.waitFor(() => expect(prompt.aborted).toBe(true), 30_000);
  });
});
