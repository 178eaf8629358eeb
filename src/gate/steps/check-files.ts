import type { EditAction } from '../../core/action.js';
import { sha256 } from '../../core/digest.js';
import { messageOf } from '../../core/errors.js';
import { type Refusal, refuse } from '../../core/result.js';
import type { Effect } from '../../policy/effect.js';
import type { Paths } from '../../policy/paths.js';
import type { FindSecrets } from '../../proposals/files/occurrences.js';
import { type Plan, type PlannedFile, planChanges } from '../../proposals/files/plan.js';
import type { ProposedAction, Terms } from '../../proposals/proposal.js';
import type { FileCandidate, ValidatorCall } from '../options.js';
import { MINUTE, type Runtime, workspaceOf } from '../runtime.js';
import { CANCELLED } from '../state/proposals.js';
import type { Court } from './assess.js';

const HOOK_TIMEOUT_MS = 2 * MINUTE;
const MAX_BOUND_BYTES = 256 * 1024 * 1024;

/** At which point of which call an edit is checked. */
type When = Pick<ValidatorCall, 'phase' | 'consent'> & { readonly signal: AbortSignal | undefined };

/** Calls one of the host's hooks. One that never answers, or whose call is aborted, fails like one that throws. */
async function callHook(
  runtime: Runtime,
  signal: AbortSignal | undefined,
  hook: (signal: AbortSignal) => unknown,
): Promise<unknown> {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const abort = (): void => stop.abort(signal?.reason);
  const cancel = runtime.clock.after(HOOK_TIMEOUT_MS, () => stop.abort(new Error('it gave no answer in two minutes')));
  signal?.addEventListener('abort', abort);
  try {
    return await new Promise((resolve, reject) => {
      stop.signal.addEventListener('abort', () => reject(stop.signal.reason));
      Promise.resolve(hook(stop.signal)).then(resolve, reject);
    });
  } finally {
    cancel();
    signal?.removeEventListener('abort', abort);
  }
}

/** Refuses where an editor holds unsaved changes to any of the files, or cannot say. */
export async function checkSaved(
  runtime: Runtime,
  files: readonly { readonly path: string }[],
  signal?: AbortSignal,
  use: 'read' | 'write' = 'write',
): Promise<Refusal | undefined> {
  const { isUnsaved } = runtime.options;
  if (isUnsaved === undefined) return undefined;
  for (const { path } of files) {
    const unsaved = await callHook(runtime, signal, () => isUnsaved(path, use)).catch(() => undefined);
    if (signal?.aborted) return CANCELLED;
    if (unsaved === false) continue;
    if (unsaved && typeof unsaved === 'string')
      return refuse('unsaved', `${path} ${unsaved}, so nothing was changed. Tell the user, then try again.`);
    const state =
      unsaved === true ? 'has unsaved changes in an editor' : 'may have unsaved changes, as the editor could not say';
    return refuse(
      'unsaved',
      `${path} ${state}, so nothing was changed. Ask the user to save or discard them, then try again.`,
    );
  }
  return undefined;
}

async function validate(
  { runtime, seat }: Court,
  planned: readonly PlannedFile[],
  when: When,
): Promise<Refusal | undefined> {
  const { validators = [] } = runtime.options;
  if (validators.length === 0) return undefined;
  const decode = (bytes: Uint8Array | null): string | null => bytes && new TextDecoder().decode(bytes);
  const files = planned.map(
    ({ path, before, after }): FileCandidate => Object.freeze({ path, before: decode(before), after: decode(after) }),
  );
  const call = { ...when, files, scope: seat.scope, requester: seat.requester, context: seat.context };
  for (const file of files) {
    for (const validator of validators) {
      const answer = await callHook(runtime, when.signal, (signal) => validator(file, { ...call, signal })).catch(
        (error) => `the validator failed: ${messageOf(error)}`,
      );
      if (when.signal?.aborted) return CANCELLED;
      if (answer === true) continue;
      const problem = typeof answer === 'string' ? answer : 'the validator did not accept it';
      return refuse(
        'validation_failed',
        `The change to ${file.path} was not made (${problem}). Correct it and propose it again.`,
      );
    }
  }
  return undefined;
}

/** Whether a real path is among those that the policy was asked about. It is not if a link changed in between. */
export function wasJudged(effects: readonly Effect[], kind: 'read' | 'write'): (path: string) => boolean {
  const judged = new Set(effects.map((effect) => (effect.kind === kind ? effect.path : undefined)));
  return (path) => judged.has(path);
}

export const MOVED = refuse('stale', 'The path now leads somewhere else than when it was judged. Try again.');

/** Works out an edit's exact bytes from the disk as it is now. */
export function planEdit(runtime: Runtime, paths: Paths, { changes }: EditAction): Promise<Plan> {
  const findSecrets: FindSecrets = (text) => runtime.redactors.model.text(text).findings;
  return planChanges(changes, { workspace: workspaceOf(runtime), paths, findSecrets });
}

/** Works out an edit's exact bytes from the disk as it is now, and puts them to the host's hooks. */
export async function checkEdit(
  court: Court,
  action: EditAction,
  effects: readonly Effect[],
  when: When,
): Promise<Plan> {
  const plan = await planEdit(court.runtime, court.engine.paths, action);
  if (!plan.ok) return plan;
  if (!plan.files.map(({ path }) => path).every(wasJudged(effects, 'write'))) return MOVED;
  // Buffers come last, as a validator may take long enough for someone to start typing.
  return (
    (await validate(court, plan.files, when)) ?? (await checkSaved(court.runtime, plan.files, when.signal)) ?? plan
  );
}

/** Refuses unless the files that an action is bound to, by the host or by a consent, still hold what they held and are saved. */
export async function checkBound(
  { runtime, engine }: Court,
  action: ProposedAction,
  effects: readonly Effect[],
  { bound = [], after }: Pick<Terms, 'bound' | 'after'>,
  signal: AbortSignal | undefined,
): Promise<Refusal | undefined> {
  const own = (action.kind === 'consent' && action.files) || [];
  for (const { path, base } of [...own, ...bound, ...(after?.files ?? [])]) {
    const workspace = workspaceOf(runtime);
    const resolved = engine.paths.resolve(path);
    const real = resolved === null ? undefined : await workspace.locate(resolved);
    const file = real?.ok ? await workspace.read(real.path, MAX_BOUND_BYTES) : undefined;
    if (!real?.ok || !file?.ok || sha256(file.bytes) !== base) {
      return refuse('stale', `This depends on ${path}, which has changed. Read it again, and ask afresh.`);
    }
    const unsaved = await checkSaved(
      runtime,
      [real],
      signal,
      wasJudged(effects, 'write')(real.path) ? 'write' : 'read',
    );
    if (unsaved) return unsaved;
  }
  return undefined;
}
