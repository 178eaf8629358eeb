import { Agent, Runner, RunState, setTracingDisabled, type Tool, tool } from '@openai/agents';
import { guardTools } from 'countersign/openai-agents';
import { fileTools } from '../../../src/adapters/tools/index.js';
import { resultsOf, scriptedModel } from '../models/openai-agents.js';
import { type Call, type Driver, type Stop, type Subject, Unsupported } from '../subject.js';
import type { PlainTool, World } from '../world.js';

setTracingDisabled(true);
// Both sides get the SDK's own setting that lets a run go on after a call of a tool that does not exist.
const runner = new Runner({ tracingDisabled: true, toolNotFoundBehavior: 'return_error_to_model' });

const sdkTool = ({ name, description, input, execute }: PlainTool, needsApproval?: () => Promise<boolean>) =>
  tool({ name, description, parameters: input, execute, needsApproval });
const guardOf = ({ chat, tools }: World) => guardTools(chat, [fileTools(), ...tools.map((plain) => sdkTool(plain))]);
const bareTools = (world: World) =>
  [...world.tools, world.bareWrite].map((plain) => sdkTool(plain, async () => world.needsApproval(plain.name)));

type State = RunState<unknown, Agent>;

function subject(stream: boolean): Subject {
  async function step(tools: Tool[], calls: readonly Call[], load?: (agent: Agent) => Promise<State>): Promise<Stop> {
    const model = scriptedModel(load ? [] : [calls]);
    const agent = new Agent({ name: 'Trial', model, tools });
    const input = load ? await load(agent) : 'Go.';
    const result = stream ? await runner.run(agent, input, { stream }) : await runner.run(agent, input);
    if ('completed' in result) await result.completed;
    const told = Object.fromEntries(resultsOf(model));
    return { paused: result.interruptions.length > 0, saved: result.state.toString(), told };
  }

  const guarded: Driver = {
    start: (world, calls) => step(guardOf(world).tools, calls),
    resume(world, saved) {
      const guard = guardOf(world);
      return step(guard.tools, [], async (agent) => guard.resume(await RunState.fromString(agent, saved)));
    },
  };
  const bare: Driver = {
    start: (world, calls) => step(bareTools(world), calls),
    resume: (world, saved, replies) =>
      step(bareTools(world), [], async (agent) => {
        const state = await RunState.fromString(agent, saved);
        for (const item of state.getInterruptions()) {
          const reply = 'callId' in item.rawItem ? replies[item.rawItem.callId] : undefined;
          if (reply?.decision === 'edit') throw new Unsupported();
          if (reply?.decision === 'approve') state.approve(item);
          if (reply?.decision === 'reject') state.reject(item, { message: reply.reason });
        }
        return state;
      }),
  };
  return { name: `OpenAI Agents${stream ? ', streaming' : ''}`, guarded, bare };
}

export const subjects = [subject(false), subject(true)];
