import { listenLoopback } from 'countersign/node';

interface Message {
  readonly content: string;
  readonly tool_calls?: readonly { readonly id: string; readonly function: { name: string; arguments: string } }[];
  readonly tool_call_id?: string;
}

export interface ChatRequest {
  readonly model: string;
  readonly messages: readonly Message[];
  readonly tools?: readonly { readonly function: { readonly name: string } }[];
}

/** Words that end the turn, or tool calls as name and arguments. */
export type Reply = string | readonly (readonly [name: string, input: unknown])[];
/** A reply, or a way to make one from the hash that `read_file` last gave for each address. */
export type Step = Reply | Response | ((hashes: Record<string, string>) => Reply);

function hashesIn({ messages }: ChatRequest): Record<string, string> {
  const calls = messages.flatMap((message) => message.tool_calls ?? []);
  const hashes: Record<string, string> = {};
  for (const { tool_call_id, content } of messages) {
    const call = calls.find(({ id }) => id === tool_call_id)?.function;
    const result = call?.name === 'read_file' ? JSON.parse(content) : undefined;
    if (call && result?.ok) hashes[JSON.parse(call.arguments).path] = result.sha256;
  }
  return hashes;
}

/** Arguments come in two pieces, as they do from a real model. */
function streamOf(reply: Reply, round: number): string {
  const deltas =
    typeof reply === 'string'
      ? [{ content: reply }]
      : reply.flatMap(([name, input], index) => {
          const json = typeof input === 'string' ? input : JSON.stringify(input);
          return [
            { tool_calls: [{ index, id: `call_${round}_${index}`, function: { name, arguments: json.slice(0, 5) } }] },
            { tool_calls: [{ index, function: { arguments: json.slice(5) } }] },
          ];
        });
  const end = { delta: {}, finish_reason: typeof reply === 'string' ? 'stop' : 'tool_calls' };
  const chunks = [...deltas.map((delta) => ({ delta })), end].map((choice) => JSON.stringify({ choices: [choice] }));
  return [...chunks, '[DONE]'].map((data) => `data: ${data}\n\n`).join('');
}

export interface ScriptedServer {
  readonly endpoint: string;
  /** What it will answer, in order. */
  readonly steps: Step[];
  readonly requests: ChatRequest[];
  close(): Promise<void>;
}

/** An OpenAI-compatible server on loopback that plays a script in place of a model. */
export async function scriptedServer(): Promise<ScriptedServer> {
  const steps: Step[] = [];
  const requests: ChatRequest[] = [];
  const server = await listenLoopback(async (request) => {
    if (steps[0] instanceof Response) return steps.shift() as Response;
    if (request.url.endsWith('/models')) return Response.json({ data: [{ id: 'scripted' }] });
    const body = (await request.json()) as ChatRequest;
    requests.push(body);
    const step = (steps.shift() ?? 'The script has ended.') as Exclude<Step, Response>;
    const reply = typeof step === 'function' ? step(hashesIn(body)) : step;
    return { headers: { 'content-type': 'text/event-stream' }, body: streamOf(reply, requests.length) };
  });
  return { endpoint: `${server.open('model').url}/v1`, steps, requests, close: () => server.close() };
}
