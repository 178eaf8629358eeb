import { digestOf } from 'countersign';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CAPABILITIES, CONTROLS } from './gate-input.js';
import { evaluateExecutionSafety, PlanError } from './safety-gate.js';

const command = ['exec', '--help'];
const [executable_sha256, OTHER] = ['a'.repeat(64), 'b'.repeat(64)];
const passed = { executable_sha256, probe_id: 'probe-1', outcome: 'pass', observed: null };
const VALUES = { model_acceptance: 'large', reasoning_effort: 'high' };
const MECHANISMS = ['none', 'private_ledger', 'cgroup', 'os_sandbox', 'os_sandbox', 'rlimit', 'cgroup', 'quota_volume'];
const PERMANENT = ['gate/evidence/evidence_unauthenticated', 'gate/coordinator/no_trusted_execution_coordinator'];

const record = (capability, change = {}) => {
  const value = VALUES[capability] ?? null;
  return { ...passed, capability, source: 'external_check', requested: value, observed: value, ...change };
};
const attestation = (control, change = {}) => ({
  ...passed,
  control,
  level: 'enforced',
  origin: 'synapse_enforced',
  mechanism: MECHANISMS[CONTROLS.indexOf(control)],
  command_sha256: digestOf(command),
  platform: 'linux',
  issued_at: 900,
  expires_at: 1100,
  ...change,
});
const perfect = (change = {}) => ({
  task_kind: 'model_task',
  model: 'large',
  effort: 'high',
  executable_sha256,
  command,
  probe_id: 'probe-1',
  platform_name: 'linux',
  now: 1000,
  evidence: CAPABILITIES.map((name) => record(name)),
  attestations: CONTROLS.map((name) => attestation(name)),
  ...change,
});
const help = (change) => perfect({ task_kind: 'help_command', model: undefined, effort: undefined, ...change });
const withControl = (control, ...changes) =>
  perfect({
    attestations: CONTROLS.flatMap((name) => (name === control ? changes : [{}]).map((it) => attestation(name, it))),
  });
const withCapability = (capability, ...changes) =>
  perfect({
    evidence: CAPABILITIES.flatMap((name) => (name === capability ? changes : [{}]).map((it) => record(name, it))),
  });
const reasons = (input) =>
  evaluateExecutionSafety(input).decision.reasons.map(({ scope, subject, code }) => `${scope}/${subject}/${code}`);

test('faultless evidence is satisfied, and still unauthorized for two permanent reasons', () => {
  const report = evaluateExecutionSafety(perfect());
  expect(report.decision).toMatchObject({ status: 'unauthorized', requirements_satisfied: true });
  expect(reasons(perfect())).toEqual(PERMANENT);
  expect(report.command_sha256).toMatch(/^aaa731f643df/);
  expect(report.controls.probe_evidence).toEqual({
    required: true,
    minimum_level: 'observed',
    status: 'satisfied',
    highest_claimed_level: 'enforced',
  });
});

test('no evidence, in any order, ever authorizes', () => {
  const faults = [{ outcome: 'fail' }, { origin: 'provider_reported' }, { expires_at: 950 }];
  const pool = CONTROLS.flatMap((name) => [{}, ...faults].map((change) => attestation(name, change)));
  fc.assert(
    fc.property(fc.shuffledSubarray(pool), fc.shuffledSubarray(perfect().evidence), (attestations, evidence) => {
      const report = evaluateExecutionSafety(perfect({ attestations, evidence }));
      expect(report.decision).toMatchObject({
        status: 'unauthorized',
        evidence_authenticated: false,
        dispatch_authorized: false,
        execution_authorized: false,
        sandbox_enforcement_created: false,
      });
      const reversed = perfect({ attestations: attestations.toReversed(), evidence: evidence.toReversed() });
      expect(evaluateExecutionSafety(reversed)).toEqual(report);
      expect(reasons(reversed).slice(-2)).toEqual(PERMANENT);
    }),
  );
});

