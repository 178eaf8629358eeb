import type { Verdict } from '../policy/verdict.js';
import { shorten } from '../proposals/describe.js';
import type { ProposedAction, Status } from '../proposals/proposal.js';

/** What the gate's `shadow` policy said of a call. */
export type ShadowVerdict =
  | {
      /** Its verdict. An action that it does not accept as valid is denied. */
      readonly verdict: Verdict;
      /** The ids of its rules that decided. */
      readonly rules: readonly string[];
    }
  | {
      /** It could not judge the call, for example because it lacks the mode. */
      readonly failed: true;
    };

/** The fields that all events share. */
export interface EventBase {
  /** When it happened, in milliseconds since the epoch. */
  readonly at: number;
  /** The id of the conversation. Absent when a saved grant is revoked. */
  readonly conversation?: string | undefined;
  /**
   * A redacted one-line description of what the event is about. For a tool call it shows up to two arguments, such as a
   * path, a recipient, an id or an amount. Content such as `text`, `value` or `code` stays out.
   */
  readonly title: string;
  /** The person who caused the event. Absent if the policy, the host or a timeout caused it. */
  readonly by?: string | undefined;
  /** The reason, redacted. */
  readonly message?: string | undefined;
  /** On the event that gives a call its verdict, if the gate has a `shadow`. */
  readonly shadow?: ShadowVerdict | undefined;
  /** Names what the store keeps of this event for `gate.replay`. */
  readonly replayId?: string | undefined;
}

/** The fields of an event that is about an action. */
export interface ActionEvent extends EventBase {
  /** The kind of action. Absent in records that version 0.1.0 wrote. */
  readonly kind?: ProposedAction['kind'] | undefined;
  /** For a tool call: the tool's name, redacted. */
  readonly tool?: string | undefined;
}

/** The name of the tool that an action calls, if any. It is cut, since a model can make up a name of any length. */
export const toolNameOf = (action: ProposedAction | undefined): string | undefined =>
  action?.kind === 'tool' ? shorten(action.name, 256) : undefined;

/** A verdict for which no proposal was stored, such as a denial or an allowed read. */
export interface VerdictEvent extends ActionEvent {
  /** The verdict. */
  readonly type: 'allowed' | 'denied' | 'asked';
  /** The mode in which the action was judged. */
  readonly mode: string;
  /** The ids of the rules that decided. Empty if the mode's defaults decided. */
  readonly rules: readonly string[];
}

/** A step in a proposal's life. */
export interface ProposalEvent extends ActionEvent {
  /**
   * The proposal's new status, or `proposed` when it is created, or `reopened` when it is pending again because an
   * approver lost their role or the policy demands more. `answered`, `revealed`, `reminded` and `escalated` do not change
   * the status.
   */
  readonly type:
    | 'proposed'
    | 'answered'
    | 'revealed'
    | 'reminded'
    | 'escalated'
    | 'reopened'
    | Exclude<Status, 'pending'>;
  /** Set on every event of a proposal that a person was asked about. */
  readonly asked?: true | undefined;
  /** On each step that a pending proposal takes, such as an answer: the milliseconds since it was proposed. */
  readonly waitedMs?: number | undefined;
  /** On the event that ends a run or a revert, unless its process died: how many milliseconds it took. */
  readonly durationMs?: number | undefined;
  /** On `escalated`: the role that may now approve too. */
  readonly role?: string | undefined;
  /** The proposal's id. */
  readonly proposal: string;
  /** The proposal's digest. */
  readonly digest: string;
  /** The proposal's status after the event. */
  readonly status: Status;
  /** On `proposed`: the policy's verdict. */
  readonly verdict?: Verdict | undefined;
  /** On `proposed`: the mode that it was judged in. */
  readonly mode?: string | undefined;
  /** On `proposed`: the ids of the rules that decided. */
  readonly rules?: readonly string[] | undefined;
}

/** A conversation was opened, changed its mode or its history, or was cancelled or erased. */
export interface ConversationEvent extends EventBase {
  /** What happened to the conversation. */
  readonly type: 'opened' | 'mode_changed' | 'marked' | 'vouched' | 'closed' | 'erased';
  /** The conversation's mode after the event. */
  readonly mode: string;
}

/** An "always allow" grant was given or revoked. */
export interface GrantEvent extends EventBase {
  /** What happened to the grant. */
  readonly type: 'granted' | 'revoked';
  /** The grant's id. */
  readonly grant: string;
}

/** An event that has not been added to the audit trail yet. */
export type EventEntry = VerdictEvent | ProposalEvent | ConversationEvent | GrantEvent;

/** An event's place in its scope's audit trail. */
export interface ChainLink {
  /** The tenant, or `''`. */
  readonly scope: string;
  /** Counts from 1 within the scope, with no gaps. */
  readonly seq: number;
  /** The hash of the previous record, or `null` for the first. */
  readonly previous: string | null;
  /** Random. It keeps the title and the message from being guessed once they are erased. */
  readonly salt?: string | undefined;
  /** Set once `gate.erase` has removed the title and the message: a salted digest of them. */
  readonly erased?: string | undefined;
  /** The hash of this record. */
  readonly hash: string;
}

/** Something that happened in the gate. Listeners get the same records that the audit trail keeps. */
export type GateEvent = EventEntry & ChainLink;
