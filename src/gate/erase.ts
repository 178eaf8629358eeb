import { type Result, refuse } from '../core/result.js';
import { CURSOR_ROW, type Cursor, unsigned, withErrorsReplaced } from './consume/cursor.js';
import type { GateContext } from './context.js';
import type { EraseOptions, EraseReport, NotErased } from './gate-api.js';
import { REPLAY_ROW, REVOKED_GRANT_ROW } from './replay/rows.js';
import { closeProposal, type LoadedProposal, loadProposal } from './settle.js';
import {
  ancestorsOf,
  type ConversationData,
  type ConversationKey,
  conversationEvent,
  getConversation,
  type StoredConversation,
  sessionOf,
} from './state/conversations.js';
import { attempt, type Ledger, RETRY, revise, reviseData, type Stored, type Writes } from './state/ledger.js';
import {
  CANCELLED,
  ERASED_REASON,
  erasedRefusal,
  isOpen,
  isUnderWay,
  type StoredProposal,
} from './state/proposal-row.js';
import { ERASED_TITLE, erasedForm } from './store/chain.js';
import type { StoredRecord } from './store/store.js';

const PAGE = 500;
/** Removing one of these can only make the conversation stricter. Totals and marks stay for the same reason. */
const REMOVED_KINDS = [REPLAY_ROW, REVOKED_GRANT_ROW, 'grant', 'fact', 'memo'];

const NOT_FOUND = refuse(
  'not_found',
  'There is no such conversation in this scope, so nothing was erased. Check the id, and pass its scope.',
);
const BUSY = refuse(
  'busy',
  'An action of this conversation is still running, and its outcome is yet to be stored. Erase again once it has ended.',
);

/** A conversation and all its descendants. */
async function withDescendants(ledger: Ledger, first: StoredConversation): Promise<StoredConversation[]> {
  const family = new Map([[first.id, first]]);
  for (const { scope, id: owner } of family.values()) {
    for (const child of await ledger.all<StoredConversation>({ kind: 'conversation', scope, owner }))
      family.set(child.id, child);
  }
  return [...family.values()];
}

/** Cancels a conversation's open proposals. Gives `false` if one of its actions is running. */
async function cancelOpenProposals(gate: GateContext, { scope, id: owner }: StoredConversation): Promise<boolean> {
  const status = ['running', 'reverting', 'pending', 'approved'];
  const unfinished = await gate.ledger.all({ kind: 'proposal', scope, owner, status });
  const isRunning = (loaded: LoadedProposal): boolean => loaded.ok && isUnderWay(loaded.proposal.status);
  // Loading it settles a claim whose process has died.
  for (const { id } of unfinished) if (isRunning(await loadProposal(gate, scope, id))) return false;
  // Another server may claim one first.
  for (const open of unfinished) if (isRunning(await closeProposal(gate, open, 'cancelled', CANCELLED))) return false;
  return true;
}

/** The audit records of some conversations. */
interface Trail {
  readonly records: readonly StoredRecord[];
  /** The records elsewhere in the scope that revoke a grant which was given in them. */
  readonly revocations: readonly StoredRecord[];
}

/** Reads the trail backwards, as far as the start of the first of these conversations. */
async function trailOf(ledger: Ledger, family: readonly StoredConversation[]): Promise<Trail> {
  const { scope, id: firstId } = family[0] as StoredConversation;
  const ids = new Set<unknown>(family.map(({ id }) => id));
  const found: StoredRecord[] = [];
  const revocations: StoredRecord[] = [];
  const [newest] = await ledger.records(scope, { newestFirst: true, limit: 1 });
  for (let end = newest?.seq ?? 0; end > 0; end -= PAGE) {
    const page = await ledger.records(scope, { after: Math.max(0, end - PAGE), limit: Math.min(end, PAGE) });
    const own = page.filter(({ seq, conversation }) => seq <= end && ids.has(conversation));
    found.push(...own.reverse());
    revocations.unshift(...page.filter(({ type, conversation }) => type === 'revoked' && !ids.has(conversation)));
    // A memory store may have forgotten a conversation, whose id was then opened a second time.
    if (ledger.store.durable && own.some(({ type, conversation }) => type === 'opened' && conversation === firstId))
      break;
  }
  const given = new Set(found.flatMap(({ type, grant }) => (type === 'granted' ? [grant] : [])));
  return { records: found.reverse(), revocations: revocations.filter(({ grant }) => given.has(grant)) };
}

