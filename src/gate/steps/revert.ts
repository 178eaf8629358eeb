import { type Result, refuse } from '../../core/result.js';
import { planRevert } from '../../proposals/files/checkpoint.js';
import { writesOf } from '../../proposals/files/plan.js';
import { type Runtime, workspaceOf } from '../runtime.js';
import { checkpointFor, FOREIGN_CHECKPOINT } from '../state/checkpoints.js';
import { RETRY, type Retry } from '../state/ledger.js';
import { checkIntact, type HeldProposal, move, UNKNOWN } from '../state/proposals.js';
import { checkSaved } from './check-files.js';
import { type EditResult, holdClaim } from './execute.js';

/** Undoes an applied edit, while every file still holds what was applied. */
export async function revert(
  runtime: Runtime,
  held: HeldProposal,
  by: string | undefined,
): Promise<Result<{ readonly value: EditResult }> | Retry> {
  const { terms, createdFolders } = held.data;
  if (terms.kind !== 'edit') return refuse('invalid', 'Only a file change can be reverted.');
  if (held.status !== 'applied') return refuse('not_applied', `This is ${held.status}, so there is nothing to revert.`);
  const damaged = checkIntact(held);
  if (damaged) return damaged;
  const workspace = workspaceOf(runtime);
  if (runtime.engine().paths.root !== terms.root)
    return refuse('invalid', 'This was applied to another project. Revert it there.');
  const kept = checkpointFor(runtime, held);
  const plan = kept.ok ? await planRevert(kept.checkpoint, workspace) : kept;
  if (!plan.ok) return plan;
  // The digest covers the hashes and not the checkpoint, so the hashes say what a revert may write.
  const applied = new Map(terms.files.map((file) => [file.path, file]));
  if (
    plan.files.some(
      ({ path, base, result }) => applied.get(path)?.result !== base || applied.get(path)?.base !== result,
    )
  )
    return FOREIGN_CHECKPOINT;
  const unsaved = await checkSaved(runtime, plan.files);
  if (unsaved) return unsaved;

  const claimed = await move(runtime, held, 'reverting', { by });
  if (claimed === undefined) return RETRY;
  const finish = holdClaim(runtime, claimed);
  const written = await workspace.commit(writesOf(plan.files), { removeFolders: createdFolders }).catch(() => UNKNOWN);
  if (written.ok) await finish('reverted', { by });
  else await (written.code === 'unknown' ? finish('unknown', { by, refusal: written }) : finish('applied', { by }));
  return written.ok
    ? { ok: true, value: { proposalId: held.id, files: terms.files.map(({ path, base }) => ({ path, sha256: base })) } }
    : written;
}
