import { CountersignError } from '../core/errors.js';
import type { ApprovalRequest, Approver } from '../gate/options.js';

/** What a scripted approver does with one request. `hang` never answers, and a function answers as it likes. */
export type ScriptedStep = 'approve' | 'reject' | 'defer' | 'hang' | { readonly reject: string } | Approver;

/** An approver that follows a script. */
export interface ScriptedApprover extends Approver {
  /** Every request so far, in order. */
  readonly requests: readonly ApprovalRequest[];
}

const WORDS: readonly unknown[] = ['approve', 'reject', 'defer', 'hang'];

/**
 * An approver for tests, which takes one step of its script for each request. Past the end it rejects.
 * @param options.by - Who answers. Defaults to `scripted`, so that no record passes it off as a person.
 * @example
 * const approver = scriptedApprover(['approve', { reject: 'Not on a Friday.' }]);
 */
export function scriptedApprover(
  script: readonly ScriptedStep[],
  options: { readonly by?: string } = {},
): ScriptedApprover {
  const { by = 'scripted' } = options;
  const steps = [...script];
  const wrong = steps.findIndex(
    (step) => !WORDS.includes(step) && typeof step !== 'function' && typeof Object(step).reject !== 'string',
  );
  if (wrong >= 0) {
    const fix = `Use ${WORDS.join(', ')}, { reject: reason } or a function.`;
    throw new CountersignError('invalid_option', `script[${wrong}]`, 'this is not a step', fix);
  }
  const requests: ApprovalRequest[] = [];
  const approver: Approver = async (request) => {
    const step = steps[requests.push(request) - 1] ?? { reject: 'The script has no more answers.' };
    if (typeof step === 'function') return step(request);
    if (step === 'hang') return new Promise(() => {});
    if (step === 'defer') return { decision: 'defer' };
    if (step === 'approve') return { decision: 'approve', by, digest: request.review.digest };
    return { decision: 'reject', by, ...(step !== 'reject' && { reason: step.reject }) };
  };
  return Object.assign(approver, { requests });
}
