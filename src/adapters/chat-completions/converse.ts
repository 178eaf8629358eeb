import * as z from 'zod';
import { messageOf } from '../../core/errors.js';
import { isPlainObject } from '../../core/json.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import type { Conversation } from '../../gate/conversation-api.js';
import type { Turn, TurnLimits } from '../../gate/limits/turn.js';
import { redact } from '../../redaction/redactor.js';
import { outcomeText, valueJson } from '../shared/call.js';
import { invalidInput, parseArguments, parsedCall } from '../shared/parsed-call.js';
import { isReadyTool, offeredIn, type ReadyTool } from '../tools/ready-tool.js';
import { complete, type Message, type ModelRefusal, type Send, STOPPED } from './protocol.js';
import type { Reply, ToolCall } from './stream.js';

type Outcome = Result<unknown, string>;

/** One of the host's own tools. */
export interface ModelTool<Input = unknown> {
  /** What the model is told about it. */
  readonly description: string;
  /** Its input, as a zod schema. */
  readonly input: z.ZodType<Input>;
  /** Carries out a call. The model gets the result as JSON. */
  run(input: Input, signal: AbortSignal): Outcome | Promise<Outcome>;
}

/** Options for one turn with a model. */
export interface ConverseOptions {
  /** The model's id. */
  readonly model: string;
  /** The instructions, the history and the user's message. Calls and their results are not added to this list. */
  readonly messages: readonly { readonly role: 'system' | 'user' | 'assistant'; readonly content: string }[];
  /**
   * Ready tools, and the host's own. The host's run as `tool` actions, and are offered only if the policy could let
   * some call run.
   */
  readonly tools: Readonly<Record<string, ReadyTool | ModelTool>>;
  /** Those of the host's own tools that call the gate themselves. Their calls are neither judged nor redacted here. */
  readonly unguarded?: readonly string[] | undefined;
  /** The turn's budget, in which each of the model's calls counts once. */
  readonly limits?: TurnLimits | undefined;
  /** Ends the turn, and cancels any approval request that is open. */
  readonly signal?: AbortSignal | undefined;
  /**
   * Awaited before each request, with the phase of the turn. The `finalization` request follows the last round, and
   * offers no tools.
   */
  readonly onRequest?: ((phase: 'initial' | 'follow_up' | 'finalization') => unknown) | undefined;
  /** Called after each tool call, with its arguments as the model wrote them, and its outcome. */
  readonly onCall?:
    | ((call: { readonly name: string; readonly arguments: string }, outcome: Outcome) => void)
    | undefined;
}

/** The model's final answer, or the reason why there is none. */
export type Conversed = { readonly ok: true; readonly text: string } | ModelRefusal | Refusal;

/** The state of a turn that is under way. */
interface TurnState extends ConverseOptions {
  readonly chat: Conversation;
  readonly turn: Turn;
  readonly signal: AbortSignal;
}

function describe(chat: Conversation, name: string, given: ReadyTool | ModelTool): object {
  const tool = isReadyTool(given) ? offeredIn(chat, given) : given;
  const parameters = isReadyTool(tool)
    ? tool.jsonSchema
    : z.toJSONSchema(tool.input, { io: 'input', unrepresentable: 'any' });
  return { type: 'function', function: { name, description: tool.description, parameters } };
}

/** A tool in plain JavaScript may give a bare value, which spreading would destroy. */
const asOutcome = (value: unknown): Outcome => (isPlainObject(value) ? value : { ok: true, value }) as Outcome;

async function callOwn(
  { chat, unguarded, signal }: TurnState,
  name: string,
  tool: ModelTool,
  given: unknown,
): Promise<Outcome> {
  const { data: input, error } = await tool.input.safeParseAsync(given);
  if (error) return invalidInput(name, z.prettifyError(error));
  if (unguarded?.includes(name)) return asOutcome(await tool.run(input, signal));
  const ran = await parsedCall(chat, {
    name,
    input,
    async parse(amended) {
      const { success, data } = await tool.input.safeParseAsync(amended);
      return { success, value: data };
    },
    execute: (amended, call) => tool.run(amended ? amended.parsed : input, call.signal),
  }).run({ signal });
  return ran.ok ? { ...asOutcome(ran.value), ...(ran.note && { note: ran.note }) } : ran;
}

