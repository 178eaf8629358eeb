import { type FunctionTool, type RunContext, tool } from '@openai/agents';
import { prepareFunctionToolInput, setFunctionToolPreparedInput } from '@openai/agents-core/utils/internal';
import { CountersignError } from '../../core/errors.js';
import type { Result } from '../../core/result.js';
import type { Conversation } from '../../gate/conversation-api.js';
import { type GatedCall, outcomeText, type ResultTraits } from '../shared/call.js';
import { findCall, proposeNewCall, runNewCommand, type StoredCall } from '../shared/call-id.js';
import { startNewCall } from '../shared/kept-history.js';
import { invalidInput, parseArguments, parsedCall } from '../shared/parsed-call.js';
import {
  approvalStateOf,
  approvalStateOnResume,
  orThrow,
  runNow,
  toolRequiresApproval,
  UNAPPROVED,
} from '../shared/pause.js';
import { isReadyTool, type ReadyTool } from '../tools/ready-tool.js';
import { isMcpError } from './mcp.js';
import { checkAgent, register } from './registry.js';
import { answersIn, beforeModel, continuationOf, refusalOfNewCall } from './resumed.js';

/** The settings that every tool wrapper needs. */
export interface GuardSettings {
  readonly chat: Conversation;
  readonly pause: boolean;
  readonly unguarded: readonly string[];
}

type Details = Parameters<FunctionTool['invoke']>[2];
type Prepared = NonNullable<ReturnType<typeof prepareFunctionToolInput>>;

/** A call, with the tool's own check of whether it needs approval. */
type Call = GatedCall & { readonly prepared?: Prepared; asks?(id: string): Promise<boolean> };

/** What one tool has seen of one run, in this process. */
interface Seen {
  /** How many model requests the run had made when the tool was last offered. */
  offeredAt?: number;
  /**
   * Keyed by the model's call id: how the gate stored it, the number of requests made by then, whether the tool itself
   * requires approval, and the input.
   */
  readonly calls: Map<
    string,
    StoredCall & { at: number; isNew: boolean; asks: boolean; prepared: Prepared | undefined }
  >;
}

/**
 * Parses an input as the SDK does. The tool's function gets this same result, because a default such as a random id
 * differs on each parse.
 */
function prepare(source: FunctionTool, value: unknown): Prepared {
  const input = JSON.stringify(value);
  return prepareFunctionToolInput(source, input) ?? ({ input, result: { success: true, value } } as Prepared);
}

/** How the SDK's default `errorFunction` begins the text that it returns in place of a tool's error. */
const FAILED = 'An error occurred while running the tool.';

function traitsOf(source: FunctionTool): ResultTraits {
  // The SDK drops an MCP tool's annotations, and its one visible trace is this function, which few other tools have.
  const openWorld = source.customDataExtractor !== undefined;
  function resultOf(result: unknown): { readonly result: unknown } | undefined {
    const isError = typeof result === 'string' ? result.startsWith(FAILED) : openWorld && isMcpError(result);
    return isError === undefined ? undefined : { result: isError ? { isError } : result };
  }
  return { openWorld, resultOf };
}

const isContent = (value: unknown): boolean => ['text', 'image', 'file'].includes(Object(value).type);

function withNote(note: string, value: unknown): unknown {
  const parts = [value].flat();
  return parts.length > 0 && parts.every(isContent)
    ? [{ type: 'text', text: note }, ...parts]
    : outcomeText({ ok: true, note, value });
}

