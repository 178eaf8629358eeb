import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Approver, digestOf } from 'countersign';
import { identifyExecutable } from 'countersign/node';
import { heading, report } from '../../storytelling.js';
import type { GateInput } from '../runtime/gate-input.js';
import { runProbe } from '../runtime/probe.js';
import type { ProbeSpec } from '../runtime/probe-spec.js';
import { evaluateExecutionSafety } from '../runtime/safety-gate.js';

function tellGate(executable_sha256: string): void {
  const now = Date.now() / 1000;
  const command = ['exec', '--help'];
  const passed = { executable_sha256, probe_id: 'probe-1', outcome: 'pass', observed: null } as const;
  const bound = {
    ...passed,
    command_sha256: digestOf(command),
    platform: 'linux',
    issued_at: now,
    expires_at: now + 60,
  };
  const claims = (origin: GateInput['attestations'][number]['origin']): GateInput['attestations'] => [
    { ...bound, origin, control: 'probe_evidence', level: 'observed', mechanism: 'none' },
    { ...bound, origin, control: 'authorization_ledger', level: 'enforced', mechanism: 'private_ledger' },
    { ...bound, origin, control: 'process_containment', level: 'observed', mechanism: 'process_group' },
  ];
  const cases = { "The provider's own claims": 'provider_reported', 'Faultless evidence': 'synapse_enforced' } as const;
  for (const [what, origin] of Object.entries(cases)) {
    const { decision } = evaluateExecutionSafety({
      task_kind: 'help_command',
      executable_sha256,
      command,
      probe_id: 'probe-1',
      platform_name: 'linux',
      now,
      evidence: [{ ...passed, capability: 'executable_identity', source: 'runtime_probe', requested: null }],
      attestations: claims(origin),
    });
    console.log(`  ${what}: ${decision.status}, requirements satisfied: ${decision.requirements_satisfied}`);
    for (const { subject, code } of decision.reasons) console.log(`    ${subject}: ${code}`);
  }
}

export async function tellRuntime(folder: string, project: string, approver: Approver): Promise<void> {
  writeFileSync(join(folder, 'provider'), '#!/bin/sh\necho "provider 1.0, asked for $*"\n', { mode: 0o755 });
  const executable = await identifyExecutable(join(folder, 'provider'));
  if (!executable.ok) throw new Error(executable.message);

  heading('4. The Execution Safety Gate weighs evidence, and never authorizes');
  tellGate(executable.sha256);

  heading('5. A probe is authorized by typing its digest, and works once');
  const [scratch_parent, state_root] = [join(folder, 'scratch'), join(folder, 'state')];
  for (const made of [scratch_parent, state_root]) mkdirSync(made, { mode: 0o700 });
  const now = Math.floor(Date.now() / 1000);
  const spec: ProbeSpec = {
    probe_id: 'probe-1',
    executable_path: executable.path,
    executable_sha256: executable.sha256,
    scratch_parent,
    state_root,
    protected_roots: [project],
    execution_mode: 'read_only',
    max_model_calls: 0,
    command_timeout_seconds: 10,
    total_timeout_seconds: 30,
    max_output_bytes: 4096,
    issued_at: now,
    expires_at: now + 900,
  };
  const probed = await runProbe(spec, approver);
  if (!probed.ok) return void report('The probe', probed);
  for (const { command, outcome, output_bytes } of probed.observations)
    console.log(`  provider ${command.join(' ')}: ${outcome}, ${output_bytes} bytes`);
  report('The same probe again', await runProbe(spec, approver));
}
