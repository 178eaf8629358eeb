import { digestOf } from '../../core/digest.js';
import { deepFreeze, type Json, merged } from '../../core/json.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import type { Judgement, Reason } from '../../policy/decision.js';
import type { Effect } from '../../policy/effect.js';
import { offersFor } from '../../policy/grants/index.js';
import type { Verdict } from '../../policy/verdict.js';
import { type Concealed, conceal } from '../../proposals/conceal.js';
import { shorten, titleOf } from '../../proposals/describe.js';
import type { PlannedFile } from '../../proposals/files/plan.js';
import { previewFiles } from '../../proposals/preview.js';
import type { ProposedAction, Terms } from '../../proposals/proposal.js';
import { findMarkers } from '../../redaction/marker.js';
import type { ProposeOptions } from '../conversation-api.js';
import type { VerdictEvent } from '../events.js';
import { forStorage, type Runtime } from '../runtime.js';
import { fresh } from '../state/ledger.js';
import { type Exact, type HeldProposal, placed } from '../state/proposals.js';
import { sawOnlyPart } from '../state/sightings.js';
import { type Assessment, actionKeyOf, assess, type Court, decidingRules, inDoubt } from './assess.js';
import { checkBound, checkEdit } from './check-files.js';

const REASON_LENGTH = 600;

/** A request that has been judged and checked against the disk, but not yet stored. */
export interface Draft extends Assessment, Concealed {
  readonly verdict: Exclude<Verdict, 'deny'>;
  /** Redacted. */
  readonly reasons: readonly Reason[];
  /** Whether the policy's verdict is the only reason to ask, so that a grant could answer it next time. */
  readonly ordinary: boolean;
  readonly actionKey: string;
  readonly planned: readonly PlannedFile[];
  readonly files: Terms['files'];
  readonly after: Terms['after'];
  readonly bound: Terms['bound'];
}

/** What comes with a request: the consent that it follows, and what the host passed beside it. */
export interface Riders extends Pick<Terms, 'after' | 'bound'>, Pick<ProposeOptions, 'ask' | 'reason' | 'signal'> {}

/** A refusal, with the audit record that it calls for where the policy made it. */
export type Turned = Refusal & { readonly event?: VerdictEvent };

/** Redacts an action for storage. */
export function concealFor(
  { runtime, engine }: Pick<Court, 'runtime' | 'engine'>,
  action: ProposedAction,
  files?: Terms['files'],
): Concealed {
  const call = action.kind === 'consent' ? action.about : action;
  const secretFields = call?.kind === 'tool' ? engine.tools.get(call.name)?.secretFields : undefined;
  return conceal(action, runtime.redactors.storage, { secretFields, files });
}

/** Reasons as they may be stored and shown. */
export function shownReasons(runtime: Runtime, reasons: readonly Reason[], { echoes }: Concealed): Reason[] {
  return reasons.map((reason) => {
    const message = forStorage(runtime, echoes ? echoes.text(reason.message).text : reason.message);
    // The end of a sentence says why, so a long command is cut in the middle.
    const half = REASON_LENGTH / 2;
    return {
      ...reason,
      message: message.length > REASON_LENGTH ? shorten(message, half) + message.slice(-half).toWellFormed() : message,
    };
  });
}

/** The audit record of a verdict that made no proposal. */
export function verdictEvent(
  { runtime, seat }: Court,
  title: string,
  verdict: Verdict,
  reasons: readonly Reason[],
): VerdictEvent {
  const type = ({ allow: 'allowed', ask: 'asked', deny: 'denied' } as const)[verdict];
  const message = verdict === 'allow' ? undefined : reasons[0]?.message;
  return {
    type,
    at: runtime.clock.now(),
    conversation: seat.id,
    title,
    mode: seat.mode,
    rules: decidingRules(reasons, verdict),
    message,
  };
}

/** The refusal of what the policy denies. */
export function denial(court: Court, { action, judgement }: Assessment): Turned {
  const concealed = concealFor(court, action);
  const reasons = shownReasons(
    court.runtime,
    judgement.reasons.filter(({ verdict }) => verdict === 'deny').slice(0, 5),
    concealed,
  );
  const named = judgement.findings.some((finding) => finding.verdict === 'deny' && finding.match?.value.rule.reason);
  const byMode = reasons.every(({ rule }) => rule === undefined);
  // A rule's own reason may well name another way, which this advice would contradict.
  const advice = named
    ? 'Nothing ran.'
    : `Nothing ran. Do not reach the same end another way: go on without it, or tell the user what you need${byMode ? ', as only they can change the mode' : ''}.`;
  const message = [...new Set(reasons.map((reason) => reason.message)), advice].join(' ');
  return { ...refuse('denied', message), event: verdictEvent(court, titleOf(concealed), 'deny', reasons) };
}

