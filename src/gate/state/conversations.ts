import { type Refusal, type Result, refuse } from '../../core/result.js';
import type { CallSource, Rule } from '../../policy/rule.js';
import type { NamedRule } from '../../policy/rule-set.js';
import type { ConversationEvent } from '../events.js';
import { DAY, type Runtime } from '../runtime.js';
import { type Held, RETRY, type Retry, revise } from './ledger.js';

/** A conversation that has been idle for this long is over, and its call ids and grants are dropped. */
export const IDLE_MS = 30 * DAY;
const MAX_DEPTH = 256;

/** What is stored of a conversation. The row's owner is its parent. */
export interface ConversationData {
  readonly mode: string;
  readonly requester?: string | undefined;
  /** Its own `ask` and `deny` rules, which bind its descendants too. */
  readonly rules?: readonly Rule[] | undefined;
  /** It is a stage of a plan, which binds its descendants too. */
  readonly staged?: true | undefined;
  /** The turn in which it last asked for another mode. */
  readonly askedIn?: string | undefined;
}

export type HeldConversation = Held<ConversationData, 'live' | 'cancelled'>;

/** A conversation as it stands at one moment: all that a verdict depends on besides the policy. */
export interface Seat extends CallSource {
  readonly scope: string;
  readonly id: string;
  readonly mode: string;
  /** Itself, then its ancestors. */
  readonly lineage: readonly [HeldConversation, ...HeldConversation[]];
  /** What binds it besides the policy: its lineage's own rules, and those that guard the store. */
  readonly rules: readonly NamedRule[];
}

export const OVER: Refusal = refuse('cancelled', 'This conversation is over, so nothing more runs in it.');

export function getConversation(runtime: Runtime, scope: string, id: string): Promise<HeldConversation | undefined> {
  return runtime.ledger.get<HeldConversation>('conversation', scope, id);
}

/** The ids of a stored conversation's ancestors. */
export async function ancestorsOf(runtime: Runtime, scope: string, id: string): Promise<string[]> {
  const ids: string[] = [];
  let held = await getConversation(runtime, scope, id);
  while (held?.owner && ids.push(held.owner) < MAX_DEPTH) held = await getConversation(runtime, scope, held.owner);
  return ids;
}

/** The event for a conversation's latest state. */
export function conversationEvent(
  runtime: Runtime,
  held: HeldConversation,
  type: ConversationEvent['type'],
  by?: string,
): ConversationEvent {
  const { mode } = held.data;
  const title =
    type === 'closed' ? 'Cancel the conversation' : `${type === 'opened' ? 'Start in' : 'Switch to'} ${mode} mode`;
  return { type, at: runtime.clock.now(), conversation: held.id, title, mode, by };
}

/**
 * Reads a conversation's ancestors. They are read for every call, so that a child is bound by its parent's mode of
 * that moment, in whichever process it changed.
 */
export async function seatOf(
  runtime: Runtime,
  own: HeldConversation | undefined,
  caller: CallSource,
): Promise<Result<{ seat: Seat }> | Retry> {
  if (own === undefined) return OVER;
  const lineage: [HeldConversation, ...HeldConversation[]] = [own];
  for (let held: HeldConversation | undefined = own; ; lineage.push(held)) {
    if (!held.trusted)
      return refuse(
        'store_failed',
        "The stored conversation is not signed with this gate's key, so nothing runs in it.",
      );
    if (held.status !== 'live') return OVER;
    if (held.owner === '') break;
    if (lineage.length === MAX_DEPTH) return refuse('too_large', `Conversations nest at most ${MAX_DEPTH} deep.`);
    held = await getConversation(runtime, own.scope, held.owner);
    if (held === undefined) return OVER;
  }
  // Use is noted once a day, not on every call.
  const due = runtime.clock.now() + IDLE_MS;
  const stale = lineage.filter((held) => (held.due ?? 0) < due - DAY);
  if (stale.length > 0) {
    await runtime.ledger.commit(own.scope, { put: stale.map((held) => revise(held, { due, spare: false })) });
    return RETRY;
  }
  const { mode, requester } = own.data;
  const rules = runtime.storeRules ? [...(await runtime.storeRules())] : [];
  for (const { data } of lineage) {
    data.rules?.forEach((rule, index) => void rules.push({ id: rule.id ?? `conversation rules[${index}]`, rule }));
  }
  return {
    ok: true,
    seat: {
      scope: own.scope,
      id: own.id,
      mode,
      requester: caller.requester ?? requester,
      context: caller.context,
      lineage,
      rules,
    },
  };
}
