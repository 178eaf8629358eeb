import type { Verdict } from '../policy/verdict.js';
import type { Status } from '../proposals/proposal.js';

/** What every event has. */
export interface EventBase {
  /** When, in milliseconds since the epoch. */
  readonly at: number;
  /** The id of the conversation. Absent for a saved grant that is revoked. */
  readonly conversation?: string | undefined;
  /** What it is about, in a redacted line. */
  readonly title: string;
  /** The person who did it. Absent where the policy, the host or the clock did. */
  readonly by?: string | undefined;
  /** Why, redacted. */
  readonly message?: string | undefined;
}

/** A verdict that made no proposal: a denial, or a read that was allowed. */
export interface VerdictEvent extends EventBase {
  /** Tells it from other events. */
  readonly type: 'allowed' | 'denied' | 'asked';
  /** The mode that it was judged in. */
  readonly mode: string;
  /** The ids of the rules that decided. Empty where the mode's defaults did. */
  readonly rules: readonly string[];
}

/** A step in a proposal's life. */
export interface ProposalEvent extends EventBase {
  /** The step: the status that it led to, `proposed` for the first, or `answered` and `revealed`, which change none. */
  readonly type: 'proposed' | 'answered' | 'revealed' | Exclude<Status, 'pending'>;
  /** The proposal's id. */
  readonly proposal: string;
  /** Its digest. */
  readonly digest: string;
  /** Its status afterwards. */
  readonly status: Status;
  /** On `proposed`: the policy's verdict. */
  readonly verdict?: Verdict | undefined;
  /** On `proposed`: the mode that it was judged in. */
  readonly mode?: string | undefined;
  /** On `proposed`: the ids of the rules that decided. */
  readonly rules?: readonly string[] | undefined;
}

/** A conversation was opened, changed its mode, or was cancelled. */
export interface ConversationEvent extends EventBase {
  /** Tells it from other events. */
  readonly type: 'opened' | 'mode_changed' | 'closed';
  /** Its mode afterwards. */
  readonly mode: string;
}

/** An "always allow" was given or taken back. */
export interface GrantEvent extends EventBase {
  /** Tells it from other events. */
  readonly type: 'granted' | 'revoked';
  /** The grant's id. */
  readonly grant: string;
}

/** An event before it has its place in the chain. */
export type EventEntry = VerdictEvent | ProposalEvent | ConversationEvent | GrantEvent;

/** An event's place in its scope's audit trail. */
export interface ChainLink {
  /** The tenant, or `''`. */
  readonly scope: string;
  /** Counts from 1 within the scope, with no gaps. */
  readonly seq: number;
  /** The hash of the record before, or `null`. */
  readonly previous: string | null;
  /** The hash of this record. */
  readonly hash: string;
}

/** Something that happened. Listeners get the very records that the audit trail keeps. */
export type GateEvent = EventEntry & ChainLink;
