import { sha256 } from '../../core/digest.js';
import { type Result, refuse } from '../../core/result.js';
import { detailsOf } from '../../proposals/describe.js';
import type { Status } from '../../proposals/proposal.js';
import type { Workspace } from '../../proposals/workspace/workspace.js';
import type { Runtime } from '../runtime.js';
import { attempt, RETRY, type Retry, revise } from '../state/ledger.js';
import {
  EXPIRED,
  getProposal,
  type HeldProposal,
  isOpen,
  isUnderWay,
  move,
  NOT_FOUND,
  UNKNOWN,
} from '../state/proposals.js';

const ROLLED_BACK = refuse(
  'io_failed',
  'The process stopped while it was changing the files, and they were left as they were. Propose it again.',
);

/** A file's hash, `null` if it does not exist, or `undefined` if that cannot be told. */
async function hashOf(workspace: Workspace, path: string): Promise<string | null | undefined> {
  const file = await workspace.read(path, Number.MAX_SAFE_INTEGER);
  return file.ok ? sha256(file.bytes) : file.code === 'not_found' ? null : undefined;
}

/** Has the workspace finish or roll back an edit whose process may have died, and reads the outcome off the disk. */
async function recoverEdit(runtime: Runtime, held: HeldProposal, lapsed: boolean): Promise<HeldProposal | undefined> {
  const { workspace } = runtime.options;
  const { files, root } = held.data.terms;
  // Only a gate on the same files can tell, and only from a record that it trusts.
  if (workspace === undefined || root !== runtime.engine().paths.root || !held.trusted) return held;
  const recovered = await workspace.recover(files.map(({ path }) => path));
  if (!recovered.ok || recovered.busy || !lapsed) return held;
  const hashes = await Promise.all(files.map(({ path }) => hashOf(workspace, path)));
  const all = (side: 'base' | 'result'): boolean => files.every((file, index) => file[side] === hashes[index]);
  if (all('result')) return move(runtime, held, 'applied');
  if (!all('base')) return move(runtime, held, 'unknown', { refusal: UNKNOWN });
  return held.status === 'reverting'
    ? move(runtime, held, 'reverted')
    : move(runtime, held, 'failed', { refusal: ROLLED_BACK });
}

/** Drops exact contents and arguments, and keeps the review. */
async function compact(runtime: Runtime, held: HeldProposal): Promise<HeldProposal | undefined> {
  const { terms, digest, actionKey, approvals, refusal, supersededBy } = held.data;
  const details = terms.action && detailsOf(terms.action);
  const data = {
    terms: { ...terms, action: undefined },
    repeatable: false,
    keepMs: 0,
    details,
    digest,
    actionKey,
    approvals,
    refusal,
    supersededBy,
  };
  const next = revise(held, { data, due: null, spare: true });
  return (await runtime.ledger.commit(held.scope, { put: [next] })) ? next : undefined;
}

/** The status that a proposal has by the clock, whether or not the store says so yet. */
export function statusNow(runtime: Runtime, { status, data }: HeldProposal): Status {
  // Negated, so that a broken clock expires it too.
  return isOpen(status) && !(runtime.clock.now() < data.terms.expiresAt) ? 'expired' : status;
}

/** Takes whatever step time has made due: expiry, a lapsed claim, the end of the revert window. */
export async function settle(runtime: Runtime, held: HeldProposal): Promise<HeldProposal | Retry> {
  const { status, due, data } = held;
  if (held.foreign) return held;
  const lapsed = due !== null && due <= runtime.clock.now();
  let next: HeldProposal | undefined = held;
  if (isOpen(status))
    next = statusNow(runtime, held) === 'expired' ? await move(runtime, held, 'expired', { refusal: EXPIRED }) : held;
  else if (isUnderWay(status) && data.terms.kind === 'edit') next = await recoverEdit(runtime, held, lapsed);
  else if (lapsed)
    next = isUnderWay(status)
      ? await move(runtime, held, 'unknown', { refusal: UNKNOWN })
      : await compact(runtime, held);
  return next ?? RETRY;
}

/** Reads a proposal as it stands now. */
export function load(runtime: Runtime, scope: string, id: string): Promise<Result<{ readonly held: HeldProposal }>> {
  return attempt(async () => {
    const stored = typeof id === 'string' ? await getProposal(runtime, scope, id) : undefined;
    if (stored === undefined) return NOT_FOUND;
    const held = await settle(runtime, stored);
    return held === RETRY ? RETRY : ({ ok: true, held } as const);
  });
}

/** A proposal, or the amendment that has taken its place. */
export async function latest(runtime: Runtime, held: HeldProposal): ReturnType<typeof load> {
  if (held.data.supersededBy === undefined) return { ok: true, held };
  const next = await load(runtime, held.scope, held.data.supersededBy);
  return next.ok ? latest(runtime, next.held) : next;
}
