import * as z from 'zod';

export interface ToolCall {
  id: string;
  readonly type: 'function';
  readonly function: { name: string; arguments: string };
}

export interface Message {
  readonly role: 'system' | 'user' | 'assistant' | 'tool';
  content: string;
  readonly tool_calls?: ToolCall[];
  readonly tool_call_id?: string;
}

/** A failure that has a category in the diagnostic report. */
export class ProviderError extends Error {
  constructor(
    readonly code: 'http' | 'malformed_response',
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

const text = z.string().nullish();
const callDelta = z.object({
  index: z.int().min(0),
  id: text,
  function: z.object({ name: text, arguments: text }).optional(),
});
const delta = z.object({ content: text, tool_calls: z.array(callDelta).nullish() });
const chunkSchema = z.object({ choices: z.array(z.object({ delta: delta.optional(), finish_reason: text })) });
const modelsSchema = z.object({ data: z.array(z.object({ id: z.string() })) });

async function bodyOf(response: Response): Promise<string> {
  if (response.ok) return response.text();
  await response.body?.cancel();
  throw new ProviderError('http', `The provider answered with HTTP ${response.status}.`, response.status);
}

function parse<Value>(schema: z.ZodType<Value>, json: string): Value {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    throw new ProviderError('malformed_response', 'The answer does not follow the OpenAI-compatible protocol.');
  }
}

export async function listModels(send: typeof fetch): Promise<string[]> {
  return parse(modelsSchema, await bodyOf(await send('models'))).data.map(({ id }) => id);
}

/** One chat completion. It is streamed, so that a slow model is not taken for a silent one. */
export async function complete(
  send: typeof fetch,
  request: { model: string; messages: readonly Message[]; tools?: readonly object[] },
  signal: AbortSignal,
): Promise<{ content: string; calls: ToolCall[] }> {
  const body = JSON.stringify({ ...request, stream: true });
  const headers = { 'content-type': 'application/json' };
  const events = await bodyOf(await send('chat/completions', { method: 'POST', headers, body, signal }));
  const calls = new Map<number, ToolCall>();
  let content = '';
  let finished = false;
  for (const [, json = ''] of events.matchAll(/^data: ?(\{.*)$/gm)) {
    const [choice] = parse(chunkSchema, json).choices;
    content += choice?.delta?.content ?? '';
    finished ||= Boolean(choice?.finish_reason);
    for (const part of choice?.delta?.tool_calls ?? []) {
      const call = calls.get(part.index) ?? { id: '', type: 'function', function: { name: '', arguments: '' } };
      call.id ||= part.id ?? '';
      call.function.name ||= part.function?.name ?? '';
      call.function.arguments += part.function?.arguments ?? '';
      calls.set(part.index, call);
    }
  }
  if (!finished) throw new ProviderError('malformed_response', 'The answer broke off, or was not a stream.');
  return { content, calls: [...calls.values()] };
}
