import * as z from 'zod';
import type { FetchAction } from '../../core/action.js';
import { guardedFetch } from '../../transport/endpoints/guarded-fetch.js';
import { lines, optional, readyTool, worded } from './ready-tool.js';

const MAX_BYTES = 4 * 1024 * 1024;
const MAX_CHARACTERS = 100_000;
const TOTAL_MS = 120_000;

/** What `fetchTool` takes. */
export interface FetchToolOptions {
  /** The `fetch` underneath. The global one by default. */
  readonly fetch?: typeof fetch | undefined;
}

interface Fetched {
  readonly status: number;
  readonly location?: string | undefined;
  readonly text?: string;
}

async function send(action: FetchAction, signal: AbortSignal, underneath: typeof fetch): Promise<Fetched> {
  const { origin } = new URL(action.url);
  let redirect: Fetched | undefined;
  // The gate has let this request through, which stands for consent to its origin.
  const guarded = guardedFetch(origin, {
    consented: [origin],
    maxBytes: MAX_BYTES,
    totalMs: TOTAL_MS,
    async fetch(url, init) {
      const response = await underneath(url, init);
      const location = response.status >= 300 && response.status < 400 && response.headers.get('location');
      if (location) redirect = { status: response.status, location: URL.parse(location, action.url)?.href };
      return response;
    },
  });
  if (!guarded.ok) throw new Error(guarded.message);
  if (guarded.endpoint.linkLocal) throw new Error('This tool sends nothing to a link-local address.');
  const { url, method, headers, body } = action;
  try {
    const response = await guarded.fetch(url, { method: method?.toUpperCase(), headers, body, signal });
    const text = await response.text();
    return { status: response.status, text: text.includes('\0') ? 'The body is not text.' : text };
  } catch (error) {
    // Where it leads is another request, for the policy to judge.
    if (redirect) return redirect;
    throw error;
  }
}

function words({ status, location, text = '' }: Fetched): string {
  return lines(
    `HTTP ${status}`,
    location && `It redirects to ${location}. Fetch that to follow it.`,
    text.length > MAX_CHARACTERS && `Showing the first ${MAX_CHARACTERS} of ${text.length} characters.`,
    text && `\n${text.slice(0, MAX_CHARACTERS).toWellFormed()}`,
  );
}

/** A tool that makes one HTTP request, judged by the `net` rules. It follows no redirect, and is bounded in size and time. */
export function fetchTool(options: FetchToolOptions = {}) {
  return readyTool(
    'Makes an HTTP request, and gives the status and the body as text. A redirect is reported, not followed.',
    z.strictObject({
      url: z.string().min(1).describe('A whole http or https address.'),
      method: optional(z.string(), 'Defaults to GET.'),
      // Not a record, which several providers' schemas cannot express.
      headers: optional(z.array(z.strictObject({ name: z.string(), value: z.string() })), 'Headers to send.'),
      body: optional(z.string(), 'Text to send.'),
    }),
    (chat, { url, method, headers, body }) => {
      const action: FetchAction = {
        kind: 'fetch',
        url,
        method: method || undefined,
        headers: headers?.length ? Object.fromEntries(headers.map(({ name, value }) => [name, value])) : undefined,
        body: body || undefined,
      };
      return {
        action,
        run: async (how) =>
          worded(
            await chat.run(action, (stored, { signal }) => send(stored, signal, options.fetch ?? fetch), how),
            words,
          ),
      };
    },
  );
}
