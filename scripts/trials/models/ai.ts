import { simulateReadableStream } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import type { Call } from '../subject.js';

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

/** A model for either version of the AI SDK that makes each step's calls, and then stops. */
export function scriptedModel(steps: readonly (readonly Call[])[]): MockLanguageModelV3 {
  let step = 0;
  function next() {
    const content = (steps[step++] ?? []).map(({ id, name, input }) => ({
      type: 'tool-call' as const,
      toolCallId: id,
      toolName: name,
      input: JSON.stringify(input),
    }));
    const finishReason = { unified: content.length > 0 ? ('tool-calls' as const) : ('stop' as const), raw: undefined };
    return { content, finishReason, usage, warnings: [] };
  }
  return new MockLanguageModelV3({
    doGenerate: async () => next(),
    async doStream() {
      const { content, finishReason } = next();
      const chunks = [...content, { type: 'finish' as const, finishReason, usage }];
      return { stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }) };
    },
  });
}

/** The tool results in the model's last prompt, in order, as call ids with text. */
export function resultsOf(model: MockLanguageModelV3): [id: string, text: string][] {
  const { prompt = [] } = [...model.doGenerateCalls, ...model.doStreamCalls].at(-1) ?? {};
  return prompt
    .flatMap((message) => (message.role === 'tool' ? message.content : []))
    .flatMap((part) => (part.type === 'tool-result' ? [[part.toolCallId, JSON.stringify(part.output)]] : []));
}
