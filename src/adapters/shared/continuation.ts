import type { Refusal, Result } from '../../core/result.js';
import type { Conversation, RunResult } from '../../gate/conversation-api.js';
import { resumingOf } from '../../gate/resuming.js';
import { isStillOpen } from './pause.js';

/** One run that resumes from a pause. Several may do so at once, each from its own copy of the history. */
export class Continuation {
  /** Set if a resumed call could not run yet. Its step must then stay paused, and the run must not go on. */
  isCutShort = false;
  #taking: Promise<Result> | undefined;

  /** @param pauses - Ids that are the same in every copy of the paused history. */
  constructor(
    private readonly chat: Conversation,
    private readonly pauses: readonly string[],
  ) {}

  /** Notes what came of a resumed call. */
  note(outcome: RunResult | Refusal): void {
    this.isCutShort ||= isStillOpen(outcome);
  }

  /** Call it before the model is asked. Stopping any earlier would abort the other calls of the step. */
  stopIfCutShort(): void {
    if (this.isCutShort) throw new Error('A resumed call could not run yet, so the run stays paused.');
  }

  /**
   * Call it before each new call. It refuses if another run has gone on from the same pause. The right to go on is taken
   * here and no earlier, so a run that fails before its first new call can simply be repeated.
   */
  async refusal(): Promise<Refusal | undefined> {
    if (this.pauses.length === 0) return undefined;
    this.#taking ??= resumingOf(this.chat).continueFrom(this.pauses);
    const taken = await this.#taking;
    if (taken.ok) return undefined;
    if (taken.code === 'store_failed') this.#taking = undefined;
    return taken;
  }
}

/** The continuation of the latest of these messages that has one, unless the user has spoken since. */
export function continuationIn<Message extends object>(
  known: WeakMap<object, Continuation>,
  messages: readonly Message[],
  isFromUser: (message: Message) => boolean,
): Continuation | undefined {
  const latest = messages.findLast((message) => known.has(message) || isFromUser(message));
  return latest && known.get(latest);
}
