import type { Refusal } from '../../core/result.js';
import type { Budget, Charge } from './turn.js';

/** A turn, with the calls that it has counted as they were proposed. */
interface CurrentTurn {
  readonly id: string;
  readonly budget: Budget;
  readonly manual: boolean;
  readonly counted: Set<string>;
}

/** One call, against every turn that binds it. */
export interface Bill {
  /** Each aborts when its turn runs out of time. */
  readonly signals: readonly AbortSignal[];
  /** The refusal of the first turn that cannot afford the call. */
  check(): Refusal | undefined;
  /** Counts the call against all of the turns, or none. `record` must follow unless it is refused. */
  admit(): Refusal | undefined;
  record(result: unknown): void;
  /** Notes that the call is counted already when it comes to be run. */
  prepay(): void;
}

/** Holds a handle's turn, and charges its calls to that turn and to those of the handles above it. */
export class Meter {
  #turn: CurrentTurn | undefined;

  constructor(
    private readonly conversation: string,
    private readonly parent: Meter | undefined,
  ) {}

  get turnId(): string | undefined {
    return this.#turn?.id;
  }

  /** Ends the turn before. */
  start(id: string, budget: Budget, manual: boolean): void {
    this.#turn?.budget.end();
    this.#turn = { id, budget, manual, counted: new Set() };
  }

  /** Gives nothing where no turn counts this handle's calls. */
  bill(request: unknown, callId: string | undefined): Bill | undefined {
    const turns: CurrentTurn[] = [];
    for (let meter: Meter | undefined = this; meter; meter = meter.parent)
      if (meter.#turn && !meter.#turn.manual) turns.push(meter.#turn);
    if (turns.length === 0) return undefined;
    // Each conversation has call ids of its own.
    const key = JSON.stringify([this.conversation, callId]);
    const charge = (turn: CurrentTurn): Charge => ({ counted: turn.counted.has(key), inherited: turn !== this.#turn });
    const ask = (step: 'check' | 'admit'): Refusal | undefined =>
      turns.map((turn) => turn.budget[step](request, charge(turn))).find((answer) => !answer.ok);
    return {
      signals: turns.map(({ budget }) => budget.signal),
      check: () => ask('check'),
      admit() {
        const refusal = (turns.length > 1 ? ask('check') : undefined) ?? ask('admit');
        for (const { counted } of turns) counted.delete(key);
        return refusal;
      },
      record(result) {
        for (const turn of turns) turn.budget.record(request, result, charge(turn));
      },
      prepay() {
        if (callId !== undefined) for (const { counted } of turns) counted.add(key);
      },
    };
  }
}
