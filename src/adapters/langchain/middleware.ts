import { AIMessage, type BaseMessage, ToolMessage } from '@langchain/core/messages';
import { Runnable } from '@langchain/core/runnables';
import { Validator } from '@langchain/core/utils/json_schema';
import { interopParseAsync, isInteropZodSchema } from '@langchain/core/utils/types';
import { interrupt, isGraphBubbleUp } from '@langchain/langgraph';
import { type AgentMiddleware, createMiddleware, type ToolCallHandler, type ToolCallRequest, tool } from 'langchain';
import { checkOptions, mustBe, recordOf } from '../../core/options.js';
import { type Result, refuse } from '../../core/result.js';
import type { Conversation } from '../../gate/conversation-api.js';
import { resumingOf } from '../../gate/resuming.js';
import type { Proposal } from '../../proposals/proposal.js';
import { type GatedCall, isOpenWorld, outcomeText } from '../shared/call.js';
import { WITHOUT_ASKING } from '../shared/call-id.js';
import { Continuation, continuationIn } from '../shared/continuation.js';
import { GUARD_OPTIONS, type GuardOptions, notGuarded } from '../shared/options.js';
import { invalidInput, parsedCall } from '../shared/parsed-call.js';
import { isStillOpen, orThrow, runNow } from '../shared/pause.js';
import { isReadyTool, offeredIn, type ReadyTool, type ReadyTools } from '../tools/ready-tool.js';
import { type ApprovedTool, approvedTool } from './approved-tool.js';
import { messagesOf, type Packed, pack, resultOf, unpack } from './results.js';
import {
  callIdOf,
  copyOf,
  earlierResultOf,
  firstIdOf,
  isCopy,
  isPlain,
  pausesOf,
  RESULT_LOST,
  shownToModel,
} from './steps.js';

/** Options for `guardMiddleware`. */
export interface GuardMiddlewareOptions extends GuardOptions {
  /** Ready tools to add to the agent's own. */
  readonly tools?: ReadyTools | undefined;
}

/** The value of an interrupt that the middleware raised. */
export interface ProposalInterrupt {
  /** Distinguishes it from other interrupts. */
  readonly type: 'countersign';
  /** The proposal that is waiting for an answer. */
  readonly proposal: Proposal;
}

const OPTIONS = {
  ...GUARD_OPTIONS,
  tools: recordOf(mustBe('a ready tool, and give other tools to the agent', isReadyTool)),
};

/** The messages that the model has given in this process. Any other message's calls are being resumed. */
const fresh = new WeakSet<object>();
/** The runs that were resumed in this process, each by the results of its resumed calls. */
const continuations = new WeakMap<object, Continuation>();

const isFromUser = ({ type }: BaseMessage): boolean => type === 'human';

/** Offers a ready tool to the model. The middleware answers its calls, so the function is never reached. */
function declare([name, { description, jsonSchema }]: [string, ReadyTool]) {
  const unreachable = (): never => {
    throw new Error(`${name} runs only through guardMiddleware.`);
  };
  return tool(unreachable, { name, description, schema: jsonSchema });
}

/** Checks an input as the tool itself will. */
async function parse(schema: unknown, value: unknown) {
  try {
    if (isInteropZodSchema(schema)) return { success: true, value: await interopParseAsync(schema, value) } as const;
    const { errors } = new Validator(schema ?? {}).validate(value);
    if (errors.length > 0) throw new Error(errors.map(({ error }) => error).join(' '));
    return { success: true, value } as const;
  } catch (error) {
    return { success: false, error } as const;
  }
}

async function ownCall(
  chat: Conversation,
  request: ToolCallRequest,
  handler: ToolCallHandler,
  approved: ApprovedTool,
): Promise<Result<GatedCall<Packed>>> {
  const { toolCall, tool: source } = request;
  const { name } = toolCall;
  if (source === undefined)
    return refuse('not_found', `There is no tool named ${name}. Use one that you were offered.`);
  const parsed = await parse(source.schema, toolCall.args);
  if (!parsed.success) return invalidInput(name, parsed.error);
  // LangChain's MCP adapter gives each tool this field, even if the server has no annotations.
  const metadata = Object(Object(source).metadata);
  const openWorld = 'annotations' in metadata && isOpenWorld(metadata.annotations);
  const call = parsedCall(chat, {
    traits: { openWorld, resultOf: (packed) => resultOf(packed as Packed, toolCall.id) },
    name,
    input: parsed.value,
    parse: (value) => parse(source.schema, value),
    async execute(amended, { proposalId }) {
      try {
        const input = amended ?? { given: toolCall.args, parsed: parsed.value };
        return pack(await handler({ ...request, ...approved.bind(request, input.given, input.parsed, proposalId) }));
      } catch (error) {
        if (!isGraphBubbleUp(error)) throw error;
        // Resuming would start the tool again from the beginning, and an approval covers only one start.
        throw new Error(`${name} paused the graph itself, which only a tool that is named in unguarded may do.`);
      }
    },
  });
  return { ok: true, ...call };
}

