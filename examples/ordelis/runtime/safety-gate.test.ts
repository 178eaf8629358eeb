import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { CAPABILITIES, CONTROLS, evaluateExecutionSafety } from './safety-gate.js';

const [executable, OTHER] = ['a'.repeat(64), 'b'.repeat(64)];
const subject = { executable, command: ['exec', '--help'], platform: 'linux', probe: 'probe-1' };
const passed = { executable, probe: 'probe-1', outcome: 'pass', level: 'enforced', origin: 'host_enforced' };
const [capabilities, controls] = [Object.keys(CAPABILITIES), Object.keys(CONTROLS)];
const VALUES = { model_acceptance: 'large', reasoning_effort: 'high' };
const MECHANISMS = ['none', 'private_ledger', 'cgroup', 'os_sandbox', 'os_sandbox', 'rlimit', 'cgroup', 'quota_volume'];
const PERMANENT = ['gate/evidence/evidence_unauthenticated', 'gate/coordinator/no_trusted_execution_coordinator'];

/** Faultless evidence for a capability or a control, apart from `change`. */
function piece(requirement, change = {}) {
  const value = VALUES[requirement];
  if (requirement in CAPABILITIES) return { ...passed, requirement, requested: value, observed: value, ...change };
  const mechanism = MECHANISMS[controls.indexOf(requirement)];
  return { ...passed, ...subject, requirement, mechanism, issuedAt: 900, expiresAt: 1100, ...change };
}
const perfect = (change = {}) => ({
  task_kind: 'model_task',
  model: 'large',
  effort: 'high',
  subject,
  now: 1000,
  evidence: [...capabilities, ...controls].map((name) => piece(name)),
  ...change,
});
const help = (change) => perfect({ task_kind: 'help_command', model: undefined, effort: undefined, ...change });
const withEvidence = (name, ...changes) =>
  perfect({
    evidence: perfect().evidence.flatMap((it) => (it.requirement === name ? changes.map((by) => piece(name, by)) : it)),
  });
const finding = (input, wanted) => evaluateExecutionSafety(input).findings.find(({ name }) => name === wanted);
const reasons = (input) =>
  evaluateExecutionSafety(input).decision.reasons.map(({ scope, subject, code }) => `${scope}/${subject}/${code}`);

test('faultless evidence is satisfied, and still unauthorized for two permanent reasons', () => {
  const report = evaluateExecutionSafety(perfect());
  expect(report.decision).toMatchObject({ status: 'unauthorized', requirements_satisfied: true });
  expect(reasons(perfect())).toEqual(PERMANENT);
  expect(finding(perfect(), 'probe_evidence')).toMatchObject({ status: 'satisfied', highestLevel: 'enforced' });
});

test('no evidence, in any order, ever authorizes', () => {
  const faults = [{ outcome: 'fail' }, { origin: 'self_reported' }, { expiresAt: 950 }];
  const pool = [...perfect().evidence, ...controls.flatMap((name) => faults.map((change) => piece(name, change)))];
  fc.assert(
    fc.property(fc.shuffledSubarray(pool), (evidence) => {
      const report = evaluateExecutionSafety(perfect({ evidence }));
      expect(report.decision).toMatchObject({
        status: 'unauthorized',
        evidence_authenticated: false,
        dispatch_authorized: false,
        execution_authorized: false,
        sandbox_enforcement_created: false,
      });
      const reversed = perfect({ evidence: evidence.toReversed() });
      expect(evaluateExecutionSafety(reversed)).toEqual(report);
      expect(reasons(reversed).slice(-2)).toEqual(PERMANENT);
    }),
  );
});

