import type { Action, ExecAction, ShellAction, WriteAction } from '../core/action.js';
import type { Json } from '../core/json.js';
import type { Reason } from '../policy/decision.js';
import type { Effect } from '../policy/effect.js';
import type { Approvers, Rule } from '../policy/rule.js';
import type { FileDiff } from './files/diff.js';
import type { LookAction } from './look.js';

/** A conversation's request for another mode. `chat.requestMode` makes one. */
export interface ModeAction {
  /** The kind of action. */
  readonly kind: 'mode';
  /** The mode that is asked for. */
  readonly mode: string;
  /** Why, in the model's words. */
  readonly reason: string;
}

/** A file that must be unchanged since the person was asked. */
export interface BoundFile {
  /** Relative to the root. */
  readonly path: string;
  /** The hex SHA-256 of its bytes. */
  readonly base: string;
}

/** What a person is asked to consent to, as a step of its own: trusting a script, or using an endpoint. */
export interface Consent {
  /** The kind of consent, such as `trust`. Consent of one kind never counts for another. */
  readonly stage: string;
  /** The question, in the host's words. */
  readonly summary: string;
  /** What exactly it covers. Shown to the person and bound by the digest. */
  readonly subject?: Json;
  /**
   * The files that it covers. They are checked again when the consent takes effect, and for the action that follows it.
   */
  readonly files?: readonly BoundFile[];
  /**
   * The action that the consent prepares for. If the policy denies it, nobody is asked. The consent does not run it.
   */
  readonly about?: Action | WriteAction;
  /**
   * Whether to keep the consent as a grant of the scope. The same consent is then not asked for again until the grant
   * is revoked, unless a rule or the secret or protected list asks about its `files` or `about`. It is kept when it is
   * applied, and never if it holds a secret.
   */
  readonly saved?: boolean;
}

/** A request for consent. `chat.consent` makes one. */
export interface ConsentAction extends Consent {
  /** The kind of action. */
  readonly kind: 'consent';
}

/** What a confined command wrote, which the sandbox holds back. The gate proposes it once the command has ended. */
export interface ChangesAction {
  /** The kind of action. */
  readonly kind: 'changes';
  /** The command, which has already run and does not run again. */
  readonly command: ShellAction | ExecAction;
  /** Names the changes in the sandbox. */
  readonly id: string;
  /** The hex SHA-256 that binds every path, mode and byte of them. */
  readonly digest: string;
  /** Set if the command's text already showed what it would write, and the policy allowed that. */
  readonly foreseen?: true;
}

/** A connection that a confined command is waiting to make. */
export interface ConnectionAction {
  /** The kind of action. */
  readonly kind: 'connection';
  /** The name or address, spelt as in a network effect. */
  readonly host: string;
  /** The port. */
  readonly port: number;
  /** `http` for a plain request, `https` for a tunnel to port 443, and `null` for any other tunnel. */
  readonly scheme: string | null;
  /** The HTTP method, or `null` if anything may be sent, as through a tunnel. */
  readonly method: string | null;
  /** Whether the request has a body. */
  readonly hasBody: boolean;
  /** The title of the command's own proposal. */
  readonly command: string;
}

/** Anything that a proposal can be for. */
export type ProposedAction =
  Exclude<Action, { kind: 'read' }> | LookAction | ModeAction | ConsentAction | ChangesAction | ConnectionAction;

/** How the sandbox confines a command: with its writes held back, or without. */
export type ConfinementLevel = 'holds-writes' | 'confines';

/**
 * Where a proposal stands.
 * - Open: `pending`, `approved`.
 * - Under way: `running`, `reverting`.
 * - Ran: `applied`, `failed`, `reverted`.
 * - Never ran, and never will: `rejected`, `expired`, `cancelled`, `superseded` by an amendment, `refused` by a recheck.
 * - `unknown`: it started and its end was not seen. It stays so until a person resolves it.
 */
export type Status = (typeof STATUSES)[number];

