import type { Action } from '../../core/action.js';
import type { Result } from '../../core/result.js';
import type { Decision, Reason } from '../../policy/decision.js';
import { titleOf } from '../../proposals/describe.js';
import { assess, type Court } from './assess.js';
import { checkMarkers, concealFor, shownReasons, verdictEvent } from './draft.js';

/** Judges an action for a host that runs it itself, and records the verdict. */
export async function decide(court: Court, value: unknown, signal: AbortSignal | undefined): Promise<Result<Decision>> {
  const parsed = court.engine.parse(value);
  if (!parsed.ok) return parsed;
  // A bare write is judged like any action; it only cannot be proposed.
  const assessed = await assess(court, parsed.action as Action, signal);
  if (!assessed.ok) return assessed;
  const { verdict, effects } = assessed.judgement;
  const refusal = verdict === 'deny' ? undefined : checkMarkers(assessed);
  if (refusal) return refusal;
  const concealed = concealFor(court, assessed.action);
  const reasons: readonly Reason[] = shownReasons(court.runtime, assessed.judgement.reasons, concealed);
  await court.runtime.ledger.commit(court.seat.scope, {
    events: [verdictEvent(court, titleOf(concealed), verdict, reasons)],
  });
  return { ok: true, verdict, effects, reasons };
}
