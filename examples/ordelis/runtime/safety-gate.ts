import { checkEvidence, digestOf, type Evidence, type Requirement, type RequirementFinding } from 'countersign';
import * as z from 'zod';
import { CAPABILITIES, CONTROLS, type GateInput, gateInput } from './gate-input.js';

export const POLICY_VERSION = 1;

const PLATFORMS = ['linux', 'darwin'];
const NEEDS_EXTERNAL_CHECK = ['read_only_filesystem', 'network_restriction', 'session_persistence'];

/** What counts as enforcement. macOS has nothing for two of them, so no model task is ever satisfied there. */
const MECHANISMS: Partial<Record<(typeof CONTROLS)[number], Requirement['mechanisms']>> = {
  authorization_ledger: { linux: ['private_ledger'], darwin: ['private_ledger'] },
  process_containment: { linux: ['cgroup'] },
  filesystem: { linux: ['os_sandbox'], darwin: ['os_sandbox'] },
  network: { linux: ['os_sandbox'], darwin: ['os_sandbox'] },
  cpu_limit: { linux: ['rlimit', 'cgroup'], darwin: ['rlimit'] },
  memory_limit: { linux: ['cgroup'] },
  disk_limit: { linux: ['quota_volume'], darwin: ['quota_volume'] },
};
const HELP_CONTROLS: Partial<Record<(typeof CONTROLS)[number], Requirement['level']>> = {
  probe_evidence: 'observed',
  authorization_ledger: 'enforced',
  process_containment: 'observed',
};
const SOURCES = {
  adapter_declaration: { level: 'advertised', origin: 'self_reported' },
  cli_help: { level: 'advertised', origin: 'self_reported' },
  runtime_probe: { level: 'observed', origin: 'host_observed' },
  external_check: { level: 'enforced', origin: 'host_enforced' },
} as const;
const ORIGINS = {
  provider_reported: 'self_reported',
  synapse_observed: 'host_observed',
  synapse_enforced: 'host_enforced',
} as const;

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

export interface GateReport {
  readonly command_sha256: string;
  readonly controls: Record<
    string,
    { required: boolean; minimum_level: string | null; status: string; highest_claimed_level: string | null }
  >;
  /** How many records there were, and how many of them were about something else. */
  readonly attestations: Record<string, number>;
  readonly decision: typeof NEVER & {
    /** Only that the caller's claims agree with one another. */
    readonly requirements_satisfied: boolean;
    readonly reasons: { scope: string; subject: string; code: string }[];
  };
}

/** Malformed input. Evidence that is missing, stale or contradictory gives reasons instead. */
export class PlanError extends Error {
  override readonly name = 'PlanError';
}

function capabilitiesOf({ task_kind, model, effort }: GateInput): Requirement[] {
  const values: Record<string, string | undefined> = { model_acceptance: model, reasoning_effort: effort };
  return CAPABILITIES.map((name) => {
    const required =
      task_kind === 'help_command'
        ? name === 'executable_identity'
        : name !== 'reasoning_effort' || effort !== undefined;
    const level = NEEDS_EXTERNAL_CHECK.includes(name) ? 'enforced' : 'observed';
    return { name, level: required ? level : 'optional', value: values[name], freshThrough: 'probe_evidence' };
  });
}

function controlsOf({ task_kind }: GateInput): Requirement[] {
  return CONTROLS.map((name) => {
    const forModel = name === 'probe_evidence' ? 'observed' : 'enforced';
    const level = task_kind === 'model_task' ? forModel : (HELP_CONTROLS[name] ?? 'optional');
    return { name, level, mechanisms: level === 'enforced' ? MECHANISMS[name] : undefined };
  });
}

function evidenceOf({ evidence, attestations }: GateInput): Evidence[] {
  const probed = evidence.map((record) => ({
    ...SOURCES[record.source],
    requirement: record.capability,
    outcome: record.outcome,
    executable: record.executable_sha256,
    probe: record.probe_id,
    requested: record.requested ?? undefined,
    observed: record.observed ?? undefined,
  }));
  const attested = attestations.map((record) => ({
    requirement: record.control,
    outcome: record.outcome,
    level: record.level,
    origin: ORIGINS[record.origin],
    mechanism: record.mechanism,
    executable: record.executable_sha256,
    command: record.command_sha256,
    platform: record.platform,
    probe: record.probe_id,
    issuedAt: record.issued_at,
    expiresAt: record.expires_at,
  }));
  return [...probed, ...attested];
}

/**
 * The Execution Safety Gate: would this evidence be enough for a coordinator to consider this exact command? It is
 * pure, and whether the command may run is not computed at all: the answer is the constant no.
 */
export function evaluateExecutionSafety(given: GateInput): GateReport {
  const { data: input, error } = gateInput.safeParse(given);
  if (error) throw new PlanError(z.prettifyError(error));
  const { executable_sha256, probe_id, platform_name, now } = input;
  const command_sha256 = digestOf(input.command);
  const controls = controlsOf(input);
  const { satisfied, reasons, findings } = checkEvidence({
    subject: { executable: executable_sha256, command: command_sha256, platform: platform_name, probe: probe_id },
    requirements: [...capabilitiesOf(input), ...controls],
    evidence: evidenceOf(input),
    platforms: PLATFORMS,
    // Times are only compared with one another, so they can stay in seconds.
    now,
  });
  const attested = findings.slice(CAPABILITIES.length);
  const ignored = (field: keyof RequirementFinding['ignored']): number =>
    attested.reduce((sum, finding) => sum + finding.ignored[field], 0);
  const against = reasons.map(({ requirement, code }) => {
    if (requirement === null) return { scope: 'platform', subject: 'platform', code };
    return {
      scope: CONTROLS.some((name) => name === requirement) ? 'control' : 'evidence',
      subject: requirement,
      code,
    };
  });
  return {
    command_sha256,
    controls: Object.fromEntries(
      attested.map(({ name, status, highestLevel }, index) => {
        const level = controls[index]?.level ?? 'optional';
        const required = level !== 'optional';
        return [
          name,
          { required, minimum_level: required ? level : null, status, highest_claimed_level: highestLevel },
        ];
      }),
    ),
    attestations: {
      total: input.attestations.length,
      stale_executable: ignored('executable'),
      unbound_probe: ignored('probe'),
      command_mismatch: ignored('command'),
      platform_mismatch: ignored('platform'),
    },
    decision: {
      ...NEVER,
      requirements_satisfied: satisfied,
      reasons: [...against, ...structuredClone(PERMANENT_REASONS)],
    },
  };
}
