import { appendFileSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { scriptedApprover } from 'countersign/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { outcome } from '../support.fixture.js';
import { setup, yes } from './probe.fixture.js';
import { runProbe, typedDigest } from './probe.js';

function terminal(isTTY) {
  const input = Object.assign(new PassThrough(), { isTTY, setRawMode() {} });
  const output = Object.assign(new PassThrough(), { isTTY, columns: 200 });
  const screen = [];
  output.on('data', (chunk) => screen.push(chunk));
  const prompted = (times) =>
    expect.poll(() => screen.join('').split('Your answer').length, { timeout: 20_000 }).toBeGreaterThan(times);
  return { input, screen, prompted, approver: typedDigest({ input, output }) };
}

test('an authorization runs the three commands once, and never again', async () => {
  const { at, spec, starts } = setup();
  const approver = scriptedApprover(['approve', 'approve']);
  const probed = await runProbe(spec, approver);
  expect(probed.observations[0]).toEqual({
    command: ['--version'],
    outcome: 'pass',
    output_bytes: 9,
  });
  expect(outcome(await runProbe(spec, approver))).toBe('authorization_reused');
  expect(outcome(await runProbe({ ...spec, max_output_bytes: 5 }, approver))).toBe(
    'authorization_specification_mismatch',
  );
  expect(starts()).toEqual(['--version', '--help', 'exec --help']);
  expect(approver.requests).toHaveLength(1);
  expect(readdirSync(at('scratch'))).toEqual([]);
  for (const name of readdirSync(at('state'))) expect(readFileSync(at(`state/${name}`), 'latin1')).not.toContain(at());
});

test('only the typed digest authorizes', async () => {
  const { spec, starts } = setup();
  const { input, screen, prompted, approver } = terminal(true);
  const probing = runProbe(spec, approver);
  await prompted(1);
  input.write('y\ra\rauthorize\rauthorize 000000000000\r');
  await prompted(5);
  expect(starts()).toEqual([]);
  expect(screen.join('')).toContain('It is not confined');
  input.write(`${/authorize [\da-f]{12}/.exec(screen.join(''))[0]}\r`);
  expect(outcome(await probing)).toBe(true);
});

test('piped input is no person, and neither that nor a refusal spends the id', async () => {
  const { spec, starts } = setup();
  expect(outcome(await runProbe(spec, terminal(false).approver))).toBe('no_controlling_terminal');
  expect(outcome(await runProbe(spec, scriptedApprover(['reject'])))).toBe('declined');
  const wrongDigest = async () => ({ decision: 'approve', by: 'scripted', digest: '0'.repeat(64) });
  expect(outcome(await runProbe(spec, wrongDigest))).toBe('declined');
  expect(starts()).toEqual([]);
  expect(outcome(await runProbe(spec, yes))).toBe(true);
});

test('of two that are both approved, one runs', async () => {
  const { spec, starts } = setup();
  let asked = 0;
  const together = async (request) => {
    asked++;
    await vi.waitUntil(() => asked === 2, 20_000);
    return yes(request);
  };
  const results = await Promise.all([runProbe(spec, together), runProbe(spec, together)]);
  expect(results.map(outcome).sort()).toEqual(['authorization_reused', true]);
  expect(starts()).toHaveLength(3);
});

test('an executable that changes while the question waits does not start', async () => {
  const { spec, script, starts } = setup();
  const swapping = (request) => {
    appendFileSync(spec.executable_path, '# changed\n');
    return yes(request);
  };
  expect(outcome(await runProbe(spec, swapping))).toBe('executable_hash_mismatch');
  expect(starts()).toEqual([]);
  writeFileSync(spec.executable_path, script);
  expect(outcome(await runProbe(spec, yes))).toBe(true);
});

test.each([
  ['--version', 1],
  ['exec', 3],
])('an executable that changes itself during %s is caught', async (word, count) => {
  const { spec, starts } = setup(`[ "$1" != ${word} ] || echo '#' >> "$0"`);
  expect(outcome(await runProbe(spec, yes))).toBe('executable_changed');
  expect(starts()).toHaveLength(count);
});

test.each([
  ['exit 3', {}, 'fail'],
  ['printf "%2000s"', {}, 'output_too_large'],
  ['sleep 20', { command_timeout_seconds: 1 }, 'timeout'],
])('the first failure stops the rest: %s', async (body, change, expected) => {
  const { spec } = setup(body);
  expect((await runProbe({ ...spec, ...change }, yes)).observations).toMatchObject([{ outcome: expected }]);
});

test("the provider's tool gets an empty home and none of the host's variables", async () => {
  const { at, spec } = setup('env > "$0.env"');
  vi.stubEnv('PROVIDER_ACCOUNT', 'someone');
  onTestFinished(() => vi.unstubAllEnvs());
  await runProbe(spec, yes);
  const env = readFileSync(at('provider.env'), 'utf8');
  expect(env).not.toContain('PROVIDER_ACCOUNT');
  for (const name of ['HOME', 'CODEX_HOME', 'TMPDIR'])
    expect(`\n${env}`).toContain(`\n${name}=${at('scratch/probe-')}`);
});

test.each([
  ['authorization_expired', () => ({ issued_at: 1, expires_at: 2 })],
  ['authorization_not_yet_valid', () => ({ issued_at: 9e9, expires_at: 9e9 + 1 })],
  ['executable_hash_mismatch', () => ({ executable_sha256: '0'.repeat(64) })],
  ['executable_path_not_resolved', (at) => ({ executable_path: at('link') })],
  ['executable_location_not_allowed', (at) => ({ executable_path: at('project/tool') })],
  ['state_root_overlap', (at) => ({ state_root: at('project') })],
  ['scratch_overlap', (at) => ({ scratch_parent: at('project') })],
  ['folder_unavailable', (at) => ({ state_root: at('absent') })],
  ['invalid', () => ({ max_model_calls: 1 })],
  ['invalid', () => ({ issued_at: 1 })],
])('nobody is asked about a probe that is refused as %s', async (code, change) => {
  const { at, spec } = setup();
  symlinkSync(at('provider'), at('link'));
  const approver = scriptedApprover(['approve']);
  expect(outcome(await runProbe({ ...spec, ...change(at) }, approver))).toBe(code);
  expect(approver.requests).toEqual([]);
});

test.each([
  ['deleted', undefined, 'authorization_ledger_missing'],
  ['emptied', '', 'authorization_ledger_missing'],
  ['overwritten', 'not a database'.repeat(100), 'authorization_ledger_unavailable'],
])('a ledger that was %s revives no id', async (_, text, code) => {
  const { at, spec, starts } = setup();
  await runProbe(spec, yes);
  for (const name of readdirSync(at('state'))) if (!name.endsWith('.made')) rmSync(at(`state/${name}`));
  if (text !== undefined) writeFileSync(at('state/ledger.sqlite3'), text);
  for (const _again of [1, 2]) expect(outcome(await runProbe(spec, yes))).toBe(code);
  expect(starts()).toHaveLength(3);
});
