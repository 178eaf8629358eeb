import { digestOf } from '../../core/digest.js';
import type { Result } from '../../core/result.js';
import type { Reason } from '../../policy/decision.js';
import type { Effect } from '../../policy/effect.js';
import type { Concealed } from '../../proposals/conceal.js';
import { previewFiles } from '../../proposals/preview.js';
import type { ProposedAction, Terms } from '../../proposals/proposal.js';
import type { Basis, Checked } from '../call.js';
import type { GateContext } from '../context.js';
import type { ProposeOptions } from '../conversation-api.js';
import type { ConversationState } from '../conversation-state.js';
import { checkBound } from '../kinds/file-checks.js';
import { changesNothing } from '../kinds/handler.js';
import { kindOf } from '../kinds/index.js';
import type { StoredProposal } from '../state/proposal-row.js';
import type { UnusedTag } from '../store/store.js';
import { type AssessOptions, assess } from './assess.js';
import { briefingOf, wordsOfTool } from './briefing.js';
import { concealAction, denial, type Refused, shownReasons } from './explain.js';
import { checkMarkers } from './markers.js';

/** A request that has been judged and checked against the disk, but is not stored yet. */
export interface Draft extends Checked, Concealed, Pick<Terms, 'files' | 'after' | 'bound' | 'briefing'> {
  readonly verdict: 'allow' | 'ask';
  /** Redacted. */
  readonly reasons: readonly Reason[];
  /** Whether only the policy's verdict makes it ask, so that a grant could answer it next time. */
  readonly grantable: boolean;
  readonly actionKey: string;
  readonly basis: Basis;
  /** If it was judged on assumptions: the conditions under which no earlier run of it has an unknown outcome. */
  readonly unusedTags?: readonly UnusedTag[] | undefined;
}

/** What comes with a request: the consent that it follows, and what the host passed beside it. */
export interface JudgeOptions
  extends Pick<Terms, 'after' | 'bound'>,
    Pick<ProposeOptions, 'ask' | 'reason' | 'signal'>,
    Pick<AssessOptions, 'claimsNext' | 'reservation' | 'unparsed'> {
  /** Set to assume that no earlier run of the action has an unknown outcome. */
  readonly isAssumed?: boolean | undefined;
}

interface ActionIdentity {
  readonly actionKey: string;
  readonly holdsSecret: boolean;
}

/** The keys under which an earlier run of an action may be stored. There are none if running it twice does no harm. */
function keysOfEarlierRuns(
  { storageByPattern }: GateContext['secrets'],
  { conversation, action, judgement, planned }: Checked,
  { actionKey, holdsSecret }: ActionIdentity,
): string[] {
  if (changesNothing(action.kind, judgement.effects)) return [];
  if (!holdsSecret) return [actionKey];
  // The earlier one may have been stored by a gate that had not learned a value in it, and so under another key.
  const files = previewFiles(planned, (text) => storageByPattern.text(text).text);
  const otherKey = digestOf(concealAction(storageByPattern, conversation.engine, action, files).shown);
  return otherKey === actionKey ? [actionKey] : [actionKey, otherKey];
}

/** If the same action once started and was never seen to end: the reason to ask before it runs again. */
export async function doubtAbout(
  { proposals, secrets }: Pick<GateContext, 'proposals' | 'secrets'>,
  checked: Checked,
  identity: ActionIdentity,
): Promise<string | undefined> {
  let earlier: StoredProposal | undefined;
  for (const key of keysOfEarlierRuns(secrets, checked, identity))
    earlier ??= await proposals.findUnknown(checked.conversation.scope, key);
  return (
    earlier &&
    `The same action started before as proposal ${earlier.id}, and may have taken effect. It asks every time until a person resolves that proposal as applied or failed, which approving this one does not do.`
  );
}

