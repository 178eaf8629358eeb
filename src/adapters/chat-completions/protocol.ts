import * as z from 'zod';
import { messageOf } from '../../core/errors.js';
import { type Refusal, refuse } from '../../core/result.js';
import { type GuardedFetchCode, GuardedFetchError } from '../../transport/endpoints/guarded-fetch.js';

/** Why a model's server gave no answer that can be used. */
export interface ModelRefusal
  extends Refusal<GuardedFetchCode | 'http' | 'malformed_response' | 'connection' | 'cancelled'> {
  /** For `http`: the status. The body is never read, as it may quote the request. */
  readonly status?: number;
}

export interface ToolCall {
  id: string;
  readonly type: 'function';
  readonly function: { name: string; arguments: string };
}

export interface Message {
  readonly role: 'system' | 'user' | 'assistant' | 'tool';
  readonly content: string;
  readonly tool_calls?: readonly ToolCall[];
  readonly tool_call_id?: string;
}

/** Sends one request below the endpoint's address. */
export type Send = (path: string, init: RequestInit) => Promise<Response>;

interface Reply {
  readonly content: string;
  readonly calls: readonly ToolCall[];
}

type Answer<Fields> = ({ readonly ok: true } & Fields) | ModelRefusal;

const MALFORMED = refuse('malformed_response', 'The answer does not follow the OpenAI-compatible protocol.');
const BROKEN_OFF = refuse('malformed_response', 'The answer broke off, or was not a stream.');

function buildSchemas() {
  const text = z.string().nullish();
  const call = z.object({
    index: z.int().min(0),
    id: text,
    function: z.object({ name: text, arguments: text }).optional(),
  });
  const delta = z.object({ content: text, tool_calls: z.array(call).nullish() });
  return {
    chunk: z.object({ choices: z.array(z.object({ delta: delta.optional(), finish_reason: text })) }),
    models: z.object({ data: z.array(z.object({ id: z.string() })) }),
  };
}

let schemas: ReturnType<typeof buildSchemas> | undefined;

/** Makes a request, and gives what `read` makes of its body. Whatever `read` throws means a malformed answer. */
async function request<Fields>(
  send: Send,
  path: string,
  init: RequestInit,
  read: (body: string, shapes: ReturnType<typeof buildSchemas>) => Answer<Fields>,
): Promise<Answer<Fields>> {
  let body: string;
  try {
    const response = await send(path, init);
    const { status } = response;
    if (!response.ok) {
      await response.body?.cancel();
      return { ...refuse('http', `The provider answered with HTTP ${status}.`), status };
    }
    body = await response.text();
  } catch (error) {
    if (init.signal?.aborted) return refuse('cancelled', 'The turn was stopped.');
    if (error instanceof GuardedFetchError) return refuse(error.code, error.message);
    // Only the cause is told: fetch's own message may quote a header, and so a key.
    const { cause } = Object(error);
    return refuse('connection', `The endpoint could not be reached${cause ? ` (${messageOf(cause)})` : ''}.`);
  }
  try {
    schemas ??= buildSchemas();
    return read(body, schemas);
  } catch {
    return MALFORMED;
  }
}

export function listModels(send: Send): Promise<Answer<{ readonly models: string[] }>> {
  return request(send, 'models', {}, (body, { models }) => ({
    ok: true,
    models: models.parse(JSON.parse(body)).data.map(({ id }) => id),
  }));
}

/** One chat completion. It is streamed, so that a slow model is not taken for a silent one. */
export function complete(
  send: Send,
  fields: { readonly model: string; readonly messages: readonly Message[]; readonly tools?: readonly object[] },
  signal: AbortSignal,
): Promise<Answer<Reply>> {
  // Providers refuse an empty list of tools.
  const body = JSON.stringify({ ...fields, tools: fields.tools?.length ? fields.tools : undefined, stream: true });
  const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body, signal };
  return request<Reply>(send, 'chat/completions', init, (events, { chunk }) => {
    const calls = new Map<number, ToolCall>();
    let content = '';
    let finished = false;
    // Not `.` or `^`, which take U+2028 in a model's text for the end of a line.
    for (const line of events.split(/[\r\n]+/)) {
      if (!/^data: ?\{/.test(line)) continue;
      const [choice] = chunk.parse(JSON.parse(line.slice('data:'.length))).choices;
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
    return finished ? { ok: true, content, calls: [...calls.values()] } : BROKEN_OFF;
  });
}
