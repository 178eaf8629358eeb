import { type Refusal, type Result, refuse } from '../core/result.js';
import { titleOf } from '../proposals/describe.js';
import { guarded } from './boundary.js';
import type { Asked, ProposeOptions, RunOptions } from './conversation-api.js';
import type { Turn } from './limits/turn.js';
import { type Runtime, workspaceOf } from './runtime.js';
import type { Seating } from './seating.js';
import { getCall } from './state/calls.js';
import { type Held, RETRY } from './state/ledger.js';
import { assess, type Court } from './steps/assess.js';
import { concealFor, verdictEvent } from './steps/draft.js';
import { type AnyHandler, checkWork, execute, type Work } from './steps/execute.js';
import { type Intake, takeAction } from './steps/intake.js';
import type { Look } from './steps/look.js';
import { propose } from './steps/propose.js';
import { type Driven, drive } from './steps/run.js';

/** Gives the rows that must change together with a new proposal's, or the reason not to make it. */
export type Along = (court: Court) => readonly Held<unknown>[] | Refusal;

/** Refuses a call id that could not tell one call from another. */
export function checkCallId({ callId }: ProposeOptions): Refusal | undefined {
  const usable = callId === undefined || (typeof callId === 'string' && callId !== '');
  return usable ? undefined : refuse('invalid', 'A call id must be text that is not empty.');
}

/** Takes one conversation's calls from the request to the outcome, within the budget of its turn. */
export class Calls {
  turn: { readonly id: string; readonly budget: Turn<unknown> } | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly seating: Seating,
  ) {}

  /** Runs an action, a mode switch or a consent. A consent also gives its id. */
  run(intake: Result<Intake>, handler: AnyHandler | undefined, how: RunOptions = {}, along?: Along): Promise<Driven> {
    return this.#budgeted(intake.ok ? intake.asked : intake, how, async (signal) =>
      intake.ok ? this.#see(intake, { handler, signal }, how, along) : intake,
    );
  }

  /** What the policy allows is read at once, with no proposal. Anything else goes the way of any action. */
  look<Value>(
    path: string,
    query: object,
    how: RunOptions,
    lookFor: (signal?: AbortSignal) => Look<Value>,
  ): Promise<Asked<Value>> {
    const { runtime } = this;
    const intake = takeAction(runtime.engine(), { kind: 'read', path });
    return this.#budgeted({ path, ...query }, how, async (signal): Promise<Result<unknown>> => {
      workspaceOf(runtime);
      if (!intake.ok) return intake;
      const look = lookFor(signal);
      const allowed = await this.seating.sit(async (court) => {
        if (how.callId !== undefined && (await getCall(runtime, court.seat, how.callId))) return undefined;
        const assessed = await assess(court, intake.action, signal);
        if (!assessed.ok || assessed.judgement.verdict !== 'allow') return undefined;
        const { reasons, effects } = assessed.judgement;
        return look(court, path, effects, [
          verdictEvent(court, titleOf(concealFor(court, intake.action).shown), 'allow', reasons),
        ]);
      });
      const seen = allowed ?? (await this.#see(intake, { look, signal }, how));
      return seen.ok ? { ok: true, ...(seen.value as object) } : seen;
    }) as Promise<Asked<Value>>;
  }

  /** Counts a call against the turn's budget, and stops it when the turn runs out of time. */
  async #budgeted<T extends { readonly ok: boolean }>(
    request: unknown,
    how: ProposeOptions,
    call: (signal?: AbortSignal) => Promise<T>,
  ): Promise<T | Refusal> {
    const budget = this.turn?.budget;
    const admitted = checkCallId(how) ?? budget?.admit(request);
    if (admitted && !admitted.ok) return admitted;
    const signal = budget && how.signal ? AbortSignal.any([how.signal, budget.signal]) : (budget?.signal ?? how.signal);
    let result: T | Refusal | undefined;
    try {
      result = await guarded(this.runtime, () => call(signal));
      return result;
    } finally {
      budget?.record(request, result);
    }
  }

  /** Proposes, and sees the proposal through. */
  async #see(intake: Intake, work: Work, how: RunOptions, along?: Along): Promise<Driven> {
    const { runtime } = this;
    checkWork(runtime, intake.action.kind, work);
    const { callId, after, approver = runtime.options.approver, wait = runtime.options.wait ?? false } = how;
    const made = await this.seating.sit(async (court) => {
      const proposed = await propose(court, intake, {
        callId,
        after,
        signal: work.signal,
        claim: true,
        along: along && (() => along(court)),
      });
      return proposed === RETRY || !proposed.ok ? proposed : Object.assign(proposed, { court });
    });
    if (!made.ok) return made;
    const { held, draft, court } = made;
    if (draft && held.status === 'running') {
      const { action, judgement, planned, echoes } = draft;
      return execute(court, { held, action, effects: judgement.effects, planned, echoes }, work);
    }
    const outcome = await drive(runtime, held, {
      ...work,
      approver: approver ?? undefined,
      wait,
      context: court.seat.context,
    });
    return outcome.ok && intake.action.kind === 'consent' ? Object.assign(outcome, { id: held.id }) : outcome;
  }
}
