import { type Clock, sleep } from '../../core/clock.js';
import { DAY } from '../../gate/time.js';
import { asDeliveryError, DeliveryError, REFUSED_MS } from '../../transport/notifications.js';
import type { SlackClient } from './options.js';

/** Where a message is. */
export type Posted = { readonly channel: string; readonly ts: string };

/** A refusal by Slack. */
class SlackError extends DeliveryError {
  constructor(
    method: string,
    /** Slack's name for it, such as `not_in_channel`. */
    readonly reason: string,
    retryAfterMs?: number,
  ) {
    super(`Slack answered ${method} with ${reason}.`, TRANSIENT.has(reason) ? DAY : REFUSED_MS, retryAfterMs);
  }
}

const TRANSIENT = new Set([
  'ratelimited',
  'rate_limited',
  'internal_error',
  'fatal_error',
  'service_unavailable',
  'request_timeout',
]);

/** Whether Slack refused for one of these reasons. */
export const isRefusal = (error: unknown, reasons: readonly string[]): boolean =>
  error instanceof SlackError && reasons.includes(error.reason);

/** Calls Slack, and turns the client's errors into ones that `gate.consume` understands. */
export async function callSlack(client: SlackClient, method: string, fields: object): Promise<Posted> {
  try {
    // No text is ever searched for names or addresses. `chat.update` does that unless it is told not to.
    return (await client.apiCall(method, { ...fields, parse: 'none', link_names: false })) as Posted;
  } catch (error) {
    const { data, retryAfter } = Object(error);
    if (typeof retryAfter === 'number') throw new SlackError(method, 'ratelimited', retryAfter * 1000);
    throw typeof data?.error === 'string' ? new SlackError(method, data.error) : asDeliveryError(error);
  }
}

/** Slack takes one message a second in each channel. It allows short bursts, and may drop the messages of longer ones. */
const POST_INTERVAL_MS = 1000;
const BURST = 3;

/** Spaces out this process's posts to each channel. Tenants that share a channel take turns. */
export class Pacer {
  /** For each busy channel: when its posts so far would have ended, at one a second. */
  readonly #busyUntil = new Map<string, number>();

  constructor(private readonly clock: Clock) {}

  /** Resolves when the next post may be sent, and rejects if the signal aborts first. */
  async turn(channel: string, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const now = this.clock.now();
    for (const [other, until] of this.#busyUntil) if (until <= now) this.#busyUntil.delete(other);
    const until = (this.#busyUntil.get(channel) ?? now) + POST_INTERVAL_MS;
    this.#busyUntil.set(channel, until);
    const waitMs = until - now - BURST * POST_INTERVAL_MS;
    if (waitMs > 0) await sleep(this.clock, waitMs, signal);
    signal.throwIfAborted();
  }
}
