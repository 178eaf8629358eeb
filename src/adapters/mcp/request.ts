import { messageOf } from '../../core/errors.js';
import { isPlainObject } from '../../core/json.js';
import type { Conversation, RunOptions, RunResult } from '../../gate/conversation-api.js';
import { CannotRun } from '../../gate/kinds/handler.js';
import type { Approver } from '../../gate/options.js';
import type { Review } from '../../proposals/review.js';
import { redact } from '../../redaction/redactor.js';
import { type GatedCall, hostCall } from '../shared/call.js';
import type { ReadyTools } from '../tools/ready-tool.js';
import { decodeBlobs } from './blobs.js';
import { callIdIn, errorResult, finalResult, type Recheck, resumable, toolResult } from './calls.js';
import type { Catalogue } from './catalogue.js';
import { answerFrom, formFor, inputRequired, type RoundState, roundStateOf, showsForms } from './elicitation.js';
import type { Fields } from './fields.js';
import { INTERNAL_ERROR, type Reply, splitOpaque } from './messages.js';

/** On the 2026 protocol, every request says this in its `_meta`. */
const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
const NO_ANSWER =
  'This needs approval, and the client closed the form with no answer, so nothing ran. Tell the user. They can allow the call in the policy, or start countersign mcp with --store and answer there.';

/** Makes a request of our own to the server. */
export type AskServer = (method: string, params: Fields) => Promise<Reply>;

/**
 * Normalises a tool's input so that the policy and the server read it the same way, and may return a check that its
 * files have not changed.
 */
export type Prepare = (name: string, input: Fields, ask: AskServer) => Promise<{ input: Fields; recheck?: Recheck }>;

/** How a server's calls are guarded. */
export interface Guard {
  readonly chat: Conversation;
  readonly catalogue: Catalogue;
  readonly elicitAs?: string | undefined;
  readonly tools?: ReadyTools | undefined;
  readonly prepare?: Prepare | undefined;
  /** Whether only the client's form can answer, as there is no inbox. */
  readonly formOnly?: boolean | undefined;
}

/** One request from the client, with the functions that reach the server and the client. */
export interface Exchange {
  readonly method: string;
  readonly params: Fields;
  readonly signal: AbortSignal;
  /** What the client declared when it connected, on the older protocols. */
  readonly capabilities: Fields | undefined;
  /** Passes the request on with these parameters. */
  forward(params: Fields): Promise<Reply>;
  askServer: AskServer;
  askClient(method: string, params: Fields, signal: AbortSignal): Promise<Reply>;
}

/** Whether a request goes through the gate: a tool call, or the reading of a resource that is a file. */
export function isGated(method: string | undefined, params: Fields | undefined): boolean {
  if (method !== 'resources/read') return method === 'tools/call';
  return URL.canParse(params?.uri) && new URL(params?.uri).protocol === 'file:';
}

type Send = (changed: Fields) => Promise<Reply>;
type Called = GatedCall<Reply> & { recheck?: Recheck };

function fileRead(chat: Conversation, uri: string, send: Send): Called | string {
  const { host, pathname, search, hash } = new URL(uri);
  // A server's `{+path}` template treats the query and fragment as part of the path, as in `a?/../.env`.
  if (/[/\\]|%2f|%5c/i.test(search + hash)) return 'Nothing ran: a file address cannot have a slash after ? or #.';
  const path = decodeURIComponent(host ? `//${host}${pathname}` : pathname.replace(/^\/(?=[a-z]:)/i, ''));
  const action = { kind: 'read', path } as const;
  const read = (stored: typeof action): Promise<Reply> => {
    if (stored.path !== path) throw new CannotRun('An amendment cannot change which resource is read.');
    return send({});
  };
  return { action, run: (options) => chat.run(action, read, options) };
}

/** The call that a `tools/call` request stands for, or why there is none. */
async function toolCall(
  { chat, catalogue, tools, prepare }: Guard,
  exchange: Exchange,
  send: Send,
): Promise<Called | string> {
  const { name, arguments: given = {}, _meta } = exchange.params;
  if (typeof name !== 'string' || !isPlainObject(given)) return 'A call needs a name, and an object as its arguments.';
  const ready = tools && Object.hasOwn(tools, name) ? tools[name]?.call(chat, given) : undefined;
  if (ready && !ready.ok) return ready.message;
  if (ready) {
    const run = async (options?: RunOptions): Promise<RunResult<Reply>> => {
      const done = await ready.run(options);
      return done.ok ? { ...done, value: { result: { content: [{ type: 'text', text: done.value }] } } } : done;
    };
    return { action: ready.action, run };
  }
  const ask: AskServer = (method, params) => {
    const { progressToken: _, ...envelope } = _meta ?? {};
    return exchange.askServer(method, { ...params, _meta: envelope });
  };
  const fault = await catalogue.faultIn(name, given, async (params) => (await ask('tools/list', params)).result);
  if (fault) return fault;
  try {
    const { input, recheck } = (await prepare?.(name, given, ask)) ?? { input: given };
    const traits = {
      openWorld: catalogue.isOpenWorld(name),
      resultOf: (reply: unknown) => finalResult((reply as Reply).result),
    };
    return { ...hostCall(chat, name, input, (stored) => send({ arguments: stored }), traits), recheck };
  } catch (error) {
    return redact(`Nothing ran: ${messageOf(error)}`).text;
  }
}

