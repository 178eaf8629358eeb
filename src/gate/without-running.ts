import type { Action } from '../core/action.js';
import { isPlainObject } from '../core/json.js';
import { aBoolean, anything, aString, type Checks, checkOptions, mustBe } from '../core/options.js';
import type { Refusal, Result } from '../core/result.js';
import { canBeConfined } from '../policy/confined.js';
import type { Proposal } from '../proposals/proposal.js';
import { proposalView } from './approvals/views.js';
import { abortable, guarded } from './boundary.js';
import type { CallContext } from './call.js';
import type { ChatDecideOptions, Decided, Peeked, PeekOptions } from './conversation-api.js';
import type { ConversationHandle } from './handle.js';
import { commitVerdict } from './replay/keep.js';
import { confinementOf } from './sandbox/confinement.js';
import { type LoadedProposal, latestOf } from './settle.js';
import { recallConversation } from './state/conversations.js';
import { attempt, RETRY, stops } from './state/ledger.js';
import { assess } from './steps/assess.js';
import { assumptionsHold, mayAssume } from './steps/assume.js';
import { stopWithTurns } from './steps/budget.js';
import { concealAction, shownReasons, verdictEvent } from './steps/explain.js';
import { intake, type Take, takeAction, takeLook } from './steps/intake.js';
import { judge } from './steps/judge.js';
import { checkMarkers } from './steps/markers.js';
import { judgeCall, storeProposal } from './steps/propose.js';
import { noteCounted, reserve, wasCounted } from './steps/remember.js';
import { earlierOutcome, findProposal, fingerprinted } from './steps/repeat.js';

/* The calls that go only part of the way down the pipeline, and run nothing. */

/** A read may carry its query, as it will when `chat.read` is called under the same call id. */
function takeProposed(action: unknown): Take {
  return (engine) =>
    isPlainObject(action) && action.kind === 'read' ? takeLook(engine, action) : takeAction(engine, action);
}

/** `chat.propose`. A new proposal counts against the turn here, and not again when it is run. */
export async function proposeOnly(
  call: CallContext & { readonly handle: ConversationHandle },
  action: unknown,
): Promise<Result<{ readonly proposal: Proposal }>> {
  const { gate, options } = call;
  const { meter } = call.handle;
  const request = intake(gate.engine, takeProposed(action), options);
  return abortable(call, async () => {
    if (!request.ok) return request;
    if (meter.lacksAncestors) await meter.findAncestors();
    const counter = meter.counterFor(request.asked, options.callId);
    stopWithTurns(call, counter);
    let counted = false;
    let stored: LoadedProposal | undefined;
    try {
      stored = await attempt<LoadedProposal>(async () => {
        const found = await findProposal(call, request);
        if (stops(found) || 'proposal' in found) return found;
        const overBudget = counted ? undefined : counter?.admit();
        if (overBudget) return overBudget;
        counted = true;
        const judged = await judgeCall(call, found);
        return stops(judged) ? judged : storeProposal(call, judged);
      });
    } finally {
      if (counted) {
        // A call that has an id gets its result counted when it is run.
        counter?.record(stored?.ok || options.callId !== undefined ? undefined : stored);
        counter?.markCounted();
      }
    }
    const latest = stored.ok ? await latestOf(gate, stored.proposal) : stored;
    return latest.ok ? ({ ok: true, proposal: proposalView(gate, latest.proposal, 'model') } as const) : latest;
  });
}