/** Runs a call if its tool was offered with the request, so a switch of mode counts from the next one. */
async function callTool(state: TurnState, call: ToolCall['function'], offered: readonly string[]): Promise<Outcome> {
  const tool = offered.includes(call.name) ? state.tools[call.name] : undefined;
  if (!tool) return refuse('denied', `That tool is not available now. These are: ${offered.join(', ')}.`);
  const given = parseArguments(call.arguments || '{}');
  if (!given) return refuse('invalid', 'The arguments are not a JSON object. Give one.');
  if (!isReadyTool(tool)) return callOwn(state, call.name, tool, given);
  const ready = tool.call(state.chat, given);
  return ready.ok ? ready.run({ signal: state.signal }) : ready;
}

/** Runs a call within the turn's budget, and returns the message that holds its result. */
async function answer(
  state: TurnState,
  { id, function: call }: ToolCall,
  offered: readonly string[],
): Promise<Message> {
  const { turn, tools, onCall } = state;
  let outcome: Outcome = turn.admit(call);
  if (outcome.ok) {
    outcome = await callTool(state, call, offered).catch((error) =>
      refuse('failed', `It failed: ${redact(messageOf(error)).text}`),
    );
    turn.record(call, outcome);
  }
  onCall?.(call, outcome);
  // A pending proposal is for the host, so the model gets only the message.
  const worded = isReadyTool(tools[call.name]) || (!outcome.ok && outcome.code === 'pending');
  const content = worded ? outcomeText(outcome as Parameters<typeof outcomeText>[0]) : (valueJson(outcome) ?? '');
  return { role: 'tool', tool_call_id: id, content };
}

/** llama.cpp and vLLM parse the arguments in a history, and refuse the whole request if any are not an object. */
function sentBack(call: ToolCall): ToolCall {
  return parseArguments(call.function.arguments) ? call : { ...call, function: { ...call.function, arguments: '{}' } };
}

/** A reply as a message of the history. */
function messageFrom({ content, thinking, refusal: _, tool_calls, ...reasoning }: Reply): Message {
  const parts = thinking && [{ type: 'thinking', thinking }, ...(content ? [{ type: 'text', text: content }] : [])];
  return { role: 'assistant', content: parts ?? content, ...reasoning, tool_calls: tool_calls.map(sentBack) };
}

async function takeRounds(send: Send, state: TurnState): Promise<Conversed> {
  const { chat, turn, model, tools, signal, onRequest } = state;
  const messages: Message[] = [...state.messages];
  const watch = { signal, onData: turn.touch };
  let round = turn.round();
  for (; round.ok; round = turn.round()) {
    const visible = await chat.visibleTools(Object.keys(tools));
    if (!visible.ok) return visible;
    // A ready tool is no `tool` action, so only its calls can be judged.
    const offered = Object.entries(tools).filter(([name, tool]) => isReadyTool(tool) || visible.names.includes(name));
    await onRequest?.(turn.usage().rounds === 1 ? 'initial' : 'follow_up');
    const said = await complete(
      send,
      { model, messages, tools: offered.map((entry) => describe(chat, ...entry)) },
      watch,
    );
    if (!said.ok) return said;
    const { reply } = said;
    if (reply.tool_calls.length === 0) return { ok: true, text: reply.content };
    messages.push(messageFrom(reply));
    const names = offered.map(([name]) => name);
    for (const call of reply.tool_calls) {
      if (!signal.aborted) messages.push(await answer(state, call, names));
      if (signal.aborted) return STOPPED;
    }
  }
  // The last request offers no tools, and any call in its answer is dropped.
  await onRequest?.('finalization');
  messages.push({ role: 'user', content: round.message });
  const said = await complete(send, { model, messages }, watch);
  return said.ok ? { ok: true, text: said.reply.content } : said;
}

/** Starts a turn, and asks the model and runs its calls until it answers in words. */
export async function converse(chat: Conversation, send: Send, options: ConverseOptions): Promise<Conversed> {
  const turn = chat.startTurn({ limits: options.limits, manual: true });
  const signal = AbortSignal.any(options.signal ? [options.signal, turn.signal] : [turn.signal]);
  try {
    const ended = await takeRounds(send, { ...options, chat, turn, signal });
    return ended === STOPPED && turn.signal.aborted ? refuse('over_budget', messageOf(turn.signal.reason)) : ended;
  } finally {
    turn.end();
  }
}