/** Why the host wants a person to be asked. */
function hostReasons(action: ProposedAction, isSaved: boolean, { after, ask, reason }: JudgeOptions): string[] {
  const reasons: string[] = [];
  if (ask) reasons.push(reason ?? 'The host asks for approval of this call, whatever the policy allows.');
  if (action.kind === 'consent' && !isSaved) reasons.push(`The ${action.stage} step needs consent of its own.`);
  if (after) reasons.push(`This follows the ${after.stage} step, whose consent does not cover it.`);
  return reasons;
}

/** Puts the host's reason first. It also replaces the sentence that a tool declares no effects, which helps nobody. */
function withReason(reasons: readonly Reason[], effects: readonly Effect[], message: string): Reason[] {
  const isStock = ({ verdict, rule, remedy, effect = -1 }: Reason): boolean =>
    verdict === 'ask' && rule === undefined && remedy === undefined && effects[effect]?.kind === 'tool';
  return [{ verdict: 'ask', message }, ...reasons.map((reason) => (isStock(reason) ? { ...reason, message } : reason))];
}

/** Judges a request and checks it against the disk. Nothing is written. */
export async function judge(
  gate: GateContext,
  given: ConversationState,
  asked: ProposedAction,
  options: JudgeOptions,
): Promise<Result<Draft> | Refused> {
  const { after, bound, reason, signal, claimsNext, reservation, unparsed } = options;
  const redactor = gate.redactors.storage;
  const assessed = await assess(gate, given, asked, { signal, bound, claimsNext, reservation, unparsed });
  if (!assessed.ok) return assessed;
  const { conversation, action, judgement, basis } = assessed;
  if (judgement.verdict === 'deny') return denial(gate, assessed);

  const kind = kindOf(action.kind);
  const dependsOnFiles = action.kind === 'consent' || bound || after;
  const refusal =
    checkMarkers(action, judgement.effects) ?? (dependsOnFiles && (await checkBound(gate, assessed, options, signal)));
  if (refusal) return refusal;
  const plan = kind.check && (await kind.check(gate, assessed, { phase: 'review', consent: after?.stage, signal }));
  if (plan && !plan.ok) return plan;
  const planned = plan?.files ?? [];
  const checked: Checked = { conversation, action, judgement, planned };
  const files = plan?.preview ?? previewFiles(planned, gate.secrets.maskFile);
  const concealed = concealAction(redactor, conversation.engine, action, files);
  const actionKey = digestOf(concealed.shown);

  const mustAsk = hostReasons(action, basis.isSaved === true, options);
  const identity = { actionKey, holdsSecret: concealed.shown !== action };
  const unusedTags = options.isAssumed
    ? keysOfEarlierRuns(gate.secrets, checked, identity).map((key) => gate.proposals.noneUnknown(key))
    : undefined;
  const doubt = unusedTags ? undefined : await doubtAbout(gate, checked, identity);
  if (doubt) mustAsk.push(doubt);
  if (kind.reasonsToAsk) mustAsk.push(...(await kind.reasonsToAsk(gate, checked)));
  const verdict = mustAsk.length > 0 ? 'ask' : judgement.verdict;
  let reasons = [...mustAsk.map((message): Reason => ({ verdict: 'ask', message })), ...judgement.reasons];
  if (verdict === 'ask' && reason !== undefined) reasons = withReason(reasons, judgement.effects, reason);
  const request = { conversation, action, judgement, planned, shown: concealed.shown, echoes: concealed.echoes };
  const briefing = verdict === 'ask' ? await briefingOf(gate, request, mustAsk, reason) : wordsOfTool(gate, request);
  return {
    ok: true,
    conversation,
    action,
    judgement,
    planned,
    shown: concealed.shown,
    echoes: concealed.echoes,
    verdict,
    reasons: shownReasons(redactor, reasons, concealed),
    briefing,
    grantable: mustAsk.length === 0,
    actionKey,
    unusedTags,
    basis,
    files,
    after,
    bound,
  };
}
