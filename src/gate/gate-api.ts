import type { Action } from '../core/action.js';
import type { Result } from '../core/result.js';
import type { Policy } from '../policy/policy.js';
import type { KnownMode } from '../policy/typed-config.js';
import type { Proposal, Status } from '../proposals/proposal.js';
import type { Review } from '../proposals/review.js';
import type { ConsumeOptions, Consumer, DeliveryFilter, EventHandler, UnfinishedDelivery } from './consume/types.js';
import type { Conversation, ConversationOptions } from './conversation-api.js';
import type { GateEvent } from './events.js';
import type { Always, AnswerRights, Approver, Handler } from './options.js';
import type { ReplayOptions, ReplayReport } from './replay/report.js';
import type { EditResult, Resolution } from './results.js';
import type { Grant } from './state/grants.js';

/** The tenant that a call is for. */
export interface InScope {
  /** The conversation's scope. If omitted, it means the conversations that have no scope, never all scopes. */
  readonly scope?: string | undefined;
}

/** The person who gives an answer. The gate records the name and trusts it, so take it from your own authentication. */
export interface ByPerson extends InScope {
  /** Who is answering. */
  readonly by: string;
}

/** Which proposals to list. */
export interface ListOptions extends InScope {
  /** Lists only proposals with this status, or one of these. Defaults to any status. */
  readonly status?: Status | readonly Status[] | undefined;
  /** Lists only the proposals of the conversation with this id, without those of its children. */
  readonly conversation?: string | undefined;
  /** The page size: at most 1,000, and 100 by default. */
  readonly limit?: number | undefined;
  /** The `next` value of the previous page. */
  readonly cursor?: string | undefined;
}

/** Options for `gate.apply`. */
export interface ApplyOptions extends InScope {
  /**
   * If it aborts before the action starts, nothing runs and the approval stays valid. If it aborts later, the proposal
   * becomes `unknown`.
   */
  readonly signal?: AbortSignal | undefined;
  /**
   * The conversation's context. Pass it if the gate could not store it, because it is not plain JSON or holds a secret.
   */
  readonly context?: unknown;
}

/** The result of a call that returns a proposal in its current state. */
export type ProposalResult = Promise<Result<{ readonly proposal: Proposal }>>;

/** Options for `gate.erase`. */
export interface EraseOptions extends InScope {
  /** The conversation's id. */
  readonly conversation: string;
  /** Who asked for it, for the audit trail. */
  readonly by?: string | undefined;
}

/** Something that `gate.erase` could not remove: the titles and messages of audit `records`, by `seq`, or a `grant`. */
export type NotErased = { readonly message: string } & (
  | { readonly kind: 'audit'; readonly records: readonly number[] }
  | { readonly kind: 'grant'; readonly grant: string }
);

/** What `gate.erase` did. */
export interface EraseReport {
  /** The ids of the conversation and of its descendants. */
  readonly conversations: readonly string[];
  /** What could not be removed, and why. Empty if everything was. */
  readonly kept: readonly NotErased[];
}

/**
 * Keeps each action that an agent asks for as a proposal until it is approved and run. What a person approved is
 * exactly what runs, at most once.
 */
export interface Gate<Modes extends string = string> {
  /**
   * Opens a conversation, or resumes one by its id with its stored mode. Throws if the options are invalid.
   * @example
   * const chat = gate.conversation({ mode: 'work', scope: 'acme', id: 'ticket-1042' });
   */
  conversation<Mode extends string>(options: ConversationOptions<KnownMode<Mode, Modes>>): Conversation<Modes>;

  /** Lists proposals, newest first. `next` is set if there may be another page. */
  list(options?: ListOptions): Promise<Result<{ readonly proposals: readonly Proposal[]; readonly next?: string }>>;
  /** Returns the proposal with this id. */
  get(id: string, options?: InScope): ProposalResult;
  /**
   * Returns what a person needs to see in order to answer. With `reveal`, secrets are shown, and the audit trail
   * records that.
   */
  review(
    id: string,
    options?: Partial<ByPerson> & { readonly reveal?: boolean | undefined },
  ): Promise<Result<{ readonly review: Review }>>;
  /** Tells a UI which answers to offer a person. It looks up their roles, and records nothing. */
  mayAnswer(id: string, person: ByPerson): Promise<Result<AnswerRights>>;
  /**
   * Calls `listener` in order for each new event in the scope, whichever process caused it. Returns a function that
   * unsubscribes.
   * @example
   * const stop = gate.subscribe((event) => console.log(event.type, event.title), { scope: 'acme' });
   */
  subscribe(listener: (event: GateEvent) => void, options?: InScope): () => void;
  /**
   * Starts a durable, named reader of every scope's events, in order within a scope. A new name starts at the present,
   * and a known one goes on where it stopped. Servers that use one name share its work. Only a crash or a thrown error
   * delivers an event twice. While a consumer runs, expiry, reminders and escalation are recorded on time.
   * @throws If the arguments are invalid, or the store cannot be reached at the start. Later outages are waited out.
   * @example
   * const consumer = await gate.consume('notify', (event) => mail(event.scope, event.title), { onlyAsked: true });
   * process.once('SIGTERM', () => consumer.stop());
   */
  consume(name: string, handler: EventHandler, options?: ConsumeOptions): Promise<Consumer>;
  /**
   * Lists the event at which each consumer is held up in each scope, oldest first. It is for operators: without a
   * `scope`, it covers all of them.
   */
  deliveries(filter?: DeliveryFilter): Promise<Result<{ readonly deliveries: readonly UnfinishedDelivery[] }>>;
  /** Gives up on one of the listed deliveries, so that the later events of its scope go on. */
  skipDelivery(delivery: Pick<UnfinishedDelivery, 'consumer' | 'seq'> & InScope): Promise<Result>;

