import * as z from 'zod';
import { CountersignError } from '../../core/errors.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import type { Gate } from '../../gate/gate-api.js';
import { checkOptions } from '../../gate/options.js';
import { personSchema } from '../../gate/steps/answer.js';
import type { Outcome } from '../channel/manifest.js';
import { MAX_FRAME_LENGTH } from '../channel/wire.js';
import { isRunRequest } from '../loopback/run-request.js';
import { APPROVALS_VERSION } from './constants.js';
import type { ApprovalsUpdate } from './protocol.js';
import { type ApprovalsServiceOptions, approvalsService, callerOf, type Reviewer } from './service.js';

/** What `approvalsHandler` takes. */
export interface ApprovalsHandlerOptions<Context = void> extends ApprovalsServiceOptions {
  /** Says who sent a request, from its cookies or headers; or nothing, which refuses it. Leave the body unread. */
  readonly authenticate: (
    request: Request,
    context: Context,
  ) => Reviewer | null | undefined | Promise<Reviewer | null | undefined>;
  /** Other origins whose pages may call, such as `https://app.example.com`. The CORS headers are yours to add. */
  readonly origins?: readonly string[] | undefined;
  /** How long a watch lasts before its client must reconnect, and so be authenticated again. A minute by default. */
  readonly watchMs?: number | undefined;
}

const callback = z.custom((value) => typeof value === 'function', 'must be a function');
const origin = z.string().refine((text) => URL.parse(text)?.origin === text, 'must be an origin, with no path');
const optionsSchema = z.strictObject({
  authenticate: callback,
  onError: callback.optional(),
  origins: z.array(origin).optional(),
  watchMs: z.int().positive().optional(),
});
// Strict, because a misspelt `scope` would put someone in the wrong tenant.
const reviewerSchema = z.strictObject({
  by: personSchema,
  scope: z.string().optional(),
  role: z.enum(['reviewer', 'viewer']).optional(),
});
const bodySchema = z.strictObject({ version: z.number(), command: z.string(), input: z.unknown().optional() });

const HEADERS = { 'cache-control': 'no-store, no-transform', 'x-content-type-options': 'nosniff' };
const NOT_A_CALL = refuse('bad_frame', 'Send a POST of application/json: { version, command, input }.');
const STATUSES: Readonly<Record<string, number>> = {
  bad_frame: 400,
  invalid: 400,
  invalid_input: 400,
  unknown_command: 400,
  unsupported_version: 400,
  not_granted: 403,
  not_an_approver: 403,
  not_found: 404,
  frame_too_large: 413,
  failed: 500,
  store_failed: 503,
  timeout: 504,
};

function reply(outcome: Outcome, status = outcome.ok ? 200 : (STATUSES[outcome.code] ?? 409)): Response {
  return Response.json(outcome, { status, headers: HEADERS });
}

/** Whether a browser sent this for another origin's page. `Sec-Fetch-Site` is still right behind a proxy. */
function isForeign({ headers, url }: Request, origins: readonly string[]): boolean {
  const [from, site] = [headers.get('origin'), headers.get('sec-fetch-site')];
  if (from !== null && origins.includes(from)) return false;
  if (site !== null) return site !== 'same-origin';
  return from !== null && URL.parse(from)?.host !== (headers.get('host') ?? new URL(url).host);
}

async function readCall(request: Request): Promise<Result<z.infer<typeof bodySchema>, string>> {
  let bytes = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > MAX_FRAME_LENGTH) controller.terminate();
      else controller.enqueue(chunk);
    },
  });
  const body = await new Response(request.body?.pipeThrough(bounded)).json().catch(() => undefined);
  if (bytes > MAX_FRAME_LENGTH) return refuse('frame_too_large', `The body is larger than ${MAX_FRAME_LENGTH} bytes.`);
  if (typeof body?.version === 'number' && body.version !== APPROVALS_VERSION) {
    const versions = `version ${APPROVALS_VERSION} of the approval protocol, and the client version ${body.version}`;
    return refuse('unsupported_version', `The server speaks ${versions}. Update or reload the older one.`);
  }
  const { data } = bodySchema.safeParse(body);
  return data ? { ok: true, ...data } : NOT_A_CALL;
}

/** Sends a watch as server-sent events, which proxies know not to hold back. */
function eventStream(open: (signal: AbortSignal) => AsyncGenerator<Outcome>, request: Request, ms: number): Response {
  const stop = new AbortController();
  const updates = open(stop.signal);
  const deadline = Date.now() + ms;
  const encoder = new TextEncoder();
  const finish = (): void => {
    stop.abort();
    void updates.return(undefined);
  };
  if (request.signal.aborted) finish();
  request.signal.addEventListener('abort', finish);
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { value: outcome } = await updates.next();
      if (outcome) controller.enqueue(encoder.encode(`data: ${JSON.stringify(outcome)}\n\n`));
      // It ends only where it can be resumed, or a slow client would never get past the start.
      if (outcome?.ok && (Date.now() < deadline || (outcome.value as ApprovalsUpdate).cursor === undefined)) return;
      finish();
      controller.close();
    },
    cancel: finish,
  });
  return new Response(body, {
    headers: { ...HEADERS, 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' },
  });
}

function turnAway(request: Request, origins: readonly string[]): Refusal<string> | undefined {
  if (isRunRequest(request)) return refuse('not_granted', "An agent's address cannot be used for approvals.");
  if (isForeign(request, origins)) return refuse('not_granted', 'A page from another origin may not use approvals.');
  // No form can send this type, and no other origin's script can without the server's leave.
  const json = /^application\/json\s*(?:;|$)/i.test(request.headers.get('content-type') ?? '');
  return request.method === 'POST' && json ? undefined : NOT_A_CALL;
}

/**
 * Serves a gate's approvals as a Web handler, on one POST route of any path.
 * @throws `invalid_option` without `authenticate`.
 * @example export const POST = approvalsHandler(gate, { authenticate: (request) => reviewerOf(request) });
 */
export function approvalsHandler<Context = void>(
  gate: Gate,
  options: ApprovalsHandlerOptions<Context>,
): (request: Request, context: Context) => Promise<Response> {
  if (typeof options?.authenticate !== 'function') {
    const fix = 'Pass a function that gives { by, scope } for a signed-in person, and nothing for anyone else.';
    throw new CountersignError('invalid_option', 'approvalsHandler.authenticate', 'it is required', fix);
  }
  checkOptions(optionsSchema, options, 'approvalsHandler');
  const { authenticate, origins = [], watchMs = 60_000 } = options;
  const { onError = (error) => console.error('An approvals request failed:', error) } = options;
  const service = approvalsService(gate, { onError });

  async function respond(request: Request, context: Context): Promise<Response> {
    const refusal = turnAway(request, origins);
    if (refusal) return reply(refusal);
    const reviewer = await authenticate(request, context);
    if (!reviewer) return reply(refuse('not_granted', 'You are not signed in.'), 401);
    checkOptions(reviewerSchema, reviewer, 'authenticate()');
    const call = await readCall(request);
    if (!call.ok) return reply(call);
    const caller = callerOf(reviewer);
    if (call.command !== 'watch') return reply(await service.call(caller, call.command, call.input));
    return eventStream((signal) => service.stream(caller, 'watch', call.input, { signal }), request, watchMs);
  }

  return (request, context) =>
    respond(request, context).catch((error) => {
      onError(error);
      return reply(refuse('failed', 'The request failed. The host has the details.'));
    });
}
