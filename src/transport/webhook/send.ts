import { CountersignError, messageOf } from '../../core/errors.js';
import { aFunction, aName, anInteger, anything, type Checks, checkOptions, required } from '../../core/options.js';
import type { ConsumeOptions, Consumer, Delivery } from '../../gate/consume/types.js';
import type { GateEvent } from '../../gate/events.js';
import type { Gate } from '../../gate/gate-api.js';
import { DAY } from '../../gate/time.js';
import { guardedFetch } from '../endpoints/guarded-fetch.js';
import {
  anInboxUrl,
  consumeRequests,
  DeliveryError,
  forScope,
  linkToRequest,
  orFunction,
  type PerScope,
  REFUSED_MS,
} from '../notifications.js';
import { type CheckedEndpoint, checkWebhookEndpoint, type WebhookEndpoint } from './endpoint.js';
import { bodyOf, signedHeaders } from './message.js';

/** Options for `sendWebhooks`. */
export interface WebhookOptions {
  /** Where to send. A function is called for each attempt, and a tenant for which it gives nothing gets no webhooks. */
  readonly endpoint: PerScope<WebhookEndpoint>;
  /** The address of the inbox page. With it, each payload links to its request. */
  readonly inboxUrl?: PerScope<string> | undefined;
  /** Sends every event of these types. By default, only the events of requests that needed a person are sent. */
  readonly types?: ConsumeOptions['types'];
  /** The consumer's name. Defaults to `webhook`. Give each further endpoint a name of its own. */
  readonly name?: string | undefined;
  /** How long the receiver has to answer. Defaults to 15 seconds. */
  readonly timeoutMs?: number | undefined;
  /** Defaults to the global `fetch`. Pass your own to go through a proxy. */
  readonly fetch?: typeof fetch | undefined;
  /** Is told when an attempt fails. Defaults to `console.error`. */
  readonly onError?: ConsumeOptions['onError'];
}

const OPTIONS: Checks<WebhookOptions> = {
  endpoint: required(anything),
  inboxUrl: orFunction(anInboxUrl),
  types: anything,
  name: aName,
  timeoutMs: anInteger(1),
  fetch: aFunction,
  onError: aFunction,
};

/** Reads `Retry-After`, which is a number of seconds or a date. */
export function retryAfterMs(header: string | null, now: number): number | undefined {
  if (header === null) return undefined;
  if (/^\d+$/.test(header)) return Math.min(Number(header) * 1000, DAY);
  const date = header.endsWith(' GMT') ? Date.parse(header) : Number.NaN;
  return date > now ? Math.min(date - now, DAY) : undefined;
}

function failureOf({ status, headers }: Response, { host }: URL): DeliveryError {
  const isFinal = status === 410 || status === 413;
  const isTransient = status >= 500 || status === 408 || status === 429;
  const giveUpAfterMs = isFinal ? 0 : isTransient ? DAY : REFUSED_MS;
  const delay = retryAfterMs(headers.get('retry-after'), Date.now());
  return new DeliveryError(`${host} answered with status ${status}.`, giveUpAfterMs, delay);
}

/** For each gate: the name of each running consumer, and where it sends. */
const sending = new WeakMap<object, Set<{ readonly name: string; readonly address: unknown }>>();

/**
 * Sends a signed POST, in the Standard Webhooks format, for each step of every request that needs a person. Servers
 * that call this with one name share the work. `gate.deliveries` lists what is failing, and what was given up.
 * @throws `invalid_option` for options that are not valid.
 * @example const webhooks = await sendWebhooks(gate, { endpoint: { url, secret }, inboxUrl });
 */
export async function sendWebhooks(gate: Pick<Gate, 'consume'>, options: WebhookOptions): Promise<Consumer> {
  checkOptions('sendWebhooks', options ?? {}, OPTIONS);
  const { endpoint, inboxUrl, types, name = 'webhook', timeoutMs = 15_000, fetch } = options;
  const { onError = (error) => console.error('A webhook failed:', error) } = options;
  const fixed = typeof endpoint === 'function' ? undefined : checkWebhookEndpoint(endpoint, true);

  async function endpointOf(scope: string): Promise<CheckedEndpoint | undefined> {
    const found = await forScope(endpoint, scope);
    try {
      return found && checkWebhookEndpoint(found, false);
    } catch (error) {
      throw new DeliveryError(messageOf(error), REFUSED_MS);
    }
  }

  async function deliver(event: GateEvent, delivery: Delivery): Promise<void> {
    const to = fixed ?? (await endpointOf(event.scope));
    if (to === undefined) return;
    const reviewed = await delivery.review();
    const url = 'proposal' in event ? await linkToRequest(inboxUrl, event.scope, event.proposal) : undefined;
    const body = bodyOf({ event, review: reviewed.ok ? reviewed.review : undefined, url });

    const { origin } = to.url;
    const guarded = guardedFetch(origin, { consented: [origin], silenceMs: timeoutMs, totalMs: timeoutMs, fetch });
    if (!guarded.ok) throw new DeliveryError(guarded.message, REFUSED_MS);
    const headers = signedHeaders(event, body, to.keys);
    const response = await guarded.fetch(to.url, { method: 'POST', headers, body, signal: delivery.signal });
    // Only the status counts. The body is the receiver's text, which has no place in the store or in a log.
    response.body?.cancel().catch(() => {});
    if (!response.ok) throw failureOf(response, to.url);
  }

  const senders = sending.get(gate) ?? new Set();
  const sender = { name, address: fixed?.url.href ?? endpoint };
  if (fixed && [...senders].some((other) => other.name === name && other.address !== sender.address)) {
    const problem = `this gate already sends to another endpoint under the name ${name}, and each event would reach only one`;
    throw new CountersignError('invalid_option', 'sendWebhooks.name', problem, 'Give each endpoint its own name.');
  }
  sending.set(gate, senders.add(sender));
  const consumer = await consumeRequests(gate, { name, types, onError }, deliver).catch((error) => {
    senders.delete(sender);
    throw error;
  });
  return {
    stop() {
      senders.delete(sender);
      return consumer.stop();
    },
  };
}
