import { refuse } from '../../core/result.js';
import type { RunOptions, RunResult } from '../../gate/conversation-api.js';
import type { Proposal } from '../../proposals/proposal.js';
import type { GatedCall } from './call.js';
import type { Filed } from './call-id.js';

/*
 * A framework's "approved" flag carries no digest and no name, and often comes back from a browser. So it only wakes
 * the run. What counts as an approval is the answer that is recorded at the gate, and nothing else.
 */

/** What a call that cannot pause, or was woken too early, gives the model. */
export const UNAPPROVED = refuse(
  'needs_approval',
  'This needs an approval, and none is recorded with the gate, so nothing ran. Tell the user.',
);

/** Whether a tool's own predicate wants a person. A throw, or anything but `false`, means that it does. */
export async function asksItself(predicate: () => unknown): Promise<boolean> {
  try {
    return (await predicate()) !== false;
  } catch {
    return true;
  }
}

/** Where a call stands. With neither field, the framework may go on to run it. */
export interface Standing {
  /** The proposal, if a person has yet to answer it. */
  readonly waiting?: Proposal;
  /** Why it will never run, for the model. */
  readonly refusal?: string | undefined;
}

/** Where a filed call stands. A tool that asks for itself is not content with the policy's yes. */
export function standingOf({ proposal }: Filed, asks: boolean): Standing {
  if (proposal === undefined) return {};
  const { status, approvals, message } = proposal;
  if (status === 'pending' || (asks && status === 'approved' && approvals.length === 0)) return { waiting: proposal };
  return ['rejected', 'expired', 'cancelled'].includes(status) ? { refusal: message } : {};
}

/** Runs a call at a point where the framework can no longer pause. */
export async function runNow<Value>(call: GatedCall<Value>, options: RunOptions): Promise<RunResult<Value>> {
  const outcome = await call.run(options);
  return !outcome.ok && outcome.code === 'pending' ? UNAPPROVED : outcome;
}
