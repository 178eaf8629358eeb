import { CountersignError, messageOf } from '../core/errors.js';
import { isPlainObject } from '../core/json.js';
import { type Refusal, type Result, refuse } from '../core/result.js';
import type { Engine } from '../policy/engine.js';
import { suggest } from '../policy/problem.js';
import { titleOf } from '../proposals/describe.js';
import type { LookAction } from '../proposals/look.js';
import type { Proposal } from '../proposals/proposal.js';
import { guarded } from './boundary.js';
import type { Peeked, ProposeOptions, RunOptions } from './conversation-api.js';
import type { Bill, Meter } from './limits/meter.js';
import { type Runtime, workspaceOf } from './runtime.js';
import type { Seating } from './seating.js';
import { getCall } from './state/calls.js';
import { type Held, RETRY } from './state/ledger.js';
import { assess, type Court } from './steps/assess.js';
import { concealFor, verdictEvent } from './steps/draft.js';
import { type AnyHandler, checkWork, execute, type Work } from './steps/execute.js';
import { type Intake, takeAction, takeLook, takeOptions } from './steps/intake.js';
import { carryOutLook } from './steps/look.js';
import { type Proposed, peek, propose } from './steps/propose.js';
import { type Driven, drive } from './steps/run.js';
import { latest } from './steps/settle.js';
import { proposalView } from './steps/views.js';

/** Gives the rows that must change together with a new proposal's, or the reason not to make it. */
export type Along = (court: Court) => readonly Held<unknown>[] | Refusal;

/** Checks and copies a request. */
export type Take = (engine: Engine) => Result<Intake>;

const OPTIONS: readonly (keyof RunOptions)[] = [
  'callId',
  'after',
  'ask',
  'reason',
  'files',
  'signal',
  'approver',
  'wait',
];

/** Aborts with the caller's signal, or when a turn runs out of time. */
function signalOf({ signal }: ProposeOptions, bill: Bill | undefined): AbortSignal | undefined {
  const signals = [...(signal ? [signal] : []), ...(bill?.signals ?? [])];
  return signals.length > 1 ? AbortSignal.any(signals) : signals[0];
}

/** A ready tool's read carries its query, as `look` will when it is run under the same call id. */
const takeProposed =
  (action: unknown): Take =>
  (engine) =>
    isPlainObject(action) && action.kind === 'read' ? takeLook(engine, action) : takeAction(engine, action);

/** Takes one conversation's calls from the request to the outcome, within the budgets of the turns that bind it. */
export class Calls {
  constructor(
    private readonly runtime: Runtime,
    private readonly seating: Seating,
    private readonly meter: Meter,
  ) {}

  /** Runs an action, a mode switch or a consent. A consent also gives its id. */
  run(take: Take, handler: AnyHandler | undefined, how: RunOptions = {}, along?: Along): Promise<Driven> {
    return this.#budgeted(take, how, (intake, signal) => this.#see(intake, { handler, signal }, how, along));
  }

  /** What the policy allows is read at once, with no proposal. Anything else goes the way of any action. */
  look(path: string, look: LookAction['look'], how: RunOptions): Promise<Result> {
    const { runtime } = this;
    return this.#budgeted(
      (engine) => takeLook(engine, { kind: 'read', path, look }),
      how,
      async (intake, signal) => {
        workspaceOf(runtime);
        const action = intake.action as LookAction;
        const allowed = await this.seating.sit(async (court) => {
          if (how.ask || how.after !== undefined || intake.bound) return undefined;
          if (how.callId !== undefined && (await getCall(runtime, court.seat, how.callId))) return undefined;
          const assessed = await assess(court, action, signal);
          if (!assessed.ok || assessed.judgement.verdict !== 'allow') return undefined;
          const { reasons, effects } = assessed.judgement;
          const events = [verdictEvent(court, titleOf(concealFor(court, action)), 'allow', reasons)];
          return carryOutLook(court, action, { effects, events, signal });
        });
        const seen = allowed ?? (await this.#see(intake, { signal }, how));
        return seen.ok ? { ok: true, ...(seen.value as object) } : seen;
      },
    );
  }

