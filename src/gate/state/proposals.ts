import { merged, weightOf } from '../../core/json.js';
import { type Refusal, refuse } from '../../core/result.js';
import { shorten } from '../../proposals/describe.js';
import type { HeldChangesStore } from '../../proposals/held-changes.js';
import type { Status } from '../../proposals/proposal.js';
import type { Redactor } from '../../redaction/redactor.js';
import { comingNotices } from '../approvals/reminders.js';
import { type ProposalEvent, toolNameOf } from '../events.js';
import type { UnusedTag } from '../store/store.js';
import { MINUTE } from '../time.js';
import { type Ledger, revise, reviseData, together, type Writes } from './ledger.js';
import { decisionOf, hasAsked, isOpen, isUnderWay, type ProposalData, type StoredProposal } from './proposal-row.js';
import { Unstored } from './unstored.js';

/** A claim is renewed while its action runs. One that is not renewed for this long has lost its process. */
export const LEASE_MS = MINUTE;
/** An outcome up to this size is kept for a repeat of its call, even by a store that is short of room. */
const PINNED_BYTES = 4096;
const MESSAGE_LENGTH = 20_000;

/** What goes with a proposal's step to another status. */
export interface Step {
  readonly data?: Partial<ProposalData> | undefined;
  readonly refusal?: Refusal | undefined;
  readonly by?: string | undefined;
  /** Further fields of the step's event. Its `type` is the new status unless this gives another. */
  readonly event?: Partial<ProposalEvent> | undefined;
  /** Other rows and events, which are written together with the step or not at all. */
  readonly writes?: Writes | undefined;
}

/** Sets the columns that follow from the status: when upkeep must look at the row, and whether a store may drop it. */
function withColumns(proposal: StoredProposal, now: number): StoredProposal {
  const { status, data } = proposal;
  if (isOpen(status)) {
    const notices = status === 'pending' ? comingNotices(data) : [];
    const due = Math.min(data.terms.expiresAt, ...notices.map(({ at }) => at));
    return merged(proposal, { due, tag: null, spare: false });
  }
  const holdsMore = data.exact !== undefined || data.context !== undefined;
  const closed = holdsMore ? merged(data, { exact: undefined, context: undefined }) : data;
  if (isUnderWay(status) || status === 'unknown') {
    const due = status === 'unknown' ? null : now + LEASE_MS;
    return merged(proposal, { data: closed, due, tag: data.actionKey, spare: false });
  }
  const keptUntil = data.keptUntil ?? now + data.keepMs;
  const checkpoint = status === 'applied' ? data.checkpoint : undefined;
  // A larger outcome may be dropped early. Its call id stays, so it still never runs again.
  const pinned = data.repeatable && (data.terms.kind === 'consent' || weightOf(data) <= PINNED_BYTES);
  const spare = checkpoint === undefined && !pinned;
  return merged(proposal, { data: merged(closed, { keptUntil, checkpoint }), due: keptUntil, tag: null, spare });
}

/** A store's proposals. Every change of status goes through here, together with its audit record. */
export class Proposals {
  readonly unstored: Unstored;

  /**
   * @param redactor - Hides secrets in the messages that are stored.
   * @param heldChanges - Where a sandbox keeps the changes that proposals are for.
   */
  constructor(
    private readonly ledger: Ledger,
    private readonly redactor: Redactor,
    private readonly heldChanges: HeldChangesStore | undefined,
  ) {
    this.unstored = new Unstored(ledger);
  }

  /** Reads a proposal as it is stored, whatever time has passed. */
  get(scope: string, id: string): Promise<StoredProposal | undefined> {
    return this.ledger.get<StoredProposal>('proposal', scope, id);
  }

  /** An earlier proposal of the same action that started and was never seen to end. */
  async findUnknown(scope: string, actionKey: string): Promise<StoredProposal | undefined> {
    const rows = await this.ledger.list<StoredProposal>({ kind: 'proposal', scope, tag: actionKey, limit: 100 });
    return rows.find(({ status, due }) => status === 'unknown' || (due !== null && due <= this.ledger.clock.now()));
  }

  /** The condition that `findUnknown` finds nothing. */
  noneUnknown(actionKey: string): UnusedTag {
    return { kind: 'proposal', tag: actionKey, exceptDueAfter: this.ledger.clock.now() };
  }