test.each([
  ['unknown', []],
  ['expired', [{ expiresAt: 1000 }]],
  ['not_yet_valid', [{ issuedAt: 1001 }]],
  ['failed', [{}, { outcome: 'fail', expiresAt: 950 }]],
  ['unsupported', [{}, { outcome: 'unsupported' }]],
  ['conflicting', [{}, { mechanism: 'cgroup' }]],
  ['insufficient_evidence', [{ level: 'observed' }]],
  ['untrusted_origin', [{ origin: 'host_observed' }]],
  ['mechanism_insufficient', [{ mechanism: 'process_group' }]],
])('a control that is missing, stale or weak means no: %s', (code, changes) => {
  const input = withEvidence('network', ...changes);
  expect(reasons(input)).toEqual([`control/network/${code}`, ...PERMANENT]);
  expect(evaluateExecutionSafety(input).decision.requirements_satisfied).toBe(false);
});

test("a provider's claim about itself can fail a control, and never meet one", () => {
  const own = { origin: 'self_reported' };
  expect(reasons(withEvidence('filesystem', own))[0]).toBe('control/filesystem/untrusted_origin');
  expect(reasons(withEvidence('filesystem', {}, { ...own, outcome: 'fail' }))[0]).toBe('control/filesystem/failed');
});

test.each([
  ['output_format', { level: 'advertised', origin: 'self_reported' }, 'insufficient_evidence'],
  ['network_restriction', { level: 'observed', origin: 'host_observed' }, 'insufficient_evidence'],
  ['model_acceptance', { observed: 'small' }, 'mismatch'],
  ['model_acceptance', { requested: 'small', observed: 'small' }, 'unknown'],
  ['process_termination', { outcome: 'fail' }, 'failed'],
])('the capability %s with %o is %s', (capability, change, code) => {
  expect(reasons(withEvidence(capability, change))).toEqual([`evidence/${capability}/${code}`, ...PERMANENT]);
});

test('evidence counts only for this exact executable, command, platform and probe', () => {
  const others = [{ executable: OTHER }, { command: OTHER }, { platform: 'darwin' }, { probe: 'old' }];
  expect(finding(withEvidence('network', ...others), 'network')).toMatchObject({
    status: 'unknown',
    ignored: { executable: 1, command: 1, platform: 1, probe: 1 },
  });
  expect(reasons(withEvidence('network', {}, { executable: OTHER, outcome: 'fail' }))).toEqual(PERMANENT);
  expect(reasons(perfect({ subject: { ...subject, command: ['exec --help'] } }))).toHaveLength(controls.length + 2);
});

test('a help command needs less, and a failure still blocks it', () => {
  const evidence = [capabilities[0], ...controls.slice(0, 3)].map((name) => piece(name));
  expect(reasons(help({ evidence }))).toEqual(PERMANENT);
  expect(finding(help({ evidence }), 'network').status).toBe('not_required');
  evidence.push(piece('output_format', { outcome: 'fail' }));
  expect(reasons(help({ evidence }))[0]).toBe('evidence/output_format/failed');
});

test('platforms are not taken to be alike', () => {
  const evidence = [...capabilities, ...controls].map((name) => piece(name, { platform: 'darwin' }));
  expect(reasons(perfect({ subject: { ...subject, platform: 'darwin' }, evidence }))).toEqual([
    'control/process_containment/mechanism_insufficient',
    'control/memory_limit/mechanism_insufficient',
    ...PERMANENT,
  ]);
  const onWindows = reasons(perfect({ subject: { ...subject, platform: 'windows' }, effort: undefined, evidence: [] }));
  expect(onWindows[0]).toBe('platform/platform/unsupported');
  expect(onWindows).toHaveLength(1 + 7 + 8 + 2);
});

test.each([
  ['execution_authorized', perfect({ execution_authorized: true })],
  ['now', perfect({ now: Number.NaN })],
  ['now', perfect({ now: true })],
  ['now', perfect({ now: 1e300 })],
  ['command', perfect({ subject: { ...subject, command: ['a\0'] } })],
  ['model', perfect({ model: undefined })],
  ['model', help({ model: 'large' })],
  ['expiresAt', withEvidence('network', { expiresAt: 900_901 })],
  ['requirement', withEvidence('network', { requirement: 'netwrok' })],
  ['origin', withEvidence('output_format', { origin: 'trusted' })],
])('malformed input throws, naming %s', (cause, input) => {
  expect(() => evaluateExecutionSafety(input)).toThrow(cause);
});
