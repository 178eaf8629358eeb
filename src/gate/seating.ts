import * as z from 'zod';
import { canonicalJson } from '../core/canonical.js';
import { CountersignError } from '../core/errors.js';
import { type Refusal, refuse } from '../core/result.js';
import { checkRule } from '../policy/config.js';
import { at } from '../policy/problem.js';
import type { Rule } from '../policy/rule.js';
import type { ConversationOptions } from './conversation-api.js';
import { checkOptions } from './options.js';
import type { Runtime } from './runtime.js';
import { conversationEvent, getConversation, type HeldConversation, IDLE_MS, seatOf } from './state/conversations.js';
import { attempt, fresh, RETRY, type Retry, revise } from './state/ledger.js';
import { Court } from './steps/assess.js';

const name = z
  .string()
  .max(256)
  .refine((text) => text.isWellFormed(), 'must be well-formed text');
const childSchema = z.strictObject({
  mode: z.string(),
  id: name.min(1).optional(),
  rules: z.array(z.unknown()).optional(),
});
const rootSchema = childSchema.extend({
  scope: name.optional(),
  requester: name.optional(),
  context: z.unknown().optional(),
});

function checkOwnRules(runtime: Runtime, given: readonly Rule[]): Rule[] {
  const rules = given.map((rule, index) => at(['rules', index], () => checkRule(JSON.parse(canonicalJson(rule)))));
  const loosening = rules.findIndex(({ verdict }) => verdict === 'allow');
  if (loosening >= 0) {
    throw new CountersignError(
      'invalid_option',
      `rules[${loosening}]`,
      "a conversation's own rules can only tighten",
      'Put the allow in the policy.',
    );
  }
  runtime.engine().compile(rules.map((rule) => ({ id: '', rule })));
  return rules;
}

/** Ties a host's handle to a stored conversation, which it opens on first use. */
export class Seating {
  readonly id: string;
  readonly scope: string;
  readonly #options: ConversationOptions;
  /** Once it has been seen, a missing row means that it is over. Opening it again would forget its mode and call ids. */
  #seen = false;
  #rulesStored = false;

  /** Throws for options that are not valid. */
  constructor(
    private readonly runtime: Runtime,
    options: ConversationOptions,
    private readonly parent?: Seating,
    private readonly staged?: true,
  ) {
    checkOptions(parent ? childSchema : rootSchema, options, parent ? 'child' : 'conversation');
    runtime.engine().mode(options.mode);
    const { scope, requester, context } = parent ? parent.#options : options;
    this.#options = {
      mode: options.mode,
      rules: options.rules && checkOwnRules(runtime, options.rules),
      scope,
      requester,
      context,
    };
    this.id = options.id ?? runtime.newId();
    this.scope = scope ?? '';
  }

  /** The stored conversation, created first if need be. */
  async open(): Promise<HeldConversation | undefined> {
    const { runtime, scope, id, parent } = this;
    const stored = await getConversation(runtime, scope, id);
    if (stored !== undefined || this.#seen) {
      this.#seen = true;
      return stored;
    }
    await parent?.open();
    const now = runtime.clock.now();
    const { mode, requester, rules } = this.#options;
    const held: HeldConversation = fresh({
      kind: 'conversation',
      scope,
      id,
      status: 'live',
      owner: parent?.id ?? '',
      created: now,
      due: now + IDLE_MS,
      data: { mode, requester, rules, staged: this.staged },
    });
    // If another process opened it first, that one's stands.
    await runtime.ledger.commit(scope, { put: [held], events: [conversationEvent(runtime, held, 'opened')] });
    this.#seen = true;
    return this.open();
  }

  /** Rules only tighten, so those that a resumed conversation is given join its stored ones. Tells whether any were new. */
  async #addRules(held: HeldConversation): Promise<boolean> {
    const stored = held.data.rules ?? [];
    const known = new Set(stored.map(canonicalJson));
    const added = this.#options.rules?.filter((rule) => !known.has(canonicalJson(rule))) ?? [];
    this.#rulesStored = added.length === 0;
    if (this.#rulesStored) return false;
    const put = [revise(held, { data: { ...held.data, rules: [...stored, ...added] } })];
    await this.runtime.ledger.commit(this.scope, { put });
    return true;
  }

  /** Runs a step with the policy as it binds the conversation now, and again if that changes under it. */
  sit<T>(step: (court: Court) => Promise<T | Retry>): Promise<T | Refusal> {
    return attempt<T | Refusal>(async () => {
      const own = await this.open();
      if (own && this.parent && own.owner !== this.parent.id)
        return refuse('invalid', 'A conversation with this id exists, and is not a child of this one.');
      if (!this.#rulesStored && own?.status === 'live' && (await this.#addRules(own))) return RETRY;
      const seated = await seatOf(this.runtime, own, this.#options);
      if (seated === RETRY || !seated.ok) return seated;
      return step(new Court(this.runtime, seated.seat));
    });
  }
}
