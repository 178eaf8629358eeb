import { parseUntrusted, refuse, untrusted } from 'countersign';
import { createCommandRunner } from 'countersign/node';
import * as z from 'zod';
import { POLICY_VERSION } from '../runtime/safety-gate.js';
import { createDesktop as createBare, type Desktop, type DesktopOptions, type RuntimeBridge } from './desktop.js';
import { runtimeIdentity } from './manifest.js';

const IDENTIFY = `JSON.stringify({
  schema_version: 1,
  runtime: { node: process.versions.node },
  gate: { policy_version: ${POLICY_VERSION} },
})`;

const newer = z.object({ schema_version: z.number().gt(1) });

/** Starts the runtime with fixed arguments and none of the host's variables, one at a time. */
export function runtimeBridge(argv = [process.execPath, '--print', IDENTIFY], timeoutMs = 5000): RuntimeBridge {
  const run = createCommandRunner({ env: {}, timeoutMs, maxOutputBytes: 16 * 1024 });
  let busy = false;
  return async () => {
    if (busy) return refuse('runtime_busy', 'The runtime is already being asked.');
    busy = true;
    const ran = await run({ kind: 'exec', argv }).catch(() => undefined);
    busy = false;
    if (ran?.timedOut) return refuse('runtime_timeout', 'The runtime did not answer in time.');
    if (ran?.truncated) return refuse('runtime_output_too_large', 'The runtime said too much.');
    if (ran?.exitCode !== 0) return refuse('runtime_failed', 'The runtime failed.');
    const said = untrusted(ran.stdout, 'runtime');
    if (parseUntrusted(said, newer).ok) return refuse('runtime_unsupported_version', 'The runtime is too new.');
    const identity = parseUntrusted(said, runtimeIdentity);
    if (!identity.ok) return refuse('runtime_output_malformed', "The runtime's answer cannot be read.");
    return { ok: true, value: { ...identity.value, provenance: { source: 'development' } } };
  };
}

/** The desktop of a development build. A release build that reaches this file fails. */
export function createDesktop(options: DesktopOptions): Desktop {
  return createBare({ runtime: runtimeBridge(), ...options });
}
