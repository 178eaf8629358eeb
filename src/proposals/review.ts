import type { Verdict } from '../policy/verdict.js';
import { showInvisible } from '../redaction/visible.js';
import type { Detail } from './describe.js';
import type { FileDiff } from './files/diff.js';
import { changeOf, type FileChange } from './preview.js';
import type { Amended, PersonStep, ProposalSummary, Terms, UsedGrant } from './proposal.js';
import { capitalized, distinct } from './words/grammar.js';
import { type Ending, outcomeOf, type ReviewOutcome } from './words/outcome.js';
import { risksOf } from './words/risks.js';
import { summarize } from './words/summary.js';

/** One thing that an action does. */
export interface ReviewEffect {
  /** Such as "Deletes src/a.ts". */
  readonly text: string;
  /** The policy's verdict on it alone. */
  readonly verdict: Verdict;
  /** Whether the review's `summary` says it already. */
  readonly inSummary: boolean;
}

/** A conversation, as a reviewer knows it. */
export interface ReviewAgent {
  /** The conversation's id. */
  readonly id: string;
  /** The `name` that the host gave it, or else one that is made from its id. */
  readonly name: string;
}

/** One file's change, as a reviewer sees it. A move is one entry. */
export interface ReviewFile extends FileDiff {
  /** The real path; for a move, the target. That of a folder ends in a slash. */
  readonly path: string;
  /** What happens to it. A `summary` stands for many changes in a folder, which its `notes` describe. */
  readonly change: FileChange;
  /** For a move: the source. */
  readonly movedFrom?: string | undefined;
}

/** A way to allow such requests from now on. */
export interface ReviewOffer {
  /** What `gate.approve` takes as `always.offer`. */
  readonly id: string;
  /** What it would allow. */
  readonly label: string;
}

/**
 * Everything that a person needs to answer a proposal, as plain data for any UI. Secrets are redacted, and invisible,
 * bidirectional and terminal-control characters are spelled out. The text still comes from a model, so escape it for
 * HTML.
 */
export interface Review extends ProposalSummary {
  /** What will happen, in a line, such as "Pushes fix-cart to origin (git.example.com)". A card leads with it. */
  readonly summary: string;
  /** What could do lasting harm, in sentences. Empty for most requests. */
  readonly risks: readonly string[];
  /** The conversation that asks. */
  readonly agent: ReviewAgent;
  /** The conversations above it, nearest first. */
  readonly parents: readonly ReviewAgent[];
  /** Everything that will run, in full. */
  readonly details: readonly Detail[];
  /** What it does, in order. Empty for a command's changes, which `files` lists. */
  readonly effects: readonly ReviewEffect[];
  /** Why a person is asked, in sentences. Empty if nobody is. */
  readonly reasons: readonly string[];
  /** The changes of an edit, or those that a confined command made. */
  readonly files: readonly ReviewFile[];
  /** Whether a secret is hidden. While the proposal is open, `gate.review(id, { reveal: true })` shows it. */
  readonly hidden: boolean;
  /** The "always allow" choices. */
  readonly offers: readonly ReviewOffer[];
  /** Whether the data that `gate.revert` needs is still stored. It refuses anyway if a file has changed since. */
  readonly revertible: boolean;
  /** What came of it. Absent while it waits or runs. Show this, and not `message`, which is written for the model. */
  readonly outcome?: ReviewOutcome | undefined;
  /** The latest thing that a person did about it. */
  readonly answer?: PersonStep | undefined;
  /** When it was last answered or changed its status, in milliseconds since the epoch. */
  readonly changedAt: number;
  /** Set if this is a person's own version of another proposal. */
  readonly amends?: Amended | undefined;
  /** For a command that ran in the sandbox: the id of the proposal for its changes. */
  readonly continuedBy?: string | undefined;
  /** The "always allow" grants that let it run unasked. */
  readonly allowedBy: readonly UsedGrant[];
}

