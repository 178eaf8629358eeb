import type { Refusal, RefusalCode } from '../../core/result.js';
import type { PersonStep, ProposedAction, Status } from '../proposal.js';

/** What came of a proposal, for a person. */
export interface ReviewOutcome {
  /** Only what ran and ended well is a `success`. */
  readonly tone: 'success' | 'failure' | 'warning' | 'neutral';
  /** A word or two, such as "Not applied". */
  readonly label: string;
  /** The label with its cause, such as "Not applied: the file has changed". */
  readonly text: string;
  /** What a handler threw, or the reason that a person gave. It may span several lines. */
  readonly detail?: string | undefined;
}

/** What is known of how a proposal ended. */
export interface Ending {
  readonly refusal?: Refusal | undefined;
  /** Set if it ran and its result reports a failure, such as "exited with code 3". */
  readonly failure?: string | undefined;
  /** Set if the handler gave no result of the tool's, as when an agent product runs the call itself. */
  readonly isUnconfirmed?: true | undefined;
  /** For a confined command: the proposal of its changes. */
  readonly continuedBy?: string | undefined;
  readonly answer?: PersonStep | undefined;
}

const CAUSES: Partial<Record<RefusalCode, string>> = {
  denied: 'the policy no longer allows it',
  effects_changed: 'it would no longer do what was shown',
  needs_approval: 'it needs an approval that it does not have',
  not_found: 'a file or folder that it needs is gone',
  validation_failed: 'a check of the new contents failed',
  io_failed: 'a file could not be read or written',
  digest_mismatch: 'the stored request is damaged',
  too_large: 'it is too large',
  too_broad: 'it would now reach files that the policy guards',
  expired: 'what it needs is no longer kept',
  cancelled: 'it was cancelled',
};

/** The parts of the model's messages that quote someone else. They are all that a person needs of those messages. */
const QUOTED =
  /^(?:It ran and failed: (.*)|Nothing ran: [^.]*\. (.*)|A person rejected this, and nothing ran\. They said: (.*)|No approval was given \((.*)\), so nothing ran\..*|It ran, so do not repeat it, but (.*)|(The gate could not check .*)|(The process stopped while this was running\.).*)$/s;

/** How a result says that the work failed although the handler returned, if it does. */
export function failureOf(kind: ProposedAction['kind'], result: unknown): string | undefined {
  if (typeof result !== 'object' || result === null) return undefined;
  const { exitCode, code, status, signal, timedOut, isError } = result as Record<string, unknown>;
  if (kind === 'fetch') return typeof status === 'number' && status >= 400 ? `got the status ${status}` : undefined;
  if (kind === 'tool' && isError === true) return 'reported an error';
  // Node's own functions call the exit code `code` or `status`, which in a tool's result may mean anything.
  const isCommand = kind === 'shell' || kind === 'exec';
  if (isCommand && timedOut === true) return 'ran out of time';
  if (isCommand && typeof signal === 'string' && /^SIG[A-Z\d]+$/.test(signal)) return `was stopped by ${signal}`;
  const exit = isCommand ? (exitCode ?? code ?? status) : exitCode;
  return Number.isInteger(exit) && exit !== 0 ? `exited with code ${exit}` : undefined;
}

/** What came of a proposal. There is nothing to say while it waits or runs. */
export function outcomeOf(
  { status, kind }: { readonly status: Status; readonly kind: ProposedAction['kind'] },
  { refusal, failure, isUnconfirmed, continuedBy, answer }: Ending,
  fileCount: number,
): ReviewOutcome | undefined {
  const detail = QUOTED.exec(refusal?.message ?? '')?.findLast((part) => part !== undefined);
  const outcome = (tone: ReviewOutcome['tone'], label: string, rest = ''): ReviewOutcome => ({
    tone,
    label,
    text: label + rest,
    detail,
  });
  const by = (decision: PersonStep['decision']): string => (answer?.decision === decision ? ` by ${answer.by}` : '');
  const changesFiles = kind === 'edit' || kind === 'changes';
  const notDone = changesFiles ? 'Not applied' : 'Not run';
  const changed = kind === 'mode' ? 'the mode' : fileCount === 1 ? 'the file' : 'a file';
  const cause = refusal?.code === 'stale' ? `${changed} has changed` : refusal && CAUSES[refusal.code];
  switch (status) {
    case 'applied':
      if (failure && changesFiles) return outcome('warning', 'Applied', `, but the command ${failure}`);
      if (failure) return outcome('failure', 'Failed', `: it ${failure}`);
      if (isUnconfirmed) return outcome('neutral', 'Allowed to run', ': its result is not known here');
      if (continuedBy) return outcome('neutral', 'Ran', ' in the sandbox: its changes are a request of their own');
      if (answer?.decision === 'resolved')
        return outcome('success', 'Done', `: ${answer.by} found that it took effect`);
      return outcome('success', changesFiles ? 'Applied' : kind === 'connection' ? 'Allowed' : 'Done');
    case 'failed':
      if (answer?.decision === 'resolved')
        return outcome('failure', 'Failed', `: ${answer.by} found that it did not take effect`);
      if (changesFiles) return outcome('failure', notDone, `: ${cause ?? 'the files could not be written'}`);
      return outcome('failure', 'Failed', `: ${cause ?? 'it ran and ended with an error'}`);
    case 'refused':
      return outcome('failure', notDone, `: ${cause ?? 'it failed the last check before running'}`);
    case 'unknown':
      return outcome('warning', 'Outcome unknown', ': it started, and may or may not have taken effect');
    case 'rejected':
      return outcome('neutral', 'Rejected', by('rejected'));
    case 'expired':
      return outcome('neutral', 'Expired', `: it was not ${answer ? 'run' : 'answered'} in time`);
    case 'cancelled':
      return by('withdrawn') ? outcome('neutral', 'Withdrawn', by('withdrawn')) : outcome('neutral', 'Cancelled');
    case 'superseded':
      return outcome('neutral', 'Replaced', ` with a version edited${by('amended') || ' by a person'}`);
    case 'reverted':
      return outcome('neutral', 'Reverted', by('reverted'));
    default:
      return undefined;
  }
}
