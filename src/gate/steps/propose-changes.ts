import { messageOf } from '../../core/errors.js';
import { refuse } from '../../core/result.js';
import type { HeldChanges } from '../../proposals/held-changes.js';
import type { ChangesAction } from '../../proposals/proposal.js';
import type { Blocked } from '../../proposals/sandbox.js';
import { failureOf } from '../../proposals/words/outcome.js';
import type { CallContext, Claim, Outcome } from '../call.js';
import { conversationOf } from '../context.js';
import type { ConversationState } from '../conversation-state.js';
import { commitCall, commitVerdict, stepWith } from '../replay/keep.js';
import type { CommandOutcome } from '../results.js';
import { wereForeseen } from '../sandbox/judge-changes.js';
import type { Command } from '../sandbox/reach.js';
import { aboutChanges } from '../sandbox/refusals.js';
import { attempt, RETRY, type Retry, stops } from '../state/ledger.js';
import { CANCELLED, type StoredProposal } from '../state/proposal-row.js';
import { type Draft, judge } from './judge.js';
import { storeResult } from './result.js';
import { newProposal, proposedEvent } from './terms.js';

const settingsFor = ({ engine, modes }: ConversationState) => modes.map((mode) => engine.mode(mode).writeInside);

/**
 * Gives the outcome of a command whose changes are not worth a question or a refusal, and are simply dropped: caches
 * in a mode that does not allow writes, and files that git ignores in a mode that forbids them.
 */
function withoutLeftovers(
  conversation: ConversationState,
  { changes }: HeldChanges,
  output: CommandOutcome,
): Outcome | undefined {
  const settings = settingsFor(conversation);
  const others = changes.filter((change) => change.class !== 'cache');
  const [first] = others;
  if (first === undefined)
    return settings.every((setting) => setting === 'allow') ? undefined : { ok: true, value: output };
  if (!settings.includes('never') || others.some((change) => change.class !== 'ignored')) return undefined;
  const message = `This mode allows no changes, so what the command wrote to ${first.path} and any other path that git ignores was discarded.`;
  const blocked: Blocked[] = [...output.blocked, { kind: 'write', target: first.path, message }];
  return { ok: true, value: { ...output, blocked } };
}

/** Tells the person who is asked that the command did not end well. */
function withFailure(draft: Draft, failure: string | undefined): Draft {
  const { briefing } = draft;
  if (failure === undefined || briefing === undefined) return draft;
  const risks = [`The command ${failure}, so its changes may be unfinished.`, ...(briefing.risks ?? [])];
  return { ...draft, briefing: { ...briefing, risks } };
}

async function storeChanges(
  { gate, signal, options }: CallContext,
  claim: Claim,
  held: HeldChanges,
  output: CommandOutcome,
): Promise<StoredProposal | Outcome | Retry> {
  // The mode may have changed while the command ran.
  const loaded = await conversationOf(gate, claim.proposal as StoredProposal, claim.checked.conversation.context);
  if (stops(loaded)) return loaded;
  const dropped = withoutLeftovers(loaded.conversation, held, output);
  if (dropped) return dropped.ok ? { ok: true, value: gate.redactors.model.value(dropped.value).value } : dropped;
  const action: ChangesAction = {
    kind: 'changes',
    command: claim.checked.action as Command,
    id: held.id,
    digest: held.digest,
    ...(wereForeseen(loaded.conversation, claim.checked, held) && { foreseen: true }),
  };
  const draft = await judge(gate, loaded.conversation, action, { signal, reason: options.reason });
  const onlyCaches = held.changes.every((change) => change.class === 'cache');
  if (onlyCaches && !(draft.ok && draft.verdict === 'allow')) return { ok: true, value: output };
  if (!draft.ok) {
    if ('denied' in draft && draft.denied) await commitVerdict(gate, draft.denied);
    return refuse(draft.code, draft.message);
  }
  if (signal?.aborted) return CANCELLED;
  const { repeatable = false, toolCallId } = claim.proposal?.data ?? {};
  const failure = failureOf(action.command.kind, output);
  const unsaved = newProposal(gate, withFailure(draft, failure), { waits: true, repeatable, toolCallId });
  const step = {
    event: proposedEvent(draft),
    data: { ...storeResult(gate, action, output), failure },
    writes: { expect: draft.conversation.lineage },
  };
  const status = draft.verdict === 'ask' ? 'pending' : 'approved';
  const stored = await commitCall(gate, { judged: draft }, (kept) =>
    gate.proposals.move(unsaved, status, stepWith(step, kept)),
  );
  return stored ?? RETRY;
}

/**
 * Judges what a confined command wrote, and stores the proposal to apply it. If there is to be none, the changes are
 * discarded, and this gives the command's outcome instead.
 */
export async function proposeChanges(
  call: CallContext,
  claim: Claim,
  held: HeldChanges,
  ran: Outcome,
): Promise<StoredProposal | Outcome> {
  let next: StoredProposal | Outcome = ran;
  if (ran.ok) {
    const output = ran.value as CommandOutcome;
    next = await attempt(() => storeChanges(call, claim, held, output)).catch((error) =>
      refuse('failed', `The gate could not check its changes (${messageOf(error)}), so they were discarded.`),
    );
    if ('ok' in next && !next.ok) next = aboutChanges(next, output);
  }
  if ('ok' in next) await call.gate.options.sandbox?.changes.discard(held.id).catch(() => {});
  return next;
}
