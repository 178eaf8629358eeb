import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Approver,
  createGate,
  definePolicy,
  type Refusal,
  type Result,
  refuse,
  type SingleUse,
} from 'countersign';
import {
  createProcessOwner,
  identifyExecutable,
  openSingleUse,
  safeHome,
  type TerminalApproverOptions,
  terminalApprover,
} from 'countersign/node';
import * as z from 'zod';
import { checkSpec, type ProbeSpec, probeSpec } from './probe-spec.js';

const COMMANDS = [['--version'], ['--help'], ['exec', '--help']];
const SUMMARY = `Authorize one probe of this executable
It is not confined: it can read, write and use the network as you can. The hash covers this one file, not what it loads.`;
const CHANGED = refuse('executable_changed', 'The executable changed during the probe. The authorization is spent.');

/** The library's refusals, in Ordelis's words. */
const REFUSALS: Readonly<Record<string, Refusal<string>>> = {
  executable_changed: CHANGED,
  spent: refuse('authorization_reused', 'This authorization has been used. A new probe needs a new id.'),
  spent_on_other: refuse('authorization_specification_mismatch', 'This id has been used for another probe.'),
  store_failed: refuse('authorization_ledger_unavailable', 'The ledger cannot be used, so nothing ran.'),
  store_lost: refuse('authorization_ledger_missing', 'The ledger is gone or emptied, and is never made anew.'),
  pending: refuse('no_controlling_terminal', 'Only a person at a terminal can authorize.'),
  expired: refuse('authorization_expired', 'No answer came in time.'),
  rejected: refuse('declined', 'The probe was not authorized, and its id is unspent.'),
};

/** What one command did. Its output is counted, and goes no further. */
export interface Observation {
  readonly command: readonly string[];
  readonly outcome: 'pass' | 'fail' | 'timeout' | 'output_too_large';
  readonly output_bytes: number;
}

type Probed = Result<{ observations: Observation[] }, string>;

/** Asks on the terminal, where only `authorize` and the first 12 digits of the digest mean yes. */
export function typedDigest(options: Omit<TerminalApproverOptions, 'phrase'> = {}): Approver {
  return terminalApprover({ ...options, phrase: ({ digest }) => `authorize ${digest.slice(0, 12)}` });
}

async function launch(spec: ProbeSpec, scratch: string): Promise<Probed> {
  const owner = createProcessOwner({
    // A home of its own, so that the provider's tool does not find its login.
    env: { PATH: process.env.PATH, HOME: scratch, CODEX_HOME: scratch, TMPDIR: scratch },
    timeoutMs: spec.command_timeout_seconds * 1000,
    maxOutputBytes: spec.max_output_bytes,
  });
  const signal = AbortSignal.timeout(Math.ceil(spec.total_timeout_seconds * 1000));
  const observations: Observation[] = [];
  for (const command of COMMANDS) {
    const argv = [spec.executable_path, ...command];
    const started = await owner.start({ kind: 'exec', argv, cwd: scratch }, { sha256: spec.executable_sha256, signal });
    if (!started.ok) return started;
    const { exitCode, timedOut, truncated, stdout, stderr } = await started.process.done;
    let outcome: Observation['outcome'] = exitCode === 0 ? 'pass' : 'fail';
    if (truncated) outcome = 'output_too_large';
    if (timedOut || signal.aborted) outcome = 'timeout';
    observations.push({ command, outcome, output_bytes: Buffer.byteLength(stdout + stderr) });
    if (outcome !== 'pass') break;
  }
  const after = await identifyExecutable(spec.executable_path);
  return after.ok && after.sha256 === spec.executable_sha256 ? { ok: true, observations } : CHANGED;
}

/** The id is spent on disk before anything is made or started, so a crash from here on cannot give it back. */
async function spendAndLaunch(spec: ProbeSpec, ids: SingleUse): Promise<Probed> {
  const checked = await checkSpec(spec);
  if (!checked.ok) return checked;
  const spent = await ids.spend(spec.probe_id, spec);
  if (!spent.ok) return spent;
  const scratch = mkdtempSync(join(spec.scratch_parent, 'probe-'));
  return launch(spec, scratch).finally(() => rmSync(scratch, { recursive: true, force: true }));
}

async function authorize(spec: ProbeSpec, ids: SingleUse, approver: Approver): Promise<Probed> {
  const unspent = await ids.check(spec.probe_id, spec);
  if (!unspent.ok) return unspent;
  // The consent stays in this process's memory: no file can stand in for the person, and the ledger holds no path.
  const expiresAfterMs = Math.max(1, Math.ceil(spec.expires_at * 1000 - Date.now()));
  const chat = createGate({ policy: definePolicy({}), approver, expiresAfterMs }).conversation({ mode: 'work' });
  const subject = { ...spec, commands: COMMANDS.map((command) => command.join(' ')) };
  const asked = await chat.consent({ stage: 'probe', summary: SUMMARY, subject }, () => spendAndLaunch(spec, ids));
  return asked.ok ? asked.value : asked;
}

/** The one way to run a probe: check, ask, check again, spend the id, and only then start the executable. */
export async function runProbe(given: ProbeSpec, approver: Approver = typedDigest()): Promise<Probed> {
  const { data: spec, error } = probeSpec.safeParse(given);
  if (error) return refuse('invalid', z.prettifyError(error));
  const checked = await checkSpec(spec);
  if (!checked.ok) return checked;
  const home = await safeHome(spec.state_root);
  if (!home.ok) return refuse('state_root_unsafe', home.message);
  const ledger = await openSingleUse(join(home.path, 'ledger.sqlite3'));
  const probed = ledger.ok ? await authorize(spec, ledger, approver).finally(ledger.close) : ledger;
  return probed.ok ? probed : (REFUSALS[probed.code] ?? probed);
}