  /**
   * Asks an approver (by default the gate's) about an open proposal, for example after a restart. Returns the proposal,
   * or its amended version, once it is approved, and does not apply it. If the proposal was approved earlier, it asks
   * again, and withdraws the proposal if the answer is no.
   */
  ask(id: string, options?: InScope & { readonly approver?: Approver | undefined }): ProposalResult;
  /**
   * Approves a proposal. `digest` must be the one that the person was shown. The proposal stays `pending` while the
   * rules require more approvers.
   * @example
   * const shown = await gate.review(id);
   * if (shown.ok && (await askPerson(shown.review))) await gate.approve(id, { digest: shown.review.digest, by: 'kim' });
   */
  approve(
    id: string,
    answer: ByPerson & { readonly digest: string; readonly always?: Always | undefined },
  ): ProposalResult;
  /**
   * Rejects a proposal permanently. The model is given the reason. Where a rule has `approvers`, only they and the
   * requester may reject or withdraw, and only they may amend.
   * @example
   * await gate.reject(id, { by: 'kim', reason: 'Offer a voucher instead.' });
   */
  reject(id: string, answer: ByPerson & { readonly reason?: string | undefined }): ProposalResult;
  /**
   * Replaces a proposal with a person's own version, which the policy judges from scratch. Returns the new proposal,
   * which needs its own approval.
   */
  amend(id: string, answer: ByPerson & { readonly digest: string; readonly action: Action }): ProposalResult;
  /** Marks an `unknown` proposal as `applied` or `failed`, or withdraws an open one as `cancelled`. */
  resolve(id: string, answer: ByPerson & { readonly outcome: Resolution }): ProposalResult;

  /** Rechecks an approved edit, read or mode switch, and applies it once. */
  apply(id: string, options?: ApplyOptions): Promise<Result<{ readonly value: unknown }>>;
  /**
   * Rechecks any other approved action, and gives it to the handler once.
   * @example
   * const result = await gate.apply(id, (action) => perform(action));
   */
  apply<A = Action, Value = unknown>(
    id: string,
    handler: Handler<A, Value>,
    options?: ApplyOptions,
  ): Promise<Result<{ readonly value: Value }>>;
  /**
   * Undoes an applied edit, unless a file has changed since.
   * @example
   * const result = await chat.run({ kind: 'shell', command: 'npx prettier --write src' });
   * if (result.ok && result.value.changes?.length) await gate.revert(result.value.proposalId);
   */
  revert(id: string, options?: Partial<ByPerson>): Promise<Result<{ readonly value: EditResult }>>;

  /**
   * Judges a scope's recorded calls again with a candidate policy, and lists those whose verdict would change. Each is
   * judged against what really ran before it. Nothing runs, and nothing is changed.
   */
  replay(candidate: Policy, options?: ReplayOptions): Promise<Result<ReplayReport>>;

  /**
   * Removes the inputs, results, titles and reviews of a conversation and its subagents, and cancels their open proposals.
   * The audit trail still verifies, and still says who answered what and when. The conversation can go on, and is no
   * looser than it was. Refuses with `busy` while one of its actions is running.
   * @example
   * const erased = await gate.erase({ scope: 'acme', conversation: 'ticket-1042' });
   * if (erased.ok) for (const { message } of erased.kept) console.warn(message);
   */
  erase(options: EraseOptions): Promise<Result<EraseReport>>;

  /**
   * Records expiry and deletes what is due, in every scope, and resolves when nothing is left. Calls start this in the
   * background, so only a host that freezes or exits between requests needs it: call it on a schedule there.
   */
  upkeep(): Promise<Result>;

  /** Lists the "always allow" grants of a scope. */
  grants(options?: InScope): Promise<Result<{ readonly grants: readonly Grant[] }>>;
  /** Revokes an "always allow" grant. */
  revoke(id: string, options?: Partial<ByPerson>): Promise<Result>;
  /**
   * Reads the audit trail in order, starting after the sequence number `after`. With `newestFirst`, reads backwards
   * from the end.
   */
  audit(
    options?: InScope & {
      readonly after?: number | undefined;
      readonly newestFirst?: boolean | undefined;
      readonly limit?: number | undefined;
    },
  ): Promise<Result<{ readonly events: readonly GateEvent[] }>>;
}
