import { type Refusal, refuse } from '../../core/result.js';
import type { CallOptions, Outcome } from '../channel/manifest.js';
import { eventFieldReader } from '../server-events.js';
import { APPROVALS_VERSION, NOT_SIGNED_IN } from './constants.js';
import type { ApprovalsClient } from './protocol.js';

/** Options for `httpApprovals`. */
export interface HttpApprovalsOptions {
  /**
   * The `fetch` that sends each request. Wrap the global one to add a token. A page's own cookies are sent without
   * this.
   */
  readonly fetch?: ((url: string | URL, init: RequestInit) => Promise<Response>) | undefined;
}

const CALL_TIMEOUT_MS = 35_000;

const UNREACHABLE = 'The server cannot be reached.';

function lost(signal: AbortSignal | undefined, message: string): Refusal<string> {
  return signal?.aborted
    ? refuse('cancelled', 'The call was cancelled. It may already have taken effect.')
    : refuse('closed', message);
}

/** Reads the handler's result. The response may come from a proxy or a sign-in page instead. */
async function outcomeOf(response: Response): Promise<Outcome> {
  const body = await response.json().catch(() => undefined);
  if (body?.ok === true ? 'value' in body : typeof body?.code === 'string' && body.ok === false) return body;
  if (response.status === 401 || response.status === 403 || response.type === 'opaqueredirect')
    return refuse('not_granted', NOT_SIGNED_IN);
  return refuse('closed', `The server gave no answer in the approval protocol (HTTP ${response.status}).`);
}

async function* eventsOf(body: NonNullable<Response['body']>): AsyncGenerator<Outcome> {
  const fieldsIn = eventFieldReader();
  // Not `for await`, which Safari's streams lack.
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let step = await reader.read(); !step.done; step = await reader.read()) {
      for (const { name, value } of fieldsIn(step.value)) if (name === 'data') yield JSON.parse(value);
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

/**
 * A client for the route at which `approvalsHandler` is mounted. It sends nothing twice, and follows no redirect.
 * @example
 * const inbox = createInbox(httpApprovals('/approvals'));
 */
export function httpApprovals(url: string | URL, options: HttpApprovalsOptions = {}): ApprovalsClient {
  const post = (command: string, input: unknown, signal: AbortSignal | undefined): Promise<Response> =>
    (options.fetch ?? fetch)(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ version: APPROVALS_VERSION, command, input }),
      redirect: 'manual',
      signal,
    });

  return {
    async call(command: string, input: unknown, { signal }: CallOptions = {}): Promise<Outcome> {
      const timeout = AbortSignal.timeout(CALL_TIMEOUT_MS);
      try {
        return await outcomeOf(await post(command, input, signal ? AbortSignal.any([signal, timeout]) : timeout));
      } catch {
        const cause = timeout.aborted ? 'The server gave no answer in 35 seconds.' : UNREACHABLE;
        return lost(signal, `${cause} An answer on its way may still have arrived.`);
      }
    },
    async *stream(command: string, input: unknown, { signal }: CallOptions = {}): AsyncGenerator<Outcome> {
      try {
        const response = await post(command, input, signal);
        const streams = response.headers.get('content-type')?.startsWith('text/event-stream');
        if (streams && response.body) yield* eventsOf(response.body);
        else yield await outcomeOf(response);
      } catch {
        yield lost(signal, UNREACHABLE);
      }
    },
  } as ApprovalsClient;
}
