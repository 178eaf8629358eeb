import { asSchema, type FlexibleSchema, jsonSchema } from 'ai';
import { isPlainObject } from '../../core/json.js';
import type { Refusal, RefusalCode, Result } from '../../core/result.js';
import type { Conversation, RunOptions, RunResult } from '../../gate/conversation-api.js';
import { type GatedCall, isOpenWorld, outcomeText, valueData } from '../shared/call.js';
import { findCall, proposeNewCall, runNewCommand } from '../shared/call-id.js';
import { Continuation, continuationIn } from '../shared/continuation.js';
import { startNewCall } from '../shared/kept-history.js';
import { parsedCall } from '../shared/parsed-call.js';
import {
  type ApprovalState,
  approvalStateOf,
  approvalStateOnResume,
  orThrow,
  runNow,
  toolRequiresApproval,
  UNAPPROVED,
} from '../shared/pause.js';
import { isReadyTool, type ReadyTool } from '../tools/ready-tool.js';
import { answeredBy, isResumed, type Message } from './history.js';

/** What a guarded tool throws for a call that did not happen. The SDK gives its message to the model, and goes on. */
export class ToolRefusal extends Error {
  override readonly name = 'ToolRefusal';

  constructor(
    /** The gate's code. */
    readonly code: RefusalCode,
    message: string,
  ) {
    super(message);
  }
}

/** What the SDK passes beside an input. */
export interface CallOptions {
  readonly toolCallId: string;
  readonly messages: readonly Message[];
  readonly abortSignal?: AbortSignal | undefined;
  readonly proposalId?: string;
}

interface ModelOutput {
  readonly type: string;
  readonly value?: unknown;
}

/** A tool of the SDK's, in either version, as far as the adapter reads it. */
export interface SdkTool {
  readonly inputSchema: FlexibleSchema<unknown>;
  readonly outputSchema?: unknown;
  /** The SDK's MCP client puts its own name and the tool's annotations here. */
  readonly metadata?: { readonly clientName?: unknown; readonly annotations?: unknown };
  readonly needsApproval?: boolean | ((input: unknown, options: CallOptions) => unknown);
  onInputAvailable?(call: CallOptions & { readonly input: unknown }): unknown;
  execute(input: unknown, options: CallOptions): unknown;
  toModelOutput?(result: { toolCallId: string; input: unknown; output: unknown }): Promise<ModelOutput> | ModelOutput;
}

/** A wrapped tool, with the way to find a paused call of it. */
export interface Guarded {
  readonly tool: SdkTool;
  /** `resuming` says that the run is about to go on. */
  find(input: unknown, options: CallOptions, resuming: boolean): Promise<ApprovalState>;
}

/** The runs that were resumed in this process, each by the message that resumed it. */
const continuations = new WeakMap<object, Continuation>();

/** Notes that a run resumes with this message. */
export function markResuming(chat: Conversation, message: Message): Continuation {
  const continuation = continuations.get(message) ?? new Continuation(chat, answeredBy(message));
  continuations.set(message, continuation);
  return continuation;
}

const continuationFor = ({ messages }: CallOptions): Continuation | undefined =>
  continuationIn(continuations, messages, ({ role }) => role === 'user');

const STILL_PAUSED =
  'The run was resumed before the gate had all the approvals for this call, so it stays paused. Resume it again once they are recorded.';

/** The field of an output that holds the note about an amendment. */
const NOTE = 'amendedByPerson';

/**
 * The output with the note in it, if that keeps its type. The output is all that a UI message keeps of a result, so
 * later turns would otherwise take the model's own input for what ran.
 */
function outputWithNote(tool: SdkTool, output: unknown, note: string): unknown {
  if (tool.outputSchema) return undefined;
  if (isPlainObject(output)) return { ...output, [NOTE]: note };
  const isText = (typeof output === 'string' || output === undefined) && !tool.toModelOutput;
  return isText ? outcomeText({ ok: true, note, value: output }) : undefined;
}

/** For a tool that yields, returns only its last value. The earlier ones would reach the stream unredacted. */
async function finalOf(output: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(output))) return output;
  let last: unknown;
  for await (const value of output as AsyncIterable<unknown>) last = value;
  return last;
}

function withNote(note: string, output: ModelOutput): ModelOutput {
  return output.type === 'content'
    ? { ...output, value: [{ type: 'text', text: note }, ...(output.value as unknown[])] }
    : { type: 'text', value: outcomeText({ ok: true, note, value: output.value }) };
}

function callOf(
  chat: Conversation,
  name: string,
  source: SdkTool | ReadyTool,
  input: unknown,
  options: CallOptions,
): Result<GatedCall> {
  if (isReadyTool(source)) return source.call(chat, input);
  const isMcp = source.metadata?.clientName !== undefined || '_meta' in source;
  const call = parsedCall(chat, {
    traits: { openWorld: isMcp && isOpenWorld(source.metadata?.annotations) },
    name,
    input,
    parse: (value) => asSchema(source.inputSchema).validate?.(value) ?? { success: true, value },
    execute: (amended, handlerCall) =>
      finalOf(
        source.execute(amended ? amended.parsed : input, {
          ...options,
          proposalId: handlerCall.proposalId,
          // A getter, since making a signal is slow and most tools never read it.
          get abortSignal() {
            return handlerCall.signal;
          },
        }),
      ),
  });
  return { ok: true, ...call };
}

