import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing';
import type { Call } from '../subject.js';

/** A model for the Agents SDK that makes each step's calls, and then stops. */
export function scriptedModel(steps: readonly (readonly Call[])[]): ScriptedModel {
  const calling = steps.map((calls) => calls.map(({ id, name, input }) => functionCall(name, input, { callId: id })));
  return new ScriptedModel([...calling, [assistantMessage('Done.')]]);
}

/** The tool results in the model's last request, in order, as call ids with text. */
export function resultsOf(model: ScriptedModel): [id: string, text: string][] {
  const input = model.lastCall?.request.input;
  return (Array.isArray(input) ? input : []).flatMap((item) =>
    'callId' in item && 'output' in item ? [[String(item.callId), JSON.stringify(item.output)]] : [],
  );
}
