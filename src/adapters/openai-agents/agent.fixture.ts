import { Agent, Runner, RunState, setTracingDisabled } from '@openai/agents';
import { assistantMessage, ScriptedModel } from '@openai/agents/testing';
import { resultsOf } from '../../../scripts/trials/models/openai-agents.js';

setTracingDisabled(true);
export const runner = new Runner({ tracingDisabled: true });
export const done = [assistantMessage('Done.')];

/** An agent whose model gives these responses, with the steps of a pause. */
export function agentWith(guard, responses, more) {
  const model = new ScriptedModel(responses);
  const agent = new Agent({ name: 'Test', model, tools: guard.tools, ...more });
  const reload = ({ state }) => RunState.fromString(agent, state.toString());
  return {
    run: (input = 'Go.') => runner.run(agent, input),
    reload,
    resume: async (paused) => runner.run(agent, await guard.resume(await reload(paused))),
    told: () => resultsOf(model).map(([, text]) => text),
  };
}
