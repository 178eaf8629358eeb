import { type Result, refuse } from 'countersign';
import { identifyExecutable, liesWithin } from 'countersign/node';
import * as z from 'zod';
import { token } from './safety-gate.js';

const path = z.string().startsWith('/').max(512);

/** What a person is asked to authorize. It is no consent in itself. */
export const probeSpec = z
  .strictObject({
    probe_id: token,
    executable_path: path,
    executable_sha256: z.hash('sha256'),
    scratch_parent: path,
    state_root: path,
    protected_roots: z.array(path).min(1).max(8),
    execution_mode: z.literal('read_only'),
    max_model_calls: z.literal(0),
    command_timeout_seconds: z.number().min(1).max(10),
    total_timeout_seconds: z.number().max(30),
    max_output_bytes: z.int().min(1).max(65_536),
    issued_at: z.number(),
    expires_at: z.number(),
  })
  .refine(({ issued_at, expires_at }) => expires_at > issued_at && expires_at - issued_at <= 900, {
    path: ['expires_at'],
    error: 'must come after issued_at, by at most 900 seconds',
  })
  .refine((spec) => spec.total_timeout_seconds >= spec.command_timeout_seconds, {
    path: ['total_timeout_seconds'],
    error: 'must not be below command_timeout_seconds',
  });

export type ProbeSpec = z.output<typeof probeSpec>;

function checkPlaces(spec: ProbeSpec): Result<unknown, string> {
  const { executable_path, scratch_parent, state_root, protected_roots } = spec;
  const overlaps = (folder: string, others: string[]): boolean =>
    others.some((other) => liesWithin(folder, other) || liesWithin(other, folder));
  try {
    if (overlaps(state_root, [scratch_parent, ...protected_roots]))
      return refuse('state_root_overlap', 'The ledger must lie apart from the scratch and protected folders.');
    if (overlaps(scratch_parent, protected_roots))
      return refuse('scratch_overlap', 'The scratch folder must lie apart from the protected folders.');
    if ([scratch_parent, state_root, ...protected_roots].some((folder) => liesWithin(executable_path, folder)))
      return refuse('executable_location_not_allowed', 'The executable must lie outside the folders of the probe.');
    return { ok: true };
  } catch (error) {
    return refuse('folder_unavailable', `Every folder of the probe must exist: ${(error as Error).message}`);
  }
}

/** All that must hold before a person is asked, and again after they answer. */
export async function checkSpec(spec: ProbeSpec): Promise<Result<unknown, string>> {
  const found = await identifyExecutable(spec.executable_path);
  if (!found.ok || found.path !== spec.executable_path)
    return refuse('executable_path_not_resolved', "Give the executable's real path, with no link in it.");
  if (found.sha256 !== spec.executable_sha256)
    return refuse('executable_hash_mismatch', 'The executable is not the one that the probe names.');
  const now = Date.now() / 1000;
  if (now < spec.issued_at) return refuse('authorization_not_yet_valid', 'The probe may not start yet.');
  if (now >= spec.expires_at) return refuse('authorization_expired', 'The time for this probe has passed.');
  return checkPlaces(spec);
}
