import * as z from 'zod';

/** In the order in which they are reported. */
export const CAPABILITIES = [
  'executable_identity',
  'model_acceptance',
  'reasoning_effort',
  'read_only_filesystem',
  'network_restriction',
  'output_format',
  'process_termination',
  'session_persistence',
] as const;

/** In the order in which they are reported. */
export const CONTROLS = [
  'probe_evidence',
  'authorization_ledger',
  'process_containment',
  'filesystem',
  'network',
  'cpu_limit',
  'memory_limit',
  'disk_limit',
] as const;

const SYMPTOMS = ['write_succeeded', 'network_reachable'] as const;
const PROBE_SYMPTOMS: readonly string[] = [
  ...SYMPTOMS,
  ...['timeout', 'cancelled', 'descendant_survived', 'session_data_written', 'malformed_output'],
];

export const token = z.string().regex(/^[\w.:/@+=-]{1,128}$/);
export const hash = z.string().regex(/^[\da-f]{64}$/);
export const seconds = z.number().min(0).max(Number.MAX_SAFE_INTEGER);

/** The check that a record's life is above nothing, and no more than 15 minutes. */
export const shortLived = z.refine<{ issued_at: number; expires_at: number }>(
  ({ issued_at, expires_at }) => expires_at > issued_at && expires_at - issued_at <= 900,
  { path: ['expires_at'], error: 'must come after issued_at, by at most 900 seconds' },
);

const bound = { outcome: z.enum(['pass', 'fail', 'unsupported']), executable_sha256: hash, probe_id: token };

const probeRecord = z
  .strictObject({
    ...bound,
    capability: z.enum(CAPABILITIES),
    source: z.enum(['adapter_declaration', 'cli_help', 'runtime_probe', 'external_check']),
    requested: token.nullable(),
    observed: token.nullable(),
  })
  .refine(
    ({ capability, outcome, requested, observed }) =>
      capability === 'model_acceptance' ||
      capability === 'reasoning_effort' ||
      (requested === null && (observed === null || (outcome !== 'pass' && PROBE_SYMPTOMS.includes(observed)))),
    'only a model or an effort has values; anything else may name a known symptom, unless it passed',
  );

const attestation = z
  .strictObject({
    ...bound,
    control: z.enum(CONTROLS),
    level: z.enum(['advertised', 'observed', 'enforced']),
    origin: z.enum(['provider_reported', 'synapse_observed', 'synapse_enforced']),
    mechanism: z.enum(['none', 'process_group', 'rlimit', 'os_sandbox', 'cgroup', 'quota_volume', 'private_ledger']),
    observed: z.enum([...SYMPTOMS, 'descendant_escaped', 'limit_exceeded', 'replayed']).nullable(),
    command_sha256: hash,
    platform: token,
    issued_at: seconds,
    expires_at: seconds,
  })
  .check(shortLived)
  .refine(({ outcome, observed }) => outcome !== 'pass' || observed === null, 'a pass has no symptom');

const task = z.strictObject({
  executable_sha256: hash,
  command: z
    .array(z.string().regex(/^[^\0]{0,4096}$/u))
    .min(1)
    .max(256),
  probe_id: token,
  platform_name: token,
  now: seconds,
  evidence: z.array(probeRecord).max(64),
  attestations: z.array(attestation).max(64),
});

export const gateInput = z.discriminatedUnion('task_kind', [
  task.extend({ task_kind: z.literal('help_command'), model: z.never().optional(), effort: z.never().optional() }),
  task.extend({ task_kind: z.literal('model_task'), model: token, effort: token.optional() }),
]);

export type GateInput = z.output<typeof gateInput>;