/** Wraps a function tool, or makes one of a ready tool. */
export function guardFunctionTool(
  name: string,
  source: FunctionTool | ReadyTool,
  setting: GuardSettings,
): FunctionTool {
  const { chat, pause, unguarded } = setting;
  const own = isReadyTool(source) ? undefined : source;
  const runs = new WeakMap<RunContext, Seen>();

  function seenOf(context: RunContext): Seen {
    const seen = runs.get(context) ?? { calls: new Map() };
    runs.set(context, seen);
    return seen;
  }

  function callOf(input: unknown, context: RunContext, details: Details = {}, earlier?: Prepared): Result<Call> {
    if (isReadyTool(source)) return source.call(chat, input);
    let prepared = earlier?.input === JSON.stringify(input) ? earlier : prepare(source, input);
    const parsed = prepared.result;
    if (!parsed.success) return invalidInput(name, parsed.error);
    const call = parsedCall(chat, {
      traits: traitsOf(source),
      name,
      input: parsed.value,
      parse(amended) {
        prepared = prepare(source, amended);
        return prepared.result;
      },
      // The SDK keeps state by the identity of `details`, so the input and the gate's signal go with that very object.
      execute(_, { signal, proposalId }) {
        setFunctionToolPreparedInput(details, prepared);
        return source.invoke(context, prepared.input, Object.assign(details, { signal, proposalId }));
      },
    });
    const asks = (id: string) => toolRequiresApproval(() => source.needsApproval(context, parsed.value as never, id));
    return { ok: true, ...call, asks, prepared };
  }

  const outer = tool({
    name,
    description: source.description,
    parameters: { ...(isReadyTool(source) ? source.jsonSchema : source.parameters) } as never,
    strict: false,

    async isEnabled({ runContext, agent }) {
      checkAgent(agent, unguarded);
      await beforeModel(runContext);
      seenOf(runContext).offeredAt = answersIn(runContext);
      return own ? own.isEnabled(runContext, agent) : true;
    },

    async needsApproval(context, input, id = '') {
      const call = callOf(input, context);
      if (!call.ok || (await refusalOfNewCall(context, id))) return false;
      const { offeredAt, calls } = seenOf(context);
      const at = answersIn(context);
      // This is asked again on a resume. A call is new only if the model has answered since the tool was offered.
      const seenBefore = calls.get(id)?.at === at || context.isToolApproved({ toolName: name, callId: id });
      const isNew = offeredAt !== undefined && at > offeredAt && !seenBefore;
      const asks = (await call.asks?.(id)) ?? false;
      let stored: StoredCall = {};
      if (!isNew) stored = await findCall(chat, call, id);
      else if (pause || asks)
        stored = await (call.confined ? runNewCommand(chat, call, id) : proposeNewCall(chat, call, id, asks));
      calls.set(id, { ...stored, at, isNew, asks, prepared: call.prepared });
      const state = pause ? await approvalStateOnResume(call, stored, asks) : approvalStateOf(stored, asks);
      return state.waiting !== undefined;
    },

    async execute(input, given, details) {
      const context = given as RunContext;
      const id = details?.toolCall?.callId;
      const seen = id === undefined ? undefined : seenOf(context).calls.get(id);
      const call = callOf(input, context, details, seen?.prepared);
      if (!call.ok) return call.message;
      const continued = id === undefined ? undefined : await refusalOfNewCall(context, id);
      const repeat = continued ?? (seen?.isNew ? await startNewCall(chat, call.action) : undefined);
      if (repeat) return repeat.message;
      const found = id === undefined || (seen && !seen.asks) ? undefined : await findCall(chat, call, id);
      // The gate would run what the policy allows, because it does not know that the tool itself requires approval.
      const isUnapproved =
        found && approvalStateOf(found, true).waiting && (seen?.asks ?? (await call.asks?.(id as string)));
      const filed = seen ?? found;
      // If the store has just failed, no proposal was found, and the run must still ask.
      const ask = found && !found.proposal && (seen?.asks ?? (await call.asks?.(id as string)));
      const how = { callId: filed?.callId, ask, reservation: filed?.reservation, signal: details?.signal };
      const wasAllowed = pause && seen !== undefined && seen.callId === undefined && !ask;
      const outcome = isUnapproved
        ? UNAPPROVED
        : (seen?.outcome ?? (await runNow(call, how, wasAllowed ? chat : undefined)));
      if (id !== undefined && !seen?.isNew && (filed?.proposal || filed?.failure))
        continuationOf(chat, context, { callId: id, proposal: filed.proposal }).note(outcome);
      if (!outcome.ok) return outcome.message;
      return outcome.note === undefined ? outcome.value : withNote(outcome.note, outcome.value);
    },

    errorFunction(_, error) {
      if (error instanceof CountersignError) throw error;
      return invalidInput(name, error).message;
    },
  }) as FunctionTool;

  const { invoke, needsApproval, isEnabled } = outer;
  const guarded = own ? { ...own, invoke, needsApproval, isEnabled } : outer;
  return register(guarded, async (item, context, waking) => {
    if (item.type !== 'function_call') return {};
    // The SDK pauses for arguments that are not a JSON object, without asking the hook.
    const input = parseArguments(item.arguments);
    const call = input ? callOf(input, context) : invalidInput(name, 'must be a JSON object');
    if (!call.ok) return { refusal: call.message };
    const stored = await findCall(chat, call, item.callId);
    if (stored.failure) orThrow(stored.failure);
    const asks = (await call.asks?.(item.callId)) ?? false;
    return waking ? approvalStateOnResume(call, stored, asks) : approvalStateOf(stored, asks);
  });
}
