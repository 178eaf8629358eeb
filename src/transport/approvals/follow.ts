import { type Refusal, refuse } from '../../core/result.js';
import type { Review } from '../../proposals/review.js';
import { HEARTBEAT_MS } from './constants.js';
import type { ApprovalsClient } from './protocol.js';

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 10_000;
/** A connection that is cut without a word, as when a laptop sleeps, shows only by its silence. */
const SILENCE_MS = 3 * HEARTBEAT_MS;
const SILENT = refuse('timeout', 'The server has stopped answering.');

/** What is told of a watch. */
export interface Follower {
  /** Where to go on from. `follow` keeps it up to date. */
  cursor: string | undefined;
  /** A whole change. One that a lost connection cut short is not given, and comes again. */
  changed(reviews: readonly Review[], reset: boolean): void;
  lost(problem: Refusal<string>): void;
}

/** One watch, to its end. Gives why it ended, unless the server closed it in good order. */
async function watchOnce(
  client: ApprovalsClient,
  follower: Follower,
  signal: AbortSignal,
  onChange: () => void,
): Promise<Refusal<string> | undefined> {
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  let silence = setTimeout(abort, SILENCE_MS);
  let change = { reset: false, reviews: [] as readonly Review[] };
  let problem: Refusal<string> | undefined = SILENT;
  signal.addEventListener('abort', abort);
  try {
    for await (const item of client.stream('watch', { after: follower.cursor }, { signal: stop.signal })) {
      if (stop.signal.aborted) return SILENT;
      if (!item.ok) return item;
      clearTimeout(silence);
      silence = setTimeout(abort, SILENCE_MS);
      const { reset, reviews, cursor } = item.value;
      change = reset ? { reset, reviews } : { reset: change.reset, reviews: [...change.reviews, ...reviews] };
      if (cursor === undefined) continue;
      follower.cursor = cursor;
      follower.changed(change.reviews, change.reset);
      change = { reset: false, reviews: [] };
      problem = undefined;
      onChange();
    }
    return problem;
  } catch {
    return SILENT;
  } finally {
    clearTimeout(silence);
    signal.removeEventListener('abort', abort);
  }
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    signal.addEventListener('abort', done);
  });
}

/** Watches until `signal` aborts, and goes on from where it was whenever the connection ends. */
export async function follow(client: ApprovalsClient, follower: Follower, signal: AbortSignal): Promise<void> {
  let retryMs = FIRST_RETRY_MS;
  while (!signal.aborted) {
    const problem = await watchOnce(client, follower, signal, () => {
      retryMs = FIRST_RETRY_MS;
    });
    if (signal.aborted) return;
    if (problem) follower.lost(problem);
    if (signal.aborted) return;
    await pause(retryMs, signal);
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  }
}