/** `chat.peek`. It writes nothing but a reservation. */
export async function peek(
  handle: ConversationHandle,
  action: unknown,
  { reserve: reserves, ...options }: PeekOptions,
): Promise<Result<Peeked>> {
  const { gate } = handle;
  const request = intake(gate.engine, takeProposed(action), options);
  if (!request.ok) return guarded<Refusal>(gate, async () => request);
  let mustRead = !mayAssume({ gate, options }, request);
  return guarded<Result<Peeked>>(gate, async () => {
    const isAssumed = !mustRead;
    const loaded = await handle.load(isAssumed ? recallConversation : undefined);
    if (stops(loaded)) return loaded;
    mustRead = true;
    const { conversation } = loaded;
    const used = isAssumed ? undefined : await gate.callIds.get(conversation, options.callId);
    if (!used) {
      const confinement = await confinementOf({ gate, options }, conversation, request.action);
      if (typeof confinement === 'object') return confinement;
      const draft = await judge(gate, conversation.confinedAs(confinement), request.action, {
        bound: request.bound,
        ask: options.ask,
        claimsNext: reserves,
        isAssumed,
      });
      const unusedTags = draft.ok ? draft.unusedTags : undefined;
      if (isAssumed && !(await assumptionsHold(gate, conversation, options.callId, unusedTags))) return RETRY;
      const reserved =
        reserves && draft.ok && draft.verdict === 'allow' ? await reserve(gate, draft, options.openWorld) : {};
      return reserved === RETRY
        ? RETRY
        : { ok: true, used: false, asks: draft.ok && draft.verdict === 'ask', ...reserved };
    }
    const earlier = await earlierOutcome(
      gate,
      used,
      fingerprinted(gate, { ok: true, conversation, request }, undefined),
    );
    if (!earlier.ok) return { ok: true, used: true, asks: false };
    const latest = await latestOf(gate, earlier.proposal);
    return latest.ok
      ? { ok: true, used: true, asks: false, proposal: proposalView(gate, latest.proposal, 'model') }
      : latest;
  });
}

const DECIDE_OPTIONS: Checks<ChatDecideOptions> = {
  signal: anything,
  confined: aBoolean,
  reserve: /* @__PURE__ */ mustBe(
    "true, false or 'always'",
    (value) => typeof value === 'boolean' || value === 'always',
  ),
  reservation: anything,
  openWorld: aBoolean,
  callId: aString,
};

/** `chat.decide`. It judges an action for a host that runs it itself, and records the verdict. */
export function decide(
  handle: ConversationHandle,
  value: unknown,
  options: ChatDecideOptions = {},
): Promise<Result<Decided>> {
  const { gate } = handle;
  const { signal, confined, reserve: reserves, reservation, openWorld, callId } = options;
  return abortable<Result<Decided>>({ gate, signal }, async () => {
    // A misspelt `reserve` would quietly count nothing.
    checkOptions('decide', options, DECIDE_OPTIONS);
    const loaded = await handle.load();
    if (stops(loaded)) return loaded;
    const { conversation } = loaded;
    const parsed = conversation.engine.parse(value);
    if (!parsed.ok) return parsed;
    const judging = conversation.confinedAs(confined && canBeConfined(parsed.action) ? 'holds-writes' : undefined);
    // A bare write is judged like any action, though it cannot be proposed.
    const assessed = await assess(gate, judging, parsed.action as Action, {
      signal,
      reservation,
      claimsNext: reserves === true,
      unparsed: value as Action,
    });
    if (!assessed.ok) return assessed;
    const { verdict, effects } = assessed.judgement;
    const refusal = verdict === 'deny' ? undefined : checkMarkers(assessed.action, effects);
    if (refusal) return refusal;
    const concealed = concealAction(gate.redactors.storage, conversation.engine, assessed.action);
    const reasons = shownReasons(gate.redactors.storage, assessed.judgement.reasons, concealed);
    const event = verdictEvent(gate.ledger, conversation, concealed, verdict, reasons);
    const judged = { ...assessed, ...concealed };
    const decided = { ok: true, verdict, effects, reasons, approvers: assessed.judgement.approvers } as const;
    if (reserves === 'always' || (reserves && verdict === 'allow')) {
      const seen = callId === undefined ? undefined : { conversation, action: assessed.action, callId };
      if (seen && (await wasCounted(gate, seen))) return { ...decided, repeated: true };
      const reserved = await reserve(gate, assessed, openWorld, {
        event,
        judged,
        isCounted: reservation !== undefined,
      });
      if (reserved === RETRY) return RETRY;
      if (seen) await noteCounted(gate, seen);
      return { ...decided, ...reserved };
    }
    await commitVerdict(gate, { event, judged });
    return decided;
  });
}