export const STATUSES = [
  'pending',
  'approved',
  'running',
  'applied',
  'failed',
  'unknown',
  'rejected',
  'expired',
  'cancelled',
  'superseded',
  'refused',
  'reverting',
  'reverted',
] as const;

/** One file of a proposal. A move is two: its source and its target. */
export interface ProposedFile {
  /** The real path: relative inside the root, absolute outside it. */
  readonly path: string;
  /** The hex SHA-256 before, or `null` if it does not exist. */
  readonly base: string | null;
  /** The hex SHA-256 after, or `null` if it is to be deleted. */
  readonly result: string | null;
  /** On the target of a move: its source. */
  readonly movedFrom?: string | undefined;
  /** On the source of a move: its target. */
  readonly movedTo?: string | undefined;
}

/** An approval that a person gave. */
export interface Approval {
  /** Who, as the host named them. */
  readonly by: string;
  /** When, in milliseconds since the epoch. */
  readonly at: number;
  /** Which of the roles that the rules name they had at the last look-up. Absent if the rules name none. */
  readonly roles?: readonly string[] | undefined;
}

/** The latest thing that a person did about a proposal. */
export interface PersonStep {
  /** What they did. `resolved` settles a proposal whose outcome was unknown. */
  readonly decision: 'approved' | 'rejected' | 'amended' | 'withdrawn' | 'resolved' | 'reverted';
  /** Who, as the host named them. */
  readonly by: string;
  /** When, in milliseconds since the epoch. */
  readonly at: number;
}

/** The proposal that a person replaced with their own version. */
export interface Amended {
  /** Its id. */
  readonly id: string;
  /** Who edited it. */
  readonly by: string;
  /** When the agent's own version was made, which is the place of this one in a queue. */
  readonly createdAt: number;
}

/** An "always allow" grant that let an action run unasked. */
export interface UsedGrant {
  /** What `gate.revoke` takes. */
  readonly id: string;
  /** What it allows, in words. */
  readonly label: string;
  /** Who gave it. */
  readonly by: string;
}

/** Where a `git push`, `git pull` or `git fetch` leads. */
export interface GitRemote {
  /** The index of the command among the effects. */
  readonly effect: number;
  readonly name: string;
  /** Hosts, or the paths of local repositories. */
  readonly places: readonly string[];
  /** The current branch, if a push sends it. */
  readonly branch?: string;
}

/** What a card needs of the policy, the host and the repository. The process that shows it may have none of them. */
export interface Briefing {
  /** Why a person is asked. */
  readonly reasons?: readonly string[] | undefined;
  /** The risks that the effects do not show. */
  readonly risks?: readonly string[] | undefined;
  /** The effects, by index, whose paths are on the policy's lists. */
  readonly guarded?: readonly { readonly effect: number; readonly list: 'secret' | 'protected' }[] | undefined;
  readonly remotes?: readonly GitRemote[] | undefined;
  /** A tool's own summary. */
  readonly summary?: string | undefined;
  /** A tool's own names for the fields of its input, in the order in which to show them. */
  readonly labels?: readonly { readonly field: string; readonly label: string }[] | undefined;
}

/** The fields that a proposal and its review share. */
export interface ProposalSummary {
  /** Unique within its scope. */
  readonly id: string;
  /** The hex SHA-256 of the proposal's terms, which include everything that will run. An approval must carry it. */
  readonly digest: string;
  /** The status when this copy was made. */
  readonly status: Status;
  /** What will happen, in a line. */
  readonly title: string;
  /** The kind of its action. */
  readonly kind: ProposedAction['kind'];
  /** The kind of consent: `apply` for an action, `mode` for a mode switch, or the `stage` passed to `chat.consent`. */
  readonly stage: string;
  /** The tenant, or `''`. */
  readonly scope: string;
  /** The id of the conversation that made it. */
  readonly conversation: string;
  /** That conversation's mode at the time. */
  readonly mode: string;
  /** The person for whom the agent works. */
  readonly requester?: string | undefined;
  /** The rules' requirements on who approves. All must be met. Empty if any one person may approve. */
  readonly approvers: readonly Approvers[];
  /** The roles to which it has been escalated, and that may now approve too. Absent until then. */
  readonly escalatedTo?: readonly string[] | undefined;
  /** The approvals so far. */
  readonly approvals: readonly Approval[];
  /** When it was made, in milliseconds since the epoch. */
  readonly createdAt: number;
  /** When it expires, unless it has started by then. */
  readonly expiresAt: number;
  /** Why it did not run, or failed. */
  readonly message?: string | undefined;
  /** The id of the amendment that took its place. */
  readonly supersededBy?: string | undefined;
}

