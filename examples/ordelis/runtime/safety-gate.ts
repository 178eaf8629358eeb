import { checkEvidence, type Evidence, type Requirement, type RequirementFinding } from 'countersign';
import * as z from 'zod';

export const POLICY_VERSION = 1;

/** What a provider must be able to do for a model task. A probe can observe some; the rest need an outside check. */
export const CAPABILITIES = {
  executable_identity: 'observed',
  model_acceptance: 'observed',
  reasoning_effort: 'observed',
  read_only_filesystem: 'enforced',
  network_restriction: 'enforced',
  output_format: 'observed',
  process_termination: 'observed',
  session_persistence: 'enforced',
} as const;

type Control = Partial<Record<Task['task_kind'], Requirement['level']>> & Pick<Requirement, 'mechanisms'>;
const everywhere = (mechanism: string) => ({ linux: [mechanism], darwin: [mechanism] });

/** What each kind of task needs around it. macOS has no mechanism for two, so no model task is ever satisfied there. */
export const CONTROLS: Readonly<Record<string, Control>> = {
  probe_evidence: { help_command: 'observed', model_task: 'observed' },
  authorization_ledger: { help_command: 'enforced', model_task: 'enforced', mechanisms: everywhere('private_ledger') },
  process_containment: { help_command: 'observed', model_task: 'enforced', mechanisms: { linux: ['cgroup'] } },
  filesystem: { model_task: 'enforced', mechanisms: everywhere('os_sandbox') },
  network: { model_task: 'enforced', mechanisms: everywhere('os_sandbox') },
  cpu_limit: { model_task: 'enforced', mechanisms: { linux: ['rlimit', 'cgroup'], darwin: ['rlimit'] } },
  memory_limit: { model_task: 'enforced', mechanisms: { linux: ['cgroup'] } },
  disk_limit: { model_task: 'enforced', mechanisms: everywhere('quota_volume') },
};

const PERMANENT_REASONS = [
  { scope: 'gate', subject: 'evidence', code: 'evidence_unauthenticated' },
  { scope: 'gate', subject: 'coordinator', code: 'no_trusted_execution_coordinator' },
] as const;
const NEVER = {
  status: 'unauthorized',
  evidence_authenticated: false,
  dispatch_authorized: false,
  execution_authorized: false,
  sandbox_enforcement_created: false,
} as const;

export const token = z.string().regex(/^[\w.:/@+=-]{1,128}$/);
const command = z
  .array(z.string().regex(/^[^\0]{0,4096}$/u))
  .min(1)
  .max(256);
const common = z.strictObject({
  subject: z.strictObject({ executable: z.string(), command, platform: token, probe: token }),
  evidence: z.array(z.custom<Evidence>()).max(128),
  now: z.int().min(0),
});
const task = z.discriminatedUnion('task_kind', [
  common.extend({ task_kind: z.literal('help_command'), model: z.never().optional(), effort: z.never().optional() }),
  common.extend({ task_kind: z.literal('model_task'), model: token, effort: token.optional() }),
]);
export type Task = z.output<typeof task>;

export interface GateReport {
  /** How each capability and control stands. */
  readonly findings: readonly RequirementFinding[];
  readonly decision: typeof NEVER & {
    /** Only that the caller's claims agree with one another. */
    readonly requirements_satisfied: boolean;
    readonly reasons: { scope: string; subject: string; code: string }[];
  };
}

function requirementsOf({ task_kind, model, effort }: Task): Requirement[] {
  const values: Record<string, string | undefined> = { model_acceptance: model, reasoning_effort: effort };
  const capabilities = Object.entries(CAPABILITIES).map(([name, level]): Requirement => {
    const required =
      task_kind === 'help_command' ? name === 'executable_identity' : name !== 'reasoning_effort' || effort;
    return { name, level: required ? level : 'optional', value: values[name], freshThrough: 'probe_evidence' };
  });
  const controls = Object.entries(CONTROLS).map(([name, control]): Requirement => {
    const level = control[task_kind] ?? 'optional';
    return { name, level, mechanisms: level === 'enforced' ? control.mechanisms : undefined };
  });
  return [...capabilities, ...controls];
}

/**
 * The Execution Safety Gate: would this evidence be enough for a coordinator to consider this exact command? It is
 * pure, and whether the command may run is not computed at all: the answer is the constant no.
 * @throws For malformed input. Evidence that is missing, stale or contradictory gives reasons instead.
 */
export function evaluateExecutionSafety(given: Task): GateReport {
  const input = task.parse(given);
  const { subject, evidence, now } = input;
  const requirements = requirementsOf(input);
  const report = checkEvidence({ subject, evidence, now, requirements, platforms: ['linux', 'darwin'] });
  const against = report.reasons.map(({ requirement, code }) => {
    if (requirement === null) return { scope: 'platform', subject: 'platform', code };
    return { scope: requirement in CONTROLS ? 'control' : 'evidence', subject: requirement, code };
  });
  const reasons = [...against, ...structuredClone(PERMANENT_REASONS)];
  return { findings: report.findings, decision: { ...NEVER, requirements_satisfied: report.satisfied, reasons } };
}
