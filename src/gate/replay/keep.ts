import { weightOf } from '../../core/json.js';
import type { Effect } from '../../policy/effect.js';
import type { Engine } from '../../policy/engine.js';
import type { Mark } from '../../policy/rule.js';
import type { ProposedAction } from '../../proposals/proposal.js';
import type { Redactor } from '../../redaction/redactor.js';
import type { GateContext } from '../context.js';
import type { ConversationState } from '../conversation-state.js';
import type { EventEntry, ShadowVerdict, VerdictEvent } from '../events.js';
import type { StoredConversation } from '../state/conversations.js';
import { newRow, type Stored, together, type Writes } from '../state/ledger.js';
import type { Step } from '../state/proposals.js';
import { frozenCopy } from '../steps/copy.js';
import { concealAction } from '../steps/explain.js';
import { shownEffects } from '../steps/terms.js';
import { DAY } from '../time.js';
import { type AddedData, type CallData, type FamilyData, fingerprintsOf, REPLAY_ROW } from './rows.js';
import type { TriedCall } from './tried-call.js';

/** An action, a context or a list of effects that is larger than this is not kept. */
const MAX_BYTES = 256 * 1024;

/** What to add to a commit: fields for its audit record, and the row that they name. */
export interface Kept {
  readonly event?: { readonly replayId?: string | undefined; readonly shadow?: ShadowVerdict | undefined };
  readonly put?: readonly Stored<unknown>[] | undefined;
}

export const replayWindowOf = ({ options }: Pick<GateContext, 'options'>): number => options.replayWindowMs ?? 7 * DAY;

let rowCount = 0;
let processId: string | undefined;

/** An id that sorts after this process's earlier ones, so that rows of one millisecond are listed as they were written. */
function nextRowId(): string {
  processId ??= crypto.randomUUID().slice(-12);
  return processId + (rowCount++).toString(36).padStart(8, '0');
}

function keep(gate: GateContext, { scope, id: owner }: ConversationState, data: FamilyData, at?: number): Kept {
  const [id, created] = [nextRowId(), at ?? gate.ledger.clock.now()];
  const due = created + replayWindowOf(gate);
  const row = newRow({ kind: REPLAY_ROW, scope, id, status: 'kept', owner, created, due, data });
  return { event: { replayId: id }, put: [Object.assign(row, { spare: true })] };
}

/** Rules read where an edit or a request goes, and never what it carries. */
function withoutContents(action: ProposedAction): ProposedAction {
  if (action.kind === 'fetch') {
    const headers = action.headers && Object.fromEntries(Object.keys(action.headers).map((name) => [name, '']));
    return { ...action, headers, body: action.body && '…' };
  }
  if (action.kind !== 'edit') return action;
  const changes = action.changes.map((change) => {
    if ('delete' in change) return change;
    const { path } = change;
    return 'moveTo' in change ? { path, base: '', moveTo: change.moveTo } : { path, base: null, content: '' };
  });
  return { kind: 'edit', changes };
}

/** A copy that every store can hold and sign, if there can be one. */
function storable<T>(value: T, isCopy = false): T | undefined {
  const copy = isCopy ? ({ ok: true, value } as const) : frozenCopy<T>(value);
  return copy.ok && weightOf(copy.value) <= MAX_BYTES ? copy.value : undefined;
}

const isPath = ({ kind }: Effect): boolean => kind === 'read' || kind === 'write';