/** A frozen, redacted copy of a request and its state. Changing or resending it changes nothing that runs. */
export interface Proposal extends ProposalSummary {
  /** The model's id for the tool call, by which a chat finds the part that is waiting. An amendment keeps it. */
  readonly toolCallId?: string | undefined;
  /** The action, with a command's `cwd` made absolute. Absent once the revert window has passed. */
  readonly action?: ProposedAction | undefined;
  /** What the action does. A tool's input is not repeated here: it is only in `action`. */
  readonly effects: readonly Effect[];
  /** What decided each effect, strictest first. */
  readonly reasons: readonly Reason[];
  /** The files that an edit changes. */
  readonly files: readonly ProposedFile[];
}

/** Raise this in any release that derives different effects from some action than the previous release did. */
export const EFFECTS_VERSION = 2;

/**
 * The immutable part of a proposal, whose hash is the digest. It holds no secret, so that it can be stored and shown.
 */
export interface Terms {
  readonly format: 1;
  readonly id: string;
  readonly scope: string;
  readonly conversation: string;
  readonly requester?: string | undefined;
  readonly mode: string;
  /** The digest of the policy. */
  readonly policy: string;
  readonly root?: string | undefined;
  readonly kind: ProposedAction['kind'];
  readonly stage: string;
  /** The consent that this follows. */
  readonly after?:
    | { readonly id: string; readonly digest: string; readonly stage: string; readonly files: readonly BoundFile[] }
    | undefined;
  /** The files that the host bound it to. */
  readonly bound?: readonly BoundFile[] | undefined;
  /**
   * Set if the proposal is pending and the conversation had a context: the id of the first proposal with that context.
   */
  readonly contextOf?: string | undefined;
  /** For a command that was judged as confined. It never runs otherwise. */
  readonly confinement?: ConfinementLevel | undefined;
  readonly title: string;
  /** The conversation and then its ancestors. Absent if it has neither a name nor a parent. */
  readonly agents?: readonly { readonly id: string; readonly name?: string | undefined }[] | undefined;
  readonly amends?: Amended | undefined;
  /** Absent if nobody is asked and no tool has words of its own, and in the proposals of version 0.1.0. */
  readonly briefing?: Briefing | undefined;
  /** Exact, unless `secret` is set. Dropped after the revert window. */
  readonly action?: ProposedAction | undefined;
  /** Where `action` is redacted: the digest of the exact one, salted so that a short password cannot be guessed from it. */
  readonly secret?: string | undefined;
  readonly effects: readonly Effect[];
  /** Set if the proposal is pending: the salted digest of the unredacted effects. */
  readonly exactEffects?: string | undefined;
  /** Set if the proposal is pending: the `EFFECTS_VERSION` of the release that made it. Absent for version 1. */
  readonly effectsVersion?: number | undefined;
  readonly reasons: readonly Reason[];
  /**
   * An entry with `summary` stands for many changes in a folder, which the notes of its diff describe. It has `paths`
   * if they are only a few files.
   */
  readonly files: readonly (ProposedFile & {
    readonly diff: FileDiff;
    readonly summary?: true;
    readonly paths?: readonly string[];
  })[];
  readonly approvers: readonly Approvers[];
  readonly offers: readonly { readonly id: string; readonly label: string; readonly rules: readonly Rule[] }[];
  readonly createdAt: number;
  readonly expiresAt: number;
}