/** Wraps one tool. It pauses through `needsApproval`, the one hook that versions 6 and 7 share. */
export function guardTool(chat: Conversation, name: string, source: SdkTool | ReadyTool, pause: boolean): Guarded {
  const own = isReadyTool(source) ? undefined : source;
  // All are keyed by the input, which the SDK hands from one hook to the next as the same object.
  const filings = new WeakMap<object, RunOptions>();
  const outcomes = new WeakMap<object, RunResult | Refusal | undefined>();
  const signals = new WeakMap<object, AbortSignal | undefined>();
  const notes = new WeakMap<object, string>();

  async function asks(input: unknown, options: CallOptions): Promise<boolean> {
    const predicate = own?.needsApproval;
    return typeof predicate === 'function' ? toolRequiresApproval(() => predicate(input, options)) : Boolean(predicate);
  }

  async function find(input: unknown, options: CallOptions, resuming: boolean): Promise<ApprovalState> {
    const call = callOf(chat, name, source, input, options);
    if (!call.ok) return { refusal: call.message };
    const stored = await findCall(chat, call, options.toolCallId);
    if (stored.failure) orThrow(stored.failure);
    const wanted = await asks(input, options);
    return resuming ? approvalStateOnResume(call, stored, wanted) : approvalStateOf(stored, wanted);
  }

  const tool: SdkTool = {
    ...(isReadyTool(source)
      ? {
          description: source.description,
          inputSchema: jsonSchema(() => source.jsonSchema),
          // A confined command runs in `needsApproval`, which is not given the run's signal.
          onInputAvailable: ({ input, abortSignal }) => void signals.set(Object(input), abortSignal),
        }
      : source),

    async needsApproval(input, options) {
      if (isResumed(options.messages, options.toolCallId)) {
        // Whatever `execute` gave would become the call's result, so only an error here keeps the run paused.
        if ((await find(input, options, false)).waiting) throw new ToolRefusal('pending', STILL_PAUSED);
        // Version 6 drops an approved call unless this is still true.
        return true;
      }
      if (await continuationFor(options)?.refusal()) return false;
      const wanted = await asks(input, options);
      if (!pause && !wanted) return false;
      const call = callOf(chat, name, source, input, options);
      if (!call.ok) return false;
      const filed = await (call.confined
        ? runNewCommand(chat, call, options.toolCallId, signals.get(Object(input)))
        : proposeNewCall(chat, call, options.toolCallId, wanted));
      outcomes.set(Object(input), filed.outcome);
      // If the store has just failed, no proposal was stored, and the run must still ask.
      filings.set(Object(input), { callId: filed.callId, ask: wanted, reservation: filed.reservation });
      return approvalStateOf(filed, wanted).waiting !== undefined;
    },

    async execute(input, options) {
      const call = callOf(chat, name, source, input, options);
      if (!call.ok) throw new ToolRefusal(call.code, call.message);
      const { messages, toolCallId } = options;
      const resumed = isResumed(messages, toolCallId) ? await findCall(chat, call, toolCallId) : undefined;
      const continuation = resumed ? markResuming(chat, messages.at(-1) as Message) : continuationFor(options);
      const repeat = resumed ? undefined : ((await continuation?.refusal()) ?? (await startNewCall(chat, call.action)));
      if (repeat) throw new ToolRefusal(repeat.code, repeat.message);
      // The gate would run what the policy allows, because it does not know that the tool itself requires approval.
      if (resumed && approvalStateOf(resumed, true).waiting && (await asks(input, options)))
        throw new ToolRefusal(UNAPPROVED.code, UNAPPROVED.message);
      const filing = resumed
        ? { callId: resumed.callId, ask: !resumed.proposal && (await asks(input, options)) }
        : filings.get(Object(input));
      const wasAllowed = pause && filing !== undefined && filing.callId === undefined && !filing.ask;
      const outcome =
        outcomes.get(Object(input)) ??
        (await runNow(call, { ...filing, signal: options.abortSignal }, wasAllowed ? chat : undefined));
      if (resumed) continuation?.note(outcome);
      if (!outcome.ok) throw new ToolRefusal(outcome.code, outcome.message);
      if (!own) return outcomeText(outcome);
      if (outcome.note === undefined) return outcome.value;
      const noted = outputWithNote(own, outcome.value, outcome.note);
      if (noted === undefined) notes.set(Object(input), outcome.note);
      return noted ?? outcome.value;
    },

    async toModelOutput(result) {
      let { output } = result;
      let note = notes.get(Object(result.input));
      if (isPlainObject(output) && NOTE in output) ({ [NOTE]: note, ...output } = output as { [NOTE]: string });
      const shown = own?.toModelOutput
        ? await own.toModelOutput({ ...result, output })
        : typeof output === 'string'
          ? { type: 'text', value: output }
          : { type: 'json', value: valueData(output) };
      return note === undefined ? shown : withNote(note, shown);
    },
  };

  return { tool, find };
}