/** An edit is checked against its files, where a marker may well stand already. Reading sends and writes nothing. */
export function checkMarkers({ action, judgement }: Assessment): Refusal | undefined {
  const onlyReads = (effect: Effect): boolean =>
    effect.kind === 'read' ||
    (effect.kind === 'run' && effect.status === 'understood') ||
    (effect.kind === 'tool' && effect.declared);
  if (action.kind === 'edit' || action.kind === 'consent' || judgement.effects.every(onlyReads)) return undefined;
  const [found] = findMarkers(JSON.stringify(action));
  if (found === undefined) return undefined;
  const advice = 'Leave that value where it is, refer to it by its variable or file, or ask the user to supply it.';
  return refuse(
    'redacted_content',
    `This would send or write ${found}, which only stands in for a secret that you were not shown. ${advice}`,
  );
}

/** Why a person must be asked, whatever the policy allows. */
async function cautions(
  { runtime, seat }: Court,
  draft: Pick<Draft, 'action' | 'actionKey' | 'planned' | 'saved'>,
  { after, ask, reason }: Riders,
): Promise<string[]> {
  const { action } = draft;
  const found: string[] = [];
  if (ask) found.push(reason ?? 'The host asks for approval of this call, whatever the policy allows.');
  if (action.kind === 'mode') found.push('Only a person can let a conversation change its mode.');
  if (action.kind === 'consent' && !draft.saved) found.push(`The ${action.stage} step needs consent of its own.`);
  if (after) found.push(`This follows the ${after.stage} step, whose consent does not cover it.`);
  const doubted = await inDoubt(runtime, seat.scope, draft.actionKey);
  if (doubted)
    found.push(
      `The same action started before as proposal ${doubted.id}, and may have taken effect. It asks every time until a person resolves that proposal as applied or failed, which approving this one does not do.`,
    );
  for (const { path, replacesWhole } of draft.planned) {
    if (replacesWhole && (await sawOnlyPart(runtime, seat, path)))
      found.push(`This replaces all of ${path}, which the agent saw only cut or redacted.`);
  }
  return found;
}

/** Puts the host's reason first, and in place of the sentence that a tool declares no effects, which tells a person nothing. */
function withReason(reasons: readonly Reason[], effects: readonly Effect[], message: string): Reason[] {
  const isStock = ({ verdict, rule, effect = -1 }: Reason): boolean =>
    verdict === 'ask' && rule === undefined && effects[effect]?.kind === 'tool';
  return [{ verdict: 'ask', message }, ...reasons.map((reason) => (isStock(reason) ? { ...reason, message } : reason))];
}

/** Judges a request and checks it against the disk. Nothing is written. */
export async function draftOf(court: Court, asked: ProposedAction, riders: Riders): Promise<Result<Draft> | Turned> {
  const { runtime } = court;
  const { after, bound, reason, signal } = riders;
  const assessed = await assess(court, asked, signal, { bound });
  if (!assessed.ok) return assessed;
  const { action, judgement, saved } = assessed;
  if (judgement.verdict === 'deny') return denial(court, assessed);
  const binds = action.kind === 'consent' || bound || after;
  const refusal =
    checkMarkers(assessed) ?? (binds && (await checkBound(court, action, judgement.effects, riders, signal)));
  if (refusal) return refusal;
  const plan =
    action.kind === 'edit'
      ? await checkEdit(court, action, judgement.effects, { phase: 'review', consent: after?.stage, signal })
      : undefined;
  if (plan && !plan.ok) return plan;
  const planned = plan?.files ?? [];
  const files = previewFiles(planned, (text) => runtime.redactors.storage.text(text).text);
  const concealed = concealFor(court, action, files);
  const actionKey = actionKeyOf(concealed.shown);
  const asks = (await cautions(court, { action, actionKey, planned, saved }, riders)).map(
    (message): Reason => ({ verdict: 'ask', message }),
  );
  const verdict = asks.length > 0 ? 'ask' : judgement.verdict;
  const all = [...asks, ...judgement.reasons];
  const told = verdict === 'ask' && reason !== undefined ? withReason(all, judgement.effects, reason) : all;
  const reasons = shownReasons(runtime, told, concealed);
  return {
    ok: true,
    action,
    judgement,
    shown: concealed.shown,
    echoes: concealed.echoes,
    verdict,
    reasons,
    ordinary: asks.length === 0,
    actionKey,
    planned,
    files,
    after,
    bound,
  };
}