/** The asking of a client's user, in a form. */
interface Form {
  readonly options: RunOptions;
  /** On the 2026 protocol: the review that the reply must put to the client. */
  toShow(): Review | undefined;
  /** Whether the client closed the form with no answer. */
  wasDismissed(): boolean;
}

function askInForm(exchange: Exchange, by: string, state: RoundState | undefined, formOnly: boolean): Form {
  const { params } = exchange;
  const answersByRepeating = params._meta?.[CAPABILITIES] !== undefined;
  const withdrawn = new AbortController();
  let toShow: Review | undefined;
  let dismissed = false;
  const approver: Approver = async ({ review, signal }) => {
    let filled: Fields | undefined;
    if (!answersByRepeating) {
      const form = formFor(review);
      filled = (await exchange.askClient(form.method, form.params, signal)).result;
    } else if (review.kind === 'connection') {
      // The call would have to end for the client to answer, and the command is still running.
      throw new Error('this client cannot be asked while a command runs');
    } else if (state?.digest === review.digest && params.inputResponses?.countersign) {
      // An answer counts only for the review that it was given to.
      filled = params.inputResponses.countersign;
    } else {
      toShow = review;
      return { decision: 'defer' };
    }
    const answer = answerFrom(filled, by, review.digest);
    dismissed = answer === undefined && !signal.aborted;
    if (dismissed && formOnly) withdrawn.abort();
    return answer ?? { decision: 'defer' };
  };
  const signal = formOnly ? AbortSignal.any([exchange.signal, withdrawn.signal]) : exchange.signal;
  return {
    options: { approver, signal, ...(answersByRepeating && { wait: false }) },
    toShow: () => toShow,
    wasDismissed: () => dismissed,
  };
}

/** Takes a request through the gate, and gives the reply for the client. */
export async function answerRequest(guard: Guard, exchange: Exchange): Promise<Reply> {
  const { method, params, signal } = exchange;
  const envelope = params._meta?.[CAPABILITIES];
  const state = roundStateOf(params);
  const { requestState, inputResponses, ...plain } = params;
  const inner = state
    ? { requestState: state.inner?.requestState, inputResponses: state.inner?.inputResponses }
    : { requestState, inputResponses };
  const complete = (result: Fields): Reply => ({ result: envelope ? { resultType: 'complete', ...result } : result });
  const takesToolResult = method === 'tools/call' && params.task === undefined;
  const refusal = (result: Fields): Reply =>
    takesToolResult ? complete(result) : { error: { code: INTERNAL_ERROR, message: result.content[0].text } };

  let recheck: Recheck | undefined;
  let stale: string | undefined;
  let opaque: Fields = {};
  const send: Send = async (changed) => {
    stale = recheck?.();
    if (stale) throw new Error(stale);
    const round = (inner.requestState ?? inner.inputResponses) === undefined ? {} : inner;
    const { result, error } = await exchange.forward({ ...plain, ...round, ...changed });
    if (!result) return { error };
    const parts = splitOpaque(result);
    opaque = parts.opaque;
    return { result: decodeBlobs(parts.rest) };
  };
  const call = method === 'tools/call' ? await toolCall(guard, exchange, send) : fileRead(guard.chat, params.uri, send);
  if (typeof call === 'string') return refusal(errorResult(call));

  const by = showsForms(envelope ?? exchange.capabilities) ? guard.elicitAs : undefined;
  const form = by === undefined ? undefined : askInForm(exchange, by, state, guard.formOnly === true);
  const given = { callId: state?.callId ?? callIdIn(params), recheck: call.recheck };
  const outcome = await resumable(guard.chat, call.action, given, async ({ callId, ...waiting }) => {
    recheck = waiting.recheck;
    // The gate keeps the result of each call that has an id, which is wasteful if the call can never be repeated.
    const isOneOff = guard.formOnly && !envelope && given.callId === undefined;
    const first = await call.run({ callId: isOneOff ? undefined : callId, signal, ...form?.options });
    if (first.ok || !form?.wasDismissed()) return first;
    if (guard.formOnly) return { ok: false, code: 'cancelled', message: NO_ANSWER };
    // As for a client that shows no forms, the gate's own approver and `wait` now apply.
    return first.code === 'pending' ? call.run({ callId, signal }) : first;
  });

  const toShow = form?.toShow();
  if (!outcome.ok && outcome.code === 'pending' && toShow)
    return { result: inputRequired(toShow, outcome.callId, inner) };
  if (!outcome.ok) return refusal(stale ? errorResult(stale) : toolResult(outcome));
  const { result, error } = outcome.value;
  return result ? complete(toolResult({ ...outcome, value: { ...result, ...opaque } })) : { error };
}
