import * as z from 'zod';
import type { FetchAction } from '../../core/action.js';
import { lines, mapToText, optional, readyTool } from './ready-tool.js';
import { type FetchResult, fetchRunner, runFetch } from './run-fetch.js';

const MAX_CHARACTERS = 100_000;

/** Options for `fetchTool`. */
export interface FetchToolOptions {
  /** The `fetch` underneath. The global one by default. */
  readonly fetch?: typeof fetch | undefined;
}

function words({ status, location, binary, text }: FetchResult): string {
  return lines(
    `HTTP ${status}`,
    location && `It redirects to ${location}. Fetch that to follow it.`,
    binary && 'The body is not text.',
    text.length > MAX_CHARACTERS && `Showing the first ${MAX_CHARACTERS} of ${text.length} characters.`,
    text && `\n${text.slice(0, MAX_CHARACTERS).toWellFormed()}`,
  );
}

/**
 * A tool that makes one HTTP request, judged by the `net` rules. It follows no redirect, and is bounded in size and time.
 * @example
 * const guard = guardTools(chat, { fetch: fetchTool() });
 */
export function fetchTool(options: FetchToolOptions = {}) {
  const send = options.fetch ? fetchRunner(options.fetch) : runFetch;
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
        run: async (how) => mapToText(await chat.run(action, send, how), words),
      };
    },
  );
}
