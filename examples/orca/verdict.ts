import type { CommandResult, ProcessOutput } from 'countersign/node';
import * as z from 'zod';

const markers = z.array(z.string().min(1).max(200)).max(5).default([]);
const common = { required_stdout: markers, forbidden_output: markers, no_runtime_errors: z.boolean().default(true) };

export const criteriaSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('clean_startup'), ms: z.int().min(250).max(10_000).default(1500), ...common }),
  z.strictObject({ kind: z.literal('expected_exit'), exit_code: z.int().min(0).max(255), ...common }),
]);
export type Criteria = z.output<typeof criteriaSchema>;

/** What is known of a run at one moment. */
export interface Observation extends ProcessOutput, Partial<Pick<CommandResult, 'exitCode'>> {
  readonly state: 'running' | 'exited' | 'stopped' | 'timed_out';
  readonly ranMs: number;
}

const WORST_FIRST = ['failed', 'inconclusive', 'pending', 'passed'] as const;
type Status = (typeof WORST_FIRST)[number];

// Godot exits with 0 after a runtime error, a missing script or a broken scene, so its output has to be read.
const RUNTIME_ERROR = /^(?:USER )?(?:SCRIPT |SHADER )?ERROR:/m;

function endOf(criteria: Criteria, { state, exitCode, ranMs }: Observation): Status {
  const startup = criteria.kind === 'clean_startup';
  if (state === 'running') return startup && ranMs >= criteria.ms ? 'passed' : 'pending';
  if (state !== 'exited') return 'failed';
  return (startup ? exitCode === 0 && ranMs >= criteria.ms : exitCode === criteria.exit_code) ? 'passed' : 'failed';
}

/** Holds a run against the criteria that were declared before it started. */
export function judgeRun(
  criteria: Criteria | undefined,
  run: Observation,
): { verdict: Status | 'unverified'; checks: Record<string, Status> } {
  if (!criteria) return { verdict: 'unverified', checks: {} };
  const output = `${run.stdout}\n${run.stderr}`;
  // What was not seen may have been in the part that was dropped.
  const unseen = (status: Status): Status => (run.truncated ? 'inconclusive' : status);
  const checks: Record<string, Status> = { [criteria.kind]: endOf(criteria, run) };
  if (criteria.no_runtime_errors) checks.no_runtime_errors = RUNTIME_ERROR.test(output) ? 'failed' : unseen('passed');
  for (const marker of criteria.forbidden_output)
    checks[`never prints ${marker}`] = output.includes(marker) ? 'failed' : unseen('passed');
  for (const marker of criteria.required_stdout)
    checks[`prints ${marker}`] = run.stdout.includes(marker)
      ? 'passed'
      : unseen(run.state === 'running' ? 'pending' : 'failed');
  return { verdict: WORST_FIRST.find((status) => Object.values(checks).includes(status)) ?? 'failed', checks };
}
