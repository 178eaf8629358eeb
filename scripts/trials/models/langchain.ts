import { AIMessage, ToolMessage } from '@langchain/core/messages';
import { fakeModel } from '@langchain/core/testing';
import type { Call } from '../subject.js';

// LangChain traces wherever one of these is set.
for (const name of ['LANGSMITH_TRACING', 'LANGSMITH_TRACING_V2', 'LANGCHAIN_TRACING', 'LANGCHAIN_TRACING_V2'])
  delete process.env[name];

type Model = ReturnType<typeof fakeModel>;

/** A model for LangChain that makes each step's calls. An empty step, or the end of the list, ends a turn. */
export function scriptedModel(steps: readonly (readonly Call[])[]): Model {
  const model = fakeModel();
  for (const calls of [...steps, []])
    model.respond(
      new AIMessage({ content: '', tool_calls: calls.map(({ id, name, input }) => ({ id, name, args: input })) }),
    );
  return model;
}

/** The tool results that the model was last sent, in order, as call ids with text. */
export function resultsOf(model: Model): [id: string, text: string][] {
  return (model.calls.at(-1)?.messages ?? []).flatMap((message) =>
    ToolMessage.isInstance(message) ? [[message.tool_call_id, message.text]] : [],
  );
}
