import type { Json } from '../../core/json.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import { type Checkpoint, checkpointOf } from '../../proposals/files/checkpoint.js';
import type { FileDiff } from '../../proposals/files/diff.js';
import type { PlannedFile } from '../../proposals/files/plan.js';
import type { Runtime } from '../runtime.js';
import type { HeldProposal } from './proposals.js';

/** Stands in the store for a checkpoint that only its process holds. */
const UNSTORED = false;

export const FOREIGN_CHECKPOINT: Refusal = refuse(
  'digest_mismatch',
  'The stored checkpoint does not undo this edit, so nothing was changed.',
);

/** Told from the diff and the path, since a checkpoint holds fragments that no redactor would recognise. */
function takesAwaySecret(runtime: Runtime, { path, before }: PlannedFile, diff: FileDiff | undefined): boolean {
  if (before === null || diff === undefined) return false;
  if (diff.binary && runtime.redactors.storage.text(new TextDecoder().decode(before)).findings.length > 0) return true;
  if (diff.hunks.some(({ lines }) => lines.some((line) => line.hidden && line.type === 'remove'))) return true;
  return runtime.engine().judge([{ kind: 'read', path }], { mode: 'auto' }).findings[0]?.row === 'readSecret';
}

/** A claim on an edit holds its checkpoint, so that the edit can be reverted even if its end is never recorded. */
export function withCheckpoint(runtime: Runtime, held: HeldProposal, planned: readonly PlannedFile[]): HeldProposal {
  if (planned.length === 0) return held;
  const { keyring, store, clock } = runtime;
  const exact = checkpointOf(planned);
  let checkpoint = keyring?.seal(exact, held.data.digest) ?? (exact as unknown as Json);
  if (
    !keyring &&
    store.durable &&
    planned.some((file, index) => takesAwaySecret(runtime, file, held.data.terms.files[index]?.diff))
  ) {
    runtime.unstored.checkpoints.set(held.id, { value: exact, expiresAt: clock.now() + runtime.revertWindowMs });
    checkpoint = UNSTORED;
  }
  return { ...held, data: { ...held.data, checkpoint } };
}

/** Whether this gate has what it takes to revert an edit. */
export function hasCheckpoint(runtime: Runtime, { id, data }: HeldProposal): boolean {
  return data.checkpoint === UNSTORED ? runtime.unstored.checkpoints.has(id) : data.checkpoint !== undefined;
}

/** The checkpoint of an applied edit. */
export function checkpointFor(
  runtime: Runtime,
  { id, data }: HeldProposal,
): Result<{ readonly checkpoint: Checkpoint }> {
  const stored = data.checkpoint;
  if (stored === undefined)
    return refuse('expired', 'The revert window has passed, and the old contents are no longer kept.');
  const opened = typeof stored === 'string' ? runtime.keyring?.open(stored, data.digest) : stored;
  const checkpoint = stored === UNSTORED ? runtime.unstored.checkpoints.get(id)?.value : opened;
  if (checkpoint) return { ok: true, checkpoint: checkpoint as Checkpoint };
  if (stored !== UNSTORED) return FOREIGN_CHECKPOINT;
  return refuse(
    'expired',
    'The old contents held a secret, which only the process that applied this kept, as the gate has no key to seal it in the store.',
  );
}