function dataOf(gate: GateContext, call: TriedCall): CallData {
  const { judged, cleared, isCounted, openWorld } = call;
  const { conversation, action, judgement, basis } = judged;
  const { engine, lineage, history } = conversation;
  const redactor = gate.redactors.storage;
  const { shown, echoes } = judged.shown ? judged : concealAction(redactor, engine, action);
  let isRedacted = shown !== action;
  function hidden<T>(value: T, ...redactors: (Redactor | undefined)[]): T {
    const result = redactors.reduce(
      (text, next) => (next && text !== undefined ? next.value(text).value : text),
      value,
    );
    isRedacted ||= result !== value;
    return result;
  }
  function hiddenEffects(effects: readonly Effect[], known?: readonly Effect[]): readonly Effect[] | undefined {
    const result = known ?? shownEffects(redactor, { judgement: { effects }, echoes });
    isRedacted ||= result.some((effect, index) => effect.kind !== 'tool' && effect !== effects[index]);
    return storable(result);
  }

  let given: CallData['given'];
  const asked = basis?.asked;
  if (asked?.kind === 'tool' && asked !== action && JSON.stringify(asked) !== JSON.stringify(action)) {
    // A schema may have moved a secret out of a field in which nothing marks it as one.
    const copy = isRedacted ? undefined : storable(asked);
    given = copy && concealAction(redactor, engine, copy).shown === copy ? { input: copy.input } : { isLost: true };
  }
  const context = conversation.context === undefined ? undefined : storable(conversation.context);
  const isLoneTool = judgement.effects.length === 1 && judgement.effects[0]?.kind === 'tool';
  const effects = isLoneTool ? undefined : hiddenEffects(judgement.effects, call.shownEffects);
  const spelled = basis?.spelled && hiddenEffects(basis.spelled);
  const isWhole = (isLoneTool || effects) && (spelled || !basis?.spelled);
  const grants = conversation.grantsUsed.map(({ id, rule }) => ({ id, rule }));
  // A tool's call that is frozen has come through the intake.
  const kept = storable(withoutContents(shown as ProposedAction), shown?.kind === 'tool' && Object.isFrozen(action));
  const marks = Object.keys(history.marks) as Mark[];
  const first = lineage.at(-1) as StoredConversation;
  const { storeRules } = conversation;
  const worktrees = judgement.effects.some(isPath) ? conversation.worktrees?.() : undefined;
  return {
    family: first.id,
    opened: first.created,
    policy: fingerprintsOf(engine),
    lineage: lineage.map(({ data: { mode, rules, staged } }) => ({ mode, rules, staged })),
    requester: conversation.requester,
    context: hidden(context, echoes, redactor),
    contextIsLost: (context === undefined && conversation.context !== undefined) || undefined,
    action: isWhole ? hidden(kept, echoes) : undefined,
    given,
    bound: basis?.bound && hidden(storable(basis.bound), redactor),
    isRedacted: isRedacted || undefined,
    hasWorkspace: gate.options.workspace !== undefined,
    worktrees: worktrees?.length ? worktrees : undefined,
    confinement: conversation.confinement,
    storeRules: storeRules.length > 0 && judgement.effects.some(isPath) ? storeRules : undefined,
    effects,
    spelled,
    isSample: basis?.isSample,
    mustAsk: judged.grantable === false || undefined,
    isSavedConsent: basis?.isSaved || undefined,
    grants: gate.options.offers !== false && (grants.length > 0 ? grants : undefined),
    marks: marks.length > 0 ? marks : undefined,
    // A claim judges again by any total that has changed since.
    history: basis?.history && (cleared ? history.answers(basis.history) : basis.history),
    cleared,
    isCounted,
    openWorld,
  };
}

function keepCall(gate: GateContext, call: TriedCall, shadow?: ShadowVerdict): Kept {
  let kept: Kept = {};
  try {
    if (replayWindowOf(gate) > 0) kept = keep(gate, call.judged.conversation, dataOf(gate, call), call.at);
  } catch {
    // The call goes on, and a replay counts it as not kept.
  }
  return shadow ? { event: { ...kept.event, shadow }, put: kept.put } : kept;
}

let shadowModule: Promise<typeof import('./shadow.js') | undefined> | undefined;

/** Few gates have a shadow, so its code is loaded on first use. */
function loadShadow(): NonNullable<typeof shadowModule> {
  shadowModule ??= import('./shadow.js').catch(() => undefined);
  return shadowModule;
}

/**
 * Makes the commit that records a call's verdict or its claim, adding what a replay needs and what the shadow says.
 * @param commit - Gives something truthy if it went through.
 */
export function commitCall<T>(gate: GateContext, call: TriedCall, commit: (kept: Kept) => Promise<T>): Promise<T> {
  if (gate.options.shadow === undefined) return commit(keepCall(gate, call));
  const commitWith = (verdict: ShadowVerdict | undefined): Promise<T> => commit(keepCall(gate, call, verdict));
  return loadShadow().then((shadow) => shadow?.judgeInShadow(gate, call, commitWith) ?? commitWith(undefined));
}

/** The writes of an audit record together with what is kept for it. */
export const withKept = (event: EventEntry, kept: Kept): Writes => ({
  put: kept.put,
  events: [Object.assign({}, event, kept.event)],
});

/** Records a verdict that makes no proposal and lets nothing run. Gives whether the writes happened. */
export function commitVerdict(
  gate: GateContext,
  { event, judged }: { readonly event: VerdictEvent; readonly judged: TriedCall['judged'] },
  writes?: Writes,
): Promise<boolean> {
  const { scope } = judged.conversation;
  return commitCall(gate, { judged, at: event.at }, (kept) =>
    gate.ledger.commit(scope, together(withKept(event, kept), writes)),
  );
}

/** A proposal's step, with what is kept for it. */
export const stepWith = ({ event, data, refusal, by, writes }: Step, kept: Kept): Step => ({
  event: Object.assign({}, event, kept.event),
  writes: together({ put: kept.put }, writes),
  data,
  refusal,
  by,
});

/** Keeps what a result or the host has added to the history. */
export function keepAdded(
  gate: GateContext,
  conversation: ConversationState,
  added: Omit<AddedData, keyof FamilyData>,
): Kept {
  const { id: family, created: opened } = conversation.lineage.at(-1) as StoredConversation;
  return replayWindowOf(gate) > 0 ? keep(gate, conversation, { family, opened, ...added }) : {};
}

/** Adds to the shadow's own history, if there is a shadow. It never fails. */
export function addToShadow(
  gate: GateContext,
  conversation: ConversationState,
  added: (candidate: Engine) => { readonly facts?: readonly string[]; readonly marks?: readonly Mark[] },
): Promise<void> | undefined {
  return gate.options.shadow && loadShadow().then((shadow) => shadow?.addFacts(gate, conversation, added));
}