/** What is left of a proposal: who answered it, when, and how it ended. The fields that stay are listed, so none slips through. */
function erasedProposal(proposal: StoredProposal): StoredProposal {
  const { digest, approvals, refusal, supersededBy, actionKey, answer, changedAt, failure, isUnconfirmed } =
    proposal.data;
  const { format, id, scope, conversation, requester, mode, policy, kind, stage, approvers, createdAt, expiresAt } =
    proposal.data.terms;
  const about = {
    format,
    id,
    scope,
    conversation,
    requester,
    mode,
    policy,
    kind,
    stage,
    approvers,
    createdAt,
    expiresAt,
  };
  // The same action must go on asking until a person has resolved this one.
  const isUnknown = proposal.status === 'unknown';
  return revise(proposal, {
    due: null,
    spare: !isUnknown,
    data: {
      terms: { ...about, title: ERASED_TITLE, effects: [], reasons: [], files: [], offers: [] },
      digest,
      actionKey: isUnknown ? actionKey : '',
      approvals,
      addedApprovers: proposal.data.addedApprovers,
      refusal: erasedRefusal(refusal),
      supersededBy,
      answer,
      changedAt,
      failure,
      isUnconfirmed,
      repeatable: false,
      keepMs: 0,
    },
  });
}

/** Commits `writesFor` each page of one owner's rows of one kind. */
async function rewriteRows<S extends Stored<unknown>>(
  ledger: Ledger,
  kind: string,
  { scope, id: owner }: ConversationKey,
  writesFor: (page: readonly S[]) => Promise<Writes> | Writes,
): Promise<void> {
  for (let after: S | undefined, isFull = true; isFull; ) {
    const page = await attempt(async () => {
      const rows = await ledger.list<S>({ kind, scope, owner, after, limit: PAGE });
      return rows.length === 0 || (await ledger.commit(scope, await writesFor(rows))) ? rows : RETRY;
    });
    after = page.at(-1);
    isFull = page.length === PAGE;
  }
}

/** Changes some fields of a conversation's row, if it has one. */
function changeConversation(
  ledger: Ledger,
  { scope, id }: ConversationKey,
  changesFor: (data: ConversationData) => Partial<ConversationData>,
): Promise<unknown> {
  return attempt(async () => {
    const row = await getConversation(ledger, scope, id);
    return !row || (await ledger.commit(scope, { put: [reviseData(row, changesFor(row.data))] })) || RETRY;
  });
}

/** Marks stay, but not the host or the path that each came from. */
const withoutSources = ({ marks }: ConversationData): Partial<ConversationData> => ({
  marks: marks && Object.fromEntries(Object.keys(marks).map((mark) => [mark, 'an erased call'])),
});

/** Erases what a conversation has outside the audit trail. Gives `false` if a call of it began meanwhile. */
async function eraseRows(gate: GateContext, conversation: StoredConversation): Promise<boolean> {
  const { ledger, options, proposals } = gate;
  let isWhole = true;
  await rewriteRows<StoredProposal>(ledger, 'proposal', conversation, async (page) => {
    const ended = page.filter(({ status }) => !isOpen(status) && !isUnderWay(status));
    isWhole &&= ended.length === page.length;
    for (const { id, trusted, data } of ended) {
      proposals.unstored.forgetCheckpoint(id);
      if (trusted && data.terms.action?.kind === 'changes')
        await options.sandbox?.changes.discard(data.terms.action.id);
    }
    return { put: ended.map(erasedProposal) };
  });
  // A call id stays used, so that nothing runs a second time.
  await rewriteRows(ledger, 'call', conversation, (page) => ({
    put: page.map((row) => revise(row, { data: { request: '' } })),
  }));
  for (const kind of REMOVED_KINDS) await rewriteRows(ledger, kind, conversation, (page) => ({ remove: page }));
  await changeConversation(ledger, conversation, ({ erasures = 0 }) => ({ name: undefined, erasures: erasures + 1 }));
  await options.sandbox?.endSession(sessionOf(conversation));
  return isWhole;
}

