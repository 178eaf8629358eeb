import { CountersignError } from '../../core/errors.js';
import { type Result, refuse } from '../../core/result.js';
import type { Judgement } from '../../policy/decision.js';
import type { HeldChanges, HeldChangesStore } from '../../proposals/held-changes.js';
import { changeOf } from '../../proposals/preview.js';
import type { ChangesAction, Terms } from '../../proposals/proposal.js';
import type { GateContext } from '../context.js';
import type { CommandOutcome } from '../results.js';
import { judgeChanges } from '../sandbox/judge-changes.js';
import { type StoredProposal, UNKNOWN } from '../state/proposal-row.js';
import { concealAction } from '../steps/explain.js';
import { restoreResult } from '../steps/result.js';
import { editResult, ROLLED_BACK } from './edit.js';
import { checkSaved } from './file-checks.js';
import type { ActionKind } from './kind.js';

const GONE = refuse('expired', 'The changes are no longer kept, so nothing was changed. Run the command again.');

/** The gate's held changes. Throws if it has no sandbox. */
function storeOf({ options }: Pick<GateContext, 'options'>): HeldChangesStore {
  if (options.sandbox) return options.sandbox.changes;
  const fix = 'Pass createSandbox() from countersign/sandbox, on the machine that ran the command.';
  throw new CountersignError('invalid_option', 'createGate.sandbox', "a command's changes need the sandbox", fix);
}

/** What judging found out, for the check that follows it. */
const judged = new WeakMap<Judgement, { readonly held: HeldChanges; readonly guarded: ReadonlySet<string> }>();

const orGone = <T extends Result>(result: T) => (!result.ok && result.code === 'not_found' ? GONE : result);

/** A proposal's action, until the revert window has passed. */
const heldBy = ({ data }: StoredProposal): ChangesAction | undefined =>
  data.terms.action?.kind === 'changes' ? data.terms.action : undefined;

/** What the command gave whose changes a proposal is for, if that is still kept. */
export function commandOutputOf({ data }: StoredProposal): CommandOutcome | undefined {
  const restored = restoreResult(data);
  return restored.ok ? (restored.value as CommandOutcome | undefined) : undefined;
}

/** The command's output, with what it changed. */
function outcomeOf(proposal: StoredProposal): CommandOutcome {
  const { id, data } = proposal;
  const changes = data.terms.files
    .filter(({ movedTo }) => movedTo === undefined)
    .map((file) => ({ path: file.path, change: changeOf(file), ...(file.movedFrom && { movedFrom: file.movedFrom }) }));
  return { ...(commandOutputOf(proposal) as CommandOutcome), proposalId: id, changes };
}

/** The review of a proposal's changes with their secrets shown. */
export async function revealChanges(
  gate: GateContext,
  action: ChangesAction,
): Promise<Result<{ files: Terms['files'] }>> {
  const store = gate.options.sandbox?.changes;
  if (store === undefined) return refuse('invalid', "Only a gate that has the sandbox can reveal a command's changes.");
  const opened = orGone(await store.open(action.id, action.digest));
  return opened.ok ? store.preview(opened.held) : opened;
}

/** What a confined command wrote. Applying it writes those bytes, and never runs the command again. */
export const changesKind: ActionKind<ChangesAction> = {
  checkCanRun: (gate) => void storeOf(gate),

  async judge(gate, conversation, { id, digest, foreseen }, grants) {
    const opened = orGone(await storeOf(gate).open(id, digest));
    if (!opened.ok) return opened;
    if (foreseen) conversation.allowOrdinaryWrites();
    const { judgement, guarded } = await judgeChanges(conversation, grants, opened.held, foreseen);
    judged.set(judgement, { held: opened.held, guarded });
    return { ok: true, judgement, isSample: judgement.effects.length < opened.held.changes.length };
  },

  async check(gate, { conversation, action, judgement }, { phase, signal }) {
    const store = storeOf(gate);
    const { held, guarded } = judged.get(judgement) as NonNullable<ReturnType<typeof judged.get>>;
    const edited = held.changes.filter((change) => change.class === 'project' && change.before?.type === 'file');
    // The changes wait while an editor has unsaved work, so that is looked at only when they are to be written.
    if (phase === 'write') return (await checkSaved(gate, edited, signal)) ?? { ok: true, files: [] };
    const { echoes } = concealAction(gate.redactors.storage, conversation.engine, action);
    const mask = (text: string, path = ''): string => gate.secrets.maskFile(echoes?.text(text).text ?? text, path);
    const preview = await store.preview(held, mask, ({ path }) => guarded.has(path));
    if (!preview.ok) return preview;
    await store.keep(action.id, gate.ledger.clock.now() + gate.expiresAfterMs);
    return { ok: true, files: [], preview: preview.files };
  },

  beforeClaim: (_, { action }) => ({ ok: true, data: { checkpoint: action.id } }),

  async execute({ gate }, { checked: { action }, proposal }) {
    const stored = proposal as StoredProposal;
    const keepUntil = gate.ledger.clock.now() + stored.data.keepMs;
    const applied = orGone(await storeOf(gate).apply(action.id, action.digest, keepUntil));
    return { outcome: applied.ok ? { ok: true, value: outcomeOf(stored) } : applied, isRedacted: true, data: {} };
  },

  storedValue: outcomeOf,

  async recover({ options: { sandbox }, engine }, proposal, lapsed) {
    const action = heldBy(proposal);
    if (!sandbox || !action || !proposal.trusted || proposal.data.terms.root !== engine().paths.root) return undefined;
    const found = await sandbox.changes.recover(action.id);
    if (found === 'busy' || !lapsed) return undefined;
    if (found === 'gone') return { status: 'unknown', refusal: UNKNOWN };
    return found === 'held' ? { status: 'failed', refusal: ROLLED_BACK } : { status: found };
  },

  async planRevert(gate, proposal) {
    const action = heldBy(proposal);
    if (action === undefined)
      return refuse('expired', 'The revert window has passed, and the old contents are no longer kept.');
    const store = storeOf(gate);
    const run = async () => orGone(await store.revert(action.id, action.digest));
    return (
      (await checkSaved(gate, proposal.data.terms.files)) ?? { ok: true, value: editResult(proposal, 'base'), run }
    );
  },
};
