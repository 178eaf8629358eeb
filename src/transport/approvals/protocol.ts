import * as z from 'zod';
import type { Action } from '../../core/action.js';
import type { Proposal } from '../../proposals/proposal.js';
import type { Review } from '../../proposals/review.js';
import type { ChannelClient } from '../channel/client.js';
import { defineManifest } from '../channel/manifest.js';
import { APPROVALS_VERSION } from './constants.js';

/** One page of reviews, newest first. */
export interface ReviewPage {
  /** One that cannot be shown has an empty `digest`, so that it cannot be approved, and says why in `reasons`. */
  readonly reviews: readonly Review[];
  /** Set where there may be more: the `cursor` of the next call. */
  readonly next?: string | undefined;
}

/** One item of `watch`. It has no reviews where it only shows that the connection is alive. */
export interface ApprovalsUpdate {
  /** Forget what you hold: everything that waits, and the latest history, follows from here. */
  readonly reset: boolean;
  /** Proposals that are new or have changed, as they now stand, the latest last. */
  readonly reviews: readonly Review[];
  /** Set where you have all up to here; otherwise more follows at once. Pass it as `after` when you reconnect. */
  readonly cursor?: string | undefined;
}

const id = z.string().max(1024);
const digest = z.string().max(1024);
const always = z.strictObject({ offer: z.string(), lasts: z.enum(['conversation', 'saved']) });
// The gate made these values, and checks an amendment itself.
const object = <T>(): z.ZodType<T, T> => z.custom<T>((value) => typeof value === 'object' && value !== null);
const review = object<Review>();

/**
 * The approval protocol. No input names a person or a scope: those belong to the connection.
 * Pass it to `connectChannel` or `connectSocket`, or spread its commands into a manifest of your own.
 */
export const approvalsManifest = defineManifest({
  version: APPROVALS_VERSION,
  commands: {
    /** Lists what waits for a person, or everything else. */
    list: {
      input: z.strictObject({ of: z.enum(['waiting', 'history']), cursor: id.optional() }),
      output: object<ReviewPage>(),
    },
    /** Gives all that waits, or what has changed since `after`, and then each change as it happens. */
    watch: {
      input: z.strictObject({ after: id.optional() }),
      output: object<ApprovalsUpdate>(),
      stream: true,
    },
    /** Gives one review. */
    review: { input: z.strictObject({ id }), output: review },
    /** Gives one review with its secrets shown, and records who saw them. */
    reveal: { input: z.strictObject({ id }), output: review },
    /** Gives one proposal, whose action an amendment starts from. */
    get: { input: z.strictObject({ id }), output: object<Proposal>() },
    /** Answers a proposal, and gives its review afterwards; for an amendment, that of the new proposal. */
    answer: {
      input: z.discriminatedUnion('decision', [
        z.strictObject({ id, decision: z.literal('approve'), digest, always: always.optional() }),
        z.strictObject({ id, decision: z.literal('reject'), reason: z.string().optional() }),
        z.strictObject({ id, decision: z.literal('amend'), digest, action: object<Action>() }),
      ]),
      output: review,
    },
    /** Settles a proposal whose outcome is unknown, or withdraws an open one. */
    resolve: {
      input: z.strictObject({ id, outcome: z.enum(['applied', 'failed', 'cancelled']) }),
      output: review,
    },
    /** Undoes an applied edit. */
    revert: { input: z.strictObject({ id }), output: review },
  },
});

/** The commands of the approval protocol. */
export type ApprovalCommands = typeof approvalsManifest.commands;

/** The calling end of the approval protocol, over any transport. A channel's or a socket's client is one. */
export type ApprovalsClient = Pick<ChannelClient<ApprovalCommands>, 'call' | 'stream'>;