/** Effects without a tool's input, which the action already holds. */
const lean = (effects: readonly Effect[]): Effect[] =>
  effects.map((effect) => (effect.kind === 'tool' ? merged(effect, { input: undefined }) : effect));

function shownEffects(runtime: Runtime, { judgement, echoes }: Draft): Effect[] {
  const effects = lean(judgement.effects);
  // A tool's name alone was checked with the action.
  if (effects.length === 1 && effects[0]?.kind === 'tool' && !echoes) return effects;
  return runtime.redactors.storage.value(echoes ? echoes.value(effects).value : effects).value;
}

/** What tells at apply time whether an action still does what was judged. */
export function effectsDigest(effects: readonly Effect[], salt: string | undefined): string {
  return digestOf({ salt, effects: lean(effects) });
}

/** A grant is stored and shown in clear, so none is offered that would quote a secret. */
function offersOf(court: Court, judgement: Judgement): Terms['offers'] {
  if (court.runtime.options.offers === false) return [];
  const { effects } = judgement;
  const offers = offersFor(court.engine, effects, (extra) => court.judge(effects, extra), judgement);
  return offers.filter((offer) => court.runtime.redactors.storage.value(offer).findings.length === 0);
}

function storableContext(runtime: Runtime, context: unknown): Json | undefined {
  try {
    digestOf(context);
    return runtime.redactors.storage.value(context).findings.length === 0
      ? JSON.parse(JSON.stringify(context))
      : undefined;
  } catch {
    // It is not plain JSON, so it stays in this process.
    return undefined;
  }
}

/**
 * Fixes a draft's terms and gives its first row. One that is `running` is applied by this very call, so it needs
 * nothing that a later step would.
 */
export function proposalOf(
  court: Court,
  draft: Draft,
  status: 'pending' | 'approved' | 'running',
  { repeatable, contextOf }: { readonly repeatable: boolean; readonly contextOf?: string | undefined },
): HeldProposal {
  const { runtime, seat, engine } = court;
  const { action, shown, judgement } = draft;
  const waits = status !== 'running';
  const exact: Exact | undefined = shown === action ? undefined : { salt: crypto.randomUUID(), action };
  const now = runtime.clock.now();
  const id = runtime.newId();
  const hasContext = waits && seat.context !== undefined;
  const terms: Terms = {
    format: 1,
    id,
    scope: seat.scope,
    conversation: seat.id,
    requester: seat.requester,
    mode: seat.mode,
    policy: engine.digest,
    root: engine.paths.root,
    kind: action.kind,
    stage: action.kind === 'consent' ? action.stage : action.kind === 'mode' ? 'mode' : 'apply',
    after: draft.after,
    bound: draft.bound,
    contextOf: contextOf ?? (hasContext ? id : undefined),
    title: titleOf(draft),
    action: shown,
    secret: exact && digestOf(exact),
    effects: shownEffects(runtime, draft),
    exactEffects: waits ? effectsDigest(judgement.effects, exact?.salt) : undefined,
    reasons: draft.reasons,
    files: draft.files,
    approvers: judgement.approvers,
    offers: status === 'pending' && draft.ordinary && !exact ? offersOf(court, judgement) : [],
    createdAt: now,
    expiresAt: now + runtime.expiresAfterMs,
  };
  const { expiresAt } = deepFreeze(terms);
  const digest = digestOf(terms);
  const stored =
    exact && waits ? (runtime.keyring?.seal(exact, digest) ?? (runtime.store.durable ? undefined : exact)) : undefined;
  if (exact && waits && !stored) runtime.unstored.actions.set(id, { value: exact, expiresAt });
  if (hasContext) runtime.unstored.contexts.set(contextOf ?? id, { value: seat.context, expiresAt });
  const context = hasContext ? storableContext(runtime, seat.context) : undefined;
  const data = {
    terms,
    digest,
    actionKey: draft.actionKey,
    approvals: [],
    exact: stored,
    context,
    repeatable: repeatable || action.kind === 'consent',
    keepMs: runtime.revertWindowMs,
  };
  return placed(
    runtime,
    fresh({ kind: 'proposal', scope: seat.scope, id, status, owner: seat.id, created: now, due: null, data }),
  );
}