  /** An event about a proposal as it now stands. */
  event(proposal: StoredProposal, type: ProposalEvent['type'], ...more: (Partial<ProposalEvent> | undefined)[]) {
    const { id, status, data } = proposal;
    const { conversation, title, kind, action } = data.terms;
    const at = this.ledger.clock.now();
    const { digest } = data;
    const tool = toolNameOf(action);
    const event: ProposalEvent = { type, at, conversation, proposal: id, digest, status, title, kind, tool };
    return Object.assign(event, hasAsked(data) ? { asked: true } : null, ...more) as ProposalEvent;
  }

  /** The row after a step, and the writes that take it. Nothing is written yet. */
  prepare(proposal: StoredProposal, status: Status, step: Step): { next: StoredProposal; writes: Writes } {
    const message = step.refusal && this.redactor.text(step.refusal.message.toWellFormed()).text;
    const refusal = step.refusal && refuse(step.refusal.code, shorten(message as string, MESSAGE_LENGTH));
    const trace = proposal.version === 0 && isOpen(status) ? this.ledger.telemetry?.currentSpan() : undefined;
    const changedAt = this.ledger.clock.now();
    // Whoever gave a grant has not answered the other proposals that it releases.
    const decision = step.by === undefined || step.data?.granted ? undefined : decisionOf(proposal.status, status);
    const answer = decision ? { decision, by: step.by as string, at: changedAt } : proposal.data.answer;
    const own = { refusal, changedAt, answer };
    const data = merged(proposal.data, step.data, trace ? { ...own, trace } : own);
    const next = withColumns(revise(proposal, { status, data }), changedAt);
    const details = { by: step.by, message: refusal && shorten(refusal.message, 300) };
    const wasWaiting = proposal.version > 0 && proposal.status === 'pending';
    const waited = wasWaiting ? { waitedMs: Math.max(0, changedAt - data.terms.createdAt) } : undefined;
    const event = this.event(next, status as ProposalEvent['type'], details, waited, step.event);
    return { next, writes: together({ put: [next], events: [event] }, step.writes) };
  }

  /** Takes a step. Gives `undefined` if another writer got in first, and then nothing was written. */
  async move(proposal: StoredProposal, status: Status, step: Step = {}): Promise<StoredProposal | undefined> {
    const { next, writes } = this.prepare(proposal, status, step);
    if (!(await this.ledger.commit(proposal.scope, writes))) return undefined;
    this.ledger.telemetry?.moved(proposal, status, this.ledger.clock.now());
    if (!isOpen(status)) this.unstored.close(next);
    if (next.data.terms.kind === 'changes') await this.discardIfEnded(next);
    return next;
  }

  /** Records the reminder and the escalations that are due for a pending proposal. Gives `undefined` as `move` does. */
  async remind(proposal: StoredProposal): Promise<StoredProposal | undefined> {
    const now = this.ledger.clock.now();
    const due = comingNotices(proposal.data).filter(({ at }) => at <= now);
    if (due.length === 0) return proposal;
    const roles = new Set(due.flatMap(({ role }) => role ?? []));
    const reminds = due.some(({ role }) => role === undefined);
    const changes = {
      remindedAt: reminds ? now : proposal.data.remindedAt,
      escalatedTo: roles.size > 0 ? [...(proposal.data.escalatedTo ?? []), ...roles] : proposal.data.escalatedTo,
    };
    const next = withColumns(reviseData(proposal, changes), now);
    const waitedMs = now - proposal.data.terms.createdAt;
    const events = [...roles].map((role) => this.event(next, 'escalated', { waitedMs, role }));
    if (reminds) events.push(this.event(next, 'reminded', { waitedMs }));
    return (await this.ledger.commit(next.scope, { put: [next], events })) ? next : undefined;
  }

  /** Removes a proposal's held changes once it can neither be applied nor reverted. If that fails, upkeep does it later. */
  async discardIfEnded({ status, trusted, data: { terms } }: StoredProposal): Promise<void> {
    const isNeeded = isOpen(status) || isUnderWay(status) || status === 'applied' || status === 'unknown';
    if (!isNeeded && trusted && terms.action?.kind === 'changes')
      await this.heldChanges?.discard(terms.action.id).catch(() => {});
  }
}