/**
 * Middleware that puts every tool of a LangChain agent behind a conversation. List it last: middleware after it
 * cannot change a call, swap its tool or repeat it. A call that needs approval interrupts the graph, which needs a
 * checkpointer. Once the gate has the answer, `advance` goes on.
 * @param chat - The conversation, or for an agent that serves many, a function that gives the one for a run.
 * @example createAgent({ model, tools, checkpointer, middleware: [guardMiddleware(chat)] })
 */
export function guardMiddleware(
  chat: Conversation | ((runtime: ToolCallRequest['runtime']) => Conversation),
  options: GuardMiddlewareOptions = {},
): AgentMiddleware {
  checkOptions('guardMiddleware', options, OPTIONS);
  const { pause = true, unguarded = [] } = options;
  const ready = new Map(
    Object.entries(options.tools ?? {}).map(([name, given]) => [
      name,
      typeof chat === 'function' ? given : offeredIn(chat, given),
    ]),
  );

  const chatOf = (runtime: ToolCallRequest['runtime']): Conversation =>
    typeof chat === 'function' ? chat(runtime) : chat;

  return createMiddleware({
    name: 'Countersign',
    tools: [...ready].map(declare),

    async wrapModelCall(request, handler) {
      for (const offered of request.tools) {
        if (Runnable.isRunnable(offered)) continue;
        const name = String(offered.name ?? Object(offered).type ?? Object.keys(offered)[0]);
        if (!unguarded.includes(name)) throw notGuarded(name, 'the provider runs this tool');
      }
      let shown = request;
      if (!isPlain(request.messages)) {
        const pauses = await pausesOf(() => chatOf(request.runtime), request.state.messages);
        const due = pauses.find(({ isDue }) => isDue);
        if (due) return copyOf(due.message);
        shown = { ...request, messages: shownToModel(request.messages, pauses) };
      }
      const reply = await handler(shown);
      fresh.add(reply);
      return reply;
    },

    async wrapToolCall(request, handler) {
      const { toolCall, state } = request;
      const { name, args, id = '' } = toolCall;
      const to = { name, tool_call_id: id };
      const asking = state.messages.findLast((message) => AIMessage.isInstance(message)) as AIMessage | undefined;
      if (unguarded.includes(name) && !ready.has(name)) {
        if (!asking || !isCopy(asking)) return handler(request);
        // Nothing would keep it from running a second time.
        const { content = RESULT_LOST, artifact, status } = earlierResultOf(state.messages, asking, toolCall) ?? {};
        return new ToolMessage({ ...to, content, artifact, status });
      }
      const conversation = chatOf(request.runtime);
      const callId = callIdOf(asking, toolCall, state.messages.length);
      const mayBeResumed = pause && asking !== undefined && !fresh.has(asking);
      const resumed = mayBeResumed ? orThrow(await resumingOf(conversation).findWaited(callId)).proposal : undefined;
      const continued = resumed
        ? undefined
        : await continuationIn(continuations, state.messages, isFromUser)?.refusal();

      const approved = approvedTool();
      const call: Result<GatedCall<Packed | string>> =
        continued ??
        ready.get(name)?.call(conversation, args) ??
        (await ownCall(conversation, request, handler, approved));
      const how = { callId, toolCallId: id, signal: request.runtime.signal };
      const outcome = !call.ok ? call : await (pause ? call.run({ ...how, ...WITHOUT_ASKING }) : runNow(call, how));
      const proposal = 'proposal' in outcome ? outcome.proposal : isStillOpen(outcome) && resumed;
      // `interrupt` first returns the values of earlier resumes, none of which is an approval, and then throws.
      while (proposal) interrupt({ type: 'countersign', proposal });
      const result =
        outcome.ok && typeof outcome.value !== 'string'
          ? unpack(outcome.value, to, outcome.note)
          : new ToolMessage({ ...to, content: outcomeText(outcome), status: outcome.ok ? 'success' : 'error' });
      if (resumed) {
        const continuation = new Continuation(conversation, [firstIdOf(asking as AIMessage) ?? resumed.id]);
        for (const message of messagesOf(result)) continuations.set(message, continuation);
      }
      await approved.report(result, outcome.ok ? undefined : outcome.message);
      return result;
    },
  });
}

/** The proposals that a result, or a chunk of a stream, is paused for. Answer them with `gate.approve`, `reject` or `amend`. */
export function waitingProposals(result: object): Proposal[] {
  const { __interrupt__: interrupts = [] } = result as { __interrupt__?: { value?: Partial<ProposalInterrupt> }[] };
  return interrupts.flatMap(({ value }) => (value?.type === 'countersign' && value.proposal) || []);
}