/** A handler's error may quote the event that it failed on. */
function eraseDeliveryErrors(ledger: Ledger, scope: string, records: readonly StoredRecord[]): Promise<void> {
  const seqs = new Set(records.map(({ seq }) => seq));
  return rewriteRows<Cursor>(ledger, CURSOR_ROW, { scope, id: '' }, (page) => {
    const changed = page.flatMap((cursor) => withErrorsReplaced(cursor, seqs, ERASED_REASON) ?? []);
    return { put: changed.map((cursor) => unsigned(revise(cursor, {}))) };
  });
}

/** Says what erasing had to leave. */
async function whatIsKept(gate: GateContext, scope: string, { records, revocations }: Trail): Promise<NotErased[]> {
  const kept: NotErased[] = [];
  const list = (message: string, some: readonly StoredRecord[]): void => {
    if (some.length > 0) kept.push({ kind: 'audit', records: some.map(({ seq }) => seq), message });
  };
  list(
    'Version 0.1.0 wrote these audit records. Their hashes cover their titles and messages, so removing those would break the chain.',
    records.filter(({ salt, erased }) => salt === undefined && erased === undefined),
  );
  if (!gate.ledger.store.replaceRecords)
    list(
      'These audit records keep their titles and messages, because the store has no replaceRecords method.',
      records.filter(({ salt }) => salt !== undefined),
    );
  list(
    'These audit records name an "always allow" that covered more than the conversation, as do the calls that it allowed elsewhere.',
    revocations,
  );
  for (const { type, grant } of records) {
    if (type !== 'granted' || !(await gate.grants.get(scope, String(grant)))) continue;
    const message =
      'This "always allow" covers more than the conversation, and stays in force. gate.revoke ends it, and records its name.';
    kept.push({ kind: 'grant', grant: String(grant), message });
  }
  return kept;
}

/** Implements `gate.erase`. Each part can be repeated, so calling it again finishes an erasure that was cut off. */
export async function erase(
  gate: GateContext,
  { scope = '', conversation: id, by }: EraseOptions,
): Promise<Result<EraseReport>> {
  const { ledger } = gate;
  if (typeof id !== 'string') return refuse('invalid', 'Pass the id of the conversation to erase, as `conversation`.');
  const first = await getConversation(ledger, scope, id);
  if (first === undefined) return NOT_FOUND;
  const family = await withDescendants(ledger, first);
  if (family.some(({ foreign }) => foreign))
    return refuse(
      'store_failed',
      'This conversation is signed with a key that this gate lacks, so nothing was erased.',
    );
  for (const conversation of family) if (!(await cancelOpenProposals(gate, conversation))) return BUSY;

  const trail = await trailOf(ledger, family);
  const { records } = trail;
  // This comes first, since `verifyAudit` accepts an erased record only if a later one says that it was erased.
  await ledger.commit(scope, {
    events: family.map((conversation) => conversationEvent(ledger, conversation, 'erased', by)),
  });
  let isWhole = true;
  for (const conversation of family) isWhole = (await eraseRows(gate, conversation)) && isWhole;
  // A family's marks are in the row of its first conversation.
  await changeConversation(ledger, { scope, id: (await ancestorsOf(ledger, first)).at(-1) ?? id }, withoutSources);
  await eraseDeliveryErrors(ledger, scope, records);
  await ledger.replaceRecords(scope, records.filter(({ salt }) => salt !== undefined).map(erasedForm));
  if (!isWhole) return BUSY;
  return { ok: true, conversations: family.map((row) => row.id), kept: await whatIsKept(gate, scope, trail) };
}