  /** Stores an action as a proposal. A new one counts against the turn here, and not again when it is run. */
  async propose(action: unknown, how: ProposeOptions): Promise<Result<{ readonly proposal: Proposal }>> {
    const { runtime } = this;
    const { callId, after, ask, reason } = how;
    const intake = this.#take(takeProposed(action), how);
    return guarded(runtime, async () => {
      if (!intake.ok) return intake;
      if (this.meter.lacksAncestors) await this.meter.findAncestors();
      const bill = this.meter.bill(intake.asked, callId);
      let admitted = false;
      const admit = (): Refusal | undefined => {
        const unaffordable = admitted ? undefined : bill?.admit();
        admitted = !unaffordable;
        return unaffordable;
      };
      const step = { callId, after, ask, reason, signal: signalOf(how, bill), admit };
      let made: Result<Proposed> | undefined;
      try {
        made = await this.seating.sit((court) => propose(court, intake, step));
      } finally {
        if (admitted) {
          // What has a call id is given its result when it is run.
          bill?.record(made?.ok || callId !== undefined ? undefined : made);
          bill?.prepay();
        }
      }
      const current = made.ok ? await latest(runtime, made.held) : made;
      return current.ok ? ({ ok: true, proposal: proposalView(runtime, current.held, 'model') } as const) : current;
    });
  }

  /** Tells what `propose` would meet. */
  async peek(action: unknown, how: ProposeOptions & { readonly callId: string }): Promise<Result<Peeked>> {
    const { runtime } = this;
    const intake = this.#take(takeProposed(action), how);
    return guarded<Result<Peeked>>(runtime, async () => {
      const found = intake.ok ? await this.seating.sit((court) => peek(court, intake, how.callId, how.ask)) : intake;
      if (!found.ok) return found;
      const { used, asks, held } = found;
      const current = held && (await latest(runtime, held));
      if (current && !current.ok) return current;
      return { ok: true, used, asks, ...(current && { proposal: proposalView(runtime, current.held, 'model') }) };
    });
  }

  /** Copies a request before anything is awaited, so that the caller cannot change it afterwards. */
  #take(take: Take, how: ProposeOptions): Result<Intake> {
    // A misspelt `callId` would quietly let a repeat run again.
    for (const key in how) {
      if (OPTIONS.includes(key as keyof RunOptions)) continue;
      throw new CountersignError('invalid_option', key, 'this option is not known', suggest(key, OPTIONS));
    }
    const { callId } = how;
    if (callId !== undefined && (typeof callId !== 'string' || callId === ''))
      return refuse('invalid', 'A call id must be text that is not empty.');
    try {
      return takeOptions(take(this.runtime.engine()), how);
    } catch (error) {
      if (error instanceof CountersignError) throw error;
      return refuse(
        'failed',
        `The gate could not get its policy (${messageOf(error)}), so nothing ran. Tell the user.`,
      );
    }
  }

  /** Counts a call against the turns' budgets, and stops it when one of them runs out of time. */
  async #budgeted<T extends { readonly ok: boolean }>(
    take: Take,
    how: ProposeOptions,
    call: (intake: Intake, signal: AbortSignal | undefined) => Promise<T>,
  ): Promise<T | Refusal> {
    const intake = this.#take(take, how);
    if (this.meter.lacksAncestors) {
      const found = await guarded(this.runtime, () => this.meter.findAncestors());
      if (!found.ok) return found;
    }
    const bill = this.meter.bill(intake.ok ? intake.asked : intake, how.callId);
    const unaffordable = bill?.admit();
    if (unaffordable) return unaffordable;
    const signal = signalOf(how, bill);
    let result: T | Refusal | undefined;
    try {
      result = await guarded<T | Refusal>(this.runtime, async () => (intake.ok ? call(intake, signal) : intake));
      return result;
    } finally {
      bill?.record(result);
    }
  }

  /** Proposes, and sees the proposal through. */
  async #see(intake: Intake, work: Work, how: RunOptions, along?: Along): Promise<Driven> {
    const { runtime } = this;
    checkWork(runtime, intake.action.kind, work);
    const {
      callId,
      after,
      ask,
      reason,
      approver = runtime.options.approver,
      wait = runtime.options.wait ?? false,
    } = how;
    const made = await this.seating.sit(async (court) => {
      const step = {
        callId,
        after,
        ask,
        reason,
        signal: work.signal,
        claim: true,
        along: along && (() => along(court)),
      };
      const proposed = await propose(court, intake, step);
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