test.each([
  ['unknown', []],
  ['expired', [{ expires_at: 1000 }]],
  ['not_yet_valid', [{ issued_at: 1001 }]],
  ['failed', [{}, { outcome: 'fail', expires_at: 950, observed: 'network_reachable' }]],
  ['unsupported', [{}, { outcome: 'unsupported' }]],
  ['conflicting', [{}, { mechanism: 'cgroup' }]],
  ['insufficient_evidence', [{ level: 'observed' }]],
  ['untrusted_origin', [{ origin: 'synapse_observed' }]],
  ['mechanism_insufficient', [{ mechanism: 'process_group' }]],
])('a control that is missing, stale or weak means no: %s', (code, changes) => {
  const input = withControl('network', ...changes);
  expect(reasons(input)).toEqual([`control/network/${code}`, ...PERMANENT]);
  expect(evaluateExecutionSafety(input).decision.requirements_satisfied).toBe(false);
});

test("a provider's claim about itself can fail a control, and never meet one", () => {
  const own = { origin: 'provider_reported' };
  expect(reasons(withControl('filesystem', own))[0]).toBe('control/filesystem/untrusted_origin');
  expect(reasons(withControl('filesystem', {}, { ...own, outcome: 'fail' }))[0]).toBe('control/filesystem/failed');
});

test.each([
  ['output_format', { source: 'cli_help' }, 'insufficient_evidence'],
  ['network_restriction', { source: 'runtime_probe' }, 'insufficient_evidence'],
  ['model_acceptance', { observed: 'small' }, 'mismatch'],
  ['model_acceptance', { requested: 'small', observed: 'small' }, 'unknown'],
  ['process_termination', { outcome: 'fail', observed: 'descendant_survived' }, 'failed'],
])('the capability %s with %o is %s', (capability, change, code) => {
  expect(reasons(withCapability(capability, change))).toEqual([`evidence/${capability}/${code}`, ...PERMANENT]);
});

test('evidence counts only for this exact executable, command, platform and probe', () => {
  const others = [{ executable_sha256: OTHER }, { command_sha256: OTHER }, { platform: 'darwin' }, { probe_id: 'old' }];
  const report = evaluateExecutionSafety(withControl('network', ...others));
  expect(report.controls.network.status).toBe('unknown');
  expect(report.attestations).toEqual({
    total: 11,
    stale_executable: 1,
    command_mismatch: 1,
    platform_mismatch: 1,
    unbound_probe: 1,
  });
  expect(reasons(withControl('network', {}, { executable_sha256: OTHER, outcome: 'fail' }))).toEqual(PERMANENT);
  expect(reasons(perfect({ command: ['exec --help'] }))).toHaveLength(CONTROLS.length + 2);
});

test('a help command needs less, and a failure still blocks it', () => {
  const { evidence, attestations } = perfect();
  const least = { evidence: evidence.slice(0, 1), attestations: attestations.slice(0, 3) };
  expect(reasons(help(least))).toEqual(PERMANENT);
  expect(evaluateExecutionSafety(help(least)).controls.network).toMatchObject({
    required: false,
    status: 'not_required',
  });
  least.evidence.push(record('output_format', { outcome: 'fail' }));
  expect(reasons(help(least))[0]).toBe('evidence/output_format/failed');
});

test('platforms are not taken to be alike', () => {
  const attestations = CONTROLS.map((name) => attestation(name, { platform: 'darwin' }));
  expect(reasons(perfect({ platform_name: 'darwin', attestations }))).toEqual([
    'control/process_containment/mechanism_insufficient',
    'control/memory_limit/mechanism_insufficient',
    ...PERMANENT,
  ]);
  const onWindows = reasons(perfect({ platform_name: 'windows', effort: undefined, evidence: [], attestations: [] }));
  expect(onWindows[0]).toBe('platform/platform/unsupported');
  expect(onWindows).toHaveLength(1 + 7 + 8 + 2);
});

test.each([
  ['execution_authorized', perfect({ execution_authorized: true })],
  ['now', perfect({ now: Number.NaN })],
  ['now', perfect({ now: true })],
  ['now', perfect({ now: 1e300 })],
  ['command', perfect({ command: ['a\0'] })],
  ['model', perfect({ model: undefined })],
  ['model', help({ model: 'large' })],
  ['expires_at', withControl('network', { expires_at: 1801 })],
  ['symptom', withControl('network', { observed: 'replayed' })],
  ['symptom', withCapability('output_format', { requested: 'json' })],
])('malformed input throws, naming %s', (cause, input) => {
  expect(() => evaluateExecutionSafety(input)).toThrow(PlanError);
  expect(() => evaluateExecutionSafety(input)).toThrow(cause);
});