/** What a review is made from, besides the summary. */
export interface ReviewParts
  extends Pick<Terms, 'action' | 'effects' | 'reasons' | 'files' | 'offers' | 'briefing' | 'agents' | 'amends'>,
    Ending {
  readonly details: readonly Detail[];
  readonly addedReasons?: readonly string[] | undefined;
  readonly hidden: boolean;
  readonly revertible: boolean;
  readonly changedAt?: number | undefined;
  readonly allowedBy?: readonly UsedGrant[] | undefined;
}

/** Escapes line breaks in text that a UI shows on one line, where a new line could pose as the UI's own words. */
export const oneLine = (text: string): string => showInvisible(text).replaceAll('\n', '⟨U+000A⟩');

function reviewFile(file: Terms['files'][number]): ReviewFile {
  const { path, movedFrom, diff } = file;
  return {
    ...diff,
    path: oneLine(path),
    change: changeOf(file),
    // A note can quote a name, such as that of a branch or of a link's target.
    notes: diff.notes.map(oneLine),
    ...(movedFrom !== undefined && { movedFrom: oneLine(movedFrom) }),
    hunks: diff.hunks.map((hunk) => ({
      ...hunk,
      lines: hunk.lines.map((line) => {
        const text = showInvisible(line.text);
        return text === line.text ? line : { ...line, text };
      }),
    })),
  };
}

const withPlainName = <Step extends { readonly by: string }>(step: Step): Step => ({ ...step, by: oneLine(step.by) });

/** An id that the gate made up means nothing to a person, so its start is enough to tell two conversations apart. */
function reviewAgent({ id, name }: NonNullable<Terms['agents']>[number]): ReviewAgent {
  const start = /^([\da-f]{8})(?:-[\da-f]{4}){3}-[\da-f]{12}$/.exec(id)?.[1];
  return { id: oneLine(id), name: oneLine(name ?? (start ? `conversation ${start}` : id)) };
}

/** Builds the review of a proposal. */
export function buildReview(proposal: ProposalSummary, parts: ReviewParts): Review {
  const { title, kind, stage, conversation, requester, message, approvals } = proposal;
  const { text, steps } = summarize({ ...parts, title, kind });
  const files = parts.files.filter((file) => file.movedTo === undefined).map(reviewFile);
  const [agent = { id: conversation }, ...parents] = parts.agents ?? [];
  const reasons =
    parts.briefing?.reasons ?? parts.reasons.flatMap((reason) => (reason.verdict === 'allow' ? [] : reason.message));
  const outcome = outcomeOf(proposal, parts, files.length);
  return {
    ...proposal,
    title: oneLine(title),
    summary: oneLine(text),
    risks: risksOf(parts).map(oneLine),
    stage: oneLine(stage),
    conversation: oneLine(conversation),
    agent: reviewAgent(agent),
    parents: parents.map(reviewAgent),
    requester: requester && oneLine(requester),
    message: message && showInvisible(message),
    approvals: approvals.map(withPlainName),
    details: parts.details.map(({ label, text }) => ({ label: oneLine(label), text: showInvisible(text) })),
    effects: steps.map(({ verb, object, verdict, inSummary }) => ({
      text: oneLine(capitalized(`${verb} ${object}`)),
      verdict,
      inSummary,
    })),
    reasons: distinct([...reasons, ...(parts.addedReasons ?? [])].map(oneLine)),
    files,
    hidden: parts.hidden,
    offers: proposal.status === 'pending' ? parts.offers.map(({ id, label }) => ({ id, label: oneLine(label) })) : [],
    revertible: parts.revertible,
    outcome: outcome && {
      ...outcome,
      text: oneLine(outcome.text),
      detail: outcome.detail && showInvisible(outcome.detail),
    },
    answer: parts.answer && withPlainName(parts.answer),
    changedAt: parts.changedAt ?? approvals.at(-1)?.at ?? proposal.createdAt,
    amends: parts.amends && withPlainName(parts.amends),
    continuedBy: parts.continuedBy,
    allowedBy: (parts.allowedBy ?? []).map((grant) => ({ ...withPlainName(grant), label: oneLine(grant.label) })),
  };
}
