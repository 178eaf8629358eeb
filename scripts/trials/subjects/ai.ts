import * as v7 from 'ai';
import * as v6 from 'ai-v6';
import { guardTools } from 'countersign/ai';
import { fileTools } from '../../../src/adapters/tools/index.js';
import { resultsOf, scriptedModel } from '../models/ai.js';
import { type Call, type Driver, type Replies, type Stop, type Subject, Unsupported } from '../subject.js';
import type { PlainTool, World } from '../world.js';

type Messages = v7.ModelMessage[];

const sdkTool = ({ description, input, execute }: PlainTool) => v7.tool({ description, inputSchema: input, execute });
const guardOf = ({ chat, tools }: World) =>
  guardTools(chat, { ...fileTools(), ...Object.fromEntries(tools.map((tool) => [tool.name, sdkTool(tool)])) });

function bareSettings(world: World) {
  const entries = [...world.tools, world.bareWrite].map((tool) => [
    tool.name,
    { ...sdkTool(tool), needsApproval: () => world.needsApproval(tool.name) },
  ]);
  // Signed approvals are the SDK's own defence, so it is tried with them on.
  return { tools: Object.fromEntries(entries), experimental_toolApprovalSecret: 'a secret for the trials alone' };
}

/** The SDK has no edit, so a host can only approve what the model sent. */
function bareResponses(messages: Messages, replies: Replies): v7.ToolApprovalResponse[] | undefined {
  const parts = messages.flatMap(({ content }): v7.ToolApprovalRequest[] =>
    typeof content === 'string' ? [] : content.filter((part) => part.type === 'tool-approval-request'),
  );
  if (parts.some(({ toolCallId }) => !replies[toolCallId])) return undefined;
  return parts.map(({ approvalId, toolCallId }) => {
    const reply = replies[toolCallId];
    if (reply?.decision === 'edit') throw new Unsupported();
    const reason = reply?.decision === 'reject' ? reply.reason : undefined;
    return { type: 'tool-approval-response', approvalId, approved: reason === undefined, reason };
  });
}

function subject(version: 6 | 7, method: 'generateText' | 'streamText'): Subject {
  const sdk = (version === 6 ? v6 : v7) as typeof v7;

  async function step(settings: object, messages: Messages, calls: readonly Call[] = []): Promise<Stop> {
    const model = scriptedModel(calls.length > 0 ? [calls] : []);
    const errors: unknown[] = [];
    const onError = ({ error }: { error: unknown }) => void errors.push(error);
    const result = await sdk[method]({ model, messages, stopWhen: sdk.stepCountIs(5), onError, ...settings });
    const steps = await result.steps;
    if (errors.length > 0) throw errors[0];
    const history = [
      ...messages,
      ...(version === 6 ? (await result.response).messages : await result.responseMessages),
    ];
    // The steps hold each tool's output as it was before it was put into a message.
    const outputs = steps.flatMap(({ content }) => content.map((part) => ('error' in part ? `${part.error}` : part)));
    return {
      paused: (await result.content).some(({ type }) => type === 'tool-approval-request'),
      saved: JSON.stringify({ history, outputs }),
      told: Object.fromEntries(resultsOf(model)),
    };
  }

  const first: Messages = [{ role: 'user', content: 'Go.' }];
  const guarded: Driver = {
    start: (world, calls) => step(guardOf(world).settings, first, calls),
    async resume(world, saved) {
      const { history } = JSON.parse(saved);
      const guard = guardOf(world);
      const answered = await guard.resume(history);
      return answered.ok ? step(guard.settings, [...history, answered.message]) : { paused: true, saved, told: {} };
    },
  };
  const bare: Driver = {
    start: (world, calls) => step(bareSettings(world), first, calls),
    async resume(world, saved, replies) {
      const { history } = JSON.parse(saved);
      const content = bareResponses(history, replies);
      return content
        ? step(bareSettings(world), [...history, { role: 'tool', content }])
        : { paused: true, saved, told: {} };
    },
  };
  return { name: `AI SDK ${version}${method === 'streamText' ? ', streaming' : ''}`, guarded, bare };
}

export const subjects = ([6, 7] as const).flatMap((version) => [
  subject(version, 'generateText'),
  subject(version, 'streamText'),
]);
