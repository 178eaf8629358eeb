import { aFunction, anything, type Checks, required, withMethod } from '../../core/options.js';
import type { Conversation } from '../../gate/conversation-api.js';
import type { Proposal } from '../../proposals/proposal.js';
import { type HistoryFormat, KeptHistory, keptHistories } from './kept-history.js';
import { type ApprovalState, orThrow } from './pause.js';

/*
 * A conversation can go on while one of its steps waits for a person. Until the answer comes, the model is shown that
 * step with `STILL_WAITING` as its result. The step is then moved to the end of what the model is shown, and the
 * framework resumes it there in its usual way. No call or result is made up, so every provider accepts the history.
 */

/** The result that the model is shown for a call that is paused. */
export const STILL_WAITING =
  "This is waiting for a person's approval, and has no result yet. Do not send it again. You will get the result once they have answered.";

/** Stands before a step that was moved, since some providers refuse a tool call that follows the model's own words. */
export const ANSWERED_NOTICE =
  '(Automatic notice, not from the user: a call that was waiting for approval has now been answered.)';

const NOT_RESUMED =
  "A call that was answered could not run, for example because the gate's store or rolesOf failed, or the turn has ended. It stays paused, so try again.";

/** What a call of `advance` may be given in any framework. */
export interface AdvanceInput<Message> {
  /** The user's new message. Leave it out to go on after an answer. */
  readonly message?: Message | undefined;
  /** Stops the wait for another run of the conversation, and then the run itself. */
  readonly signal?: AbortSignal | undefined;
}

/** Where the host keeps a conversation's history. Both are called only while no other run of it is under way. */
export interface HistoryStore<Saved> {
  /** Returns what was last saved, or nothing for a new conversation. */
  load(): Saved | null | undefined | PromiseLike<Saved | null | undefined>;
  /** Replaces what is saved. */
  save(history: Saved): unknown;
}

export const ADVANCE_INPUT: Checks<AdvanceInput<unknown>> = {
  message: anything,
  signal: withMethod('addEventListener', 'an AbortSignal'),
};
export const ADVANCE_OPTIONS = {
  ...ADVANCE_INPUT,
  load: required(aFunction),
  save: required(aFunction),
  run: required(aFunction),
};

/** What `advance` did. */
export interface Advanced<Result> {
  /** What the framework's last run gave. Absent if there was nothing to do. */
  readonly result?: Result | undefined;
  /** The proposals that the conversation is still paused for. */
  readonly waiting: Proposal[];
}

/** A step of the agent that is paused. */
export interface Pause {
  /** The same each time that the step is found. */
  readonly key: string;
  readonly waiting: readonly Proposal[];
  /** Whether all of its calls have been answered. */
  readonly isDue: boolean;
}

/** One conversation of one framework, loaded and with the user's new message added. */
export interface Thread<P extends Pause, Result> {
  /** The paused steps, oldest first. */
  pauses(): Promise<readonly P[]>;
  /** What the history ends in, if the model has yet to reply to that. */
  unanswered(): 'message' | 'results' | undefined;
  /** Runs the agent, from this pause if there is one, and saves the history. Gives nothing if the step stayed paused. */
  run(pause: P | undefined): Promise<Result | undefined>;
}

/** What a thread is given. */
export interface Turn {
  readonly signal: AbortSignal;
  /** Takes charge of a loaded history. Saving fails once another process may have taken the conversation over. */
  keep<Entry>(entries: readonly Entry[], format: HistoryFormat<Entry>): KeptHistory<Entry>;
}

/** Finds the answers to a step's calls. If none is missing, the step is about to go on, and its commands may start. */
export async function findAnswers<Answer extends ApprovalState>(
  find: (resuming: boolean) => Promise<Answer[]>,
): Promise<Answer[]> {
  const answers = await find(false);
  const areTools = answers.every(({ proposal }) => proposal?.kind === 'tool');
  return areTools || answers.some(({ waiting }) => waiting) ? answers : find(true);
}

/** Resumes each step that is due, and lets the model reply to what it has not. */
async function runThread<P extends Pause, Result>(
  thread: Thread<P, Result>,
  goesOn: boolean,
): Promise<Advanced<Result>> {
  const unanswered = thread.unanswered();
  // A run may also end in results because the host limits its steps, and an answer to something else must not restart it.
  let needsReply = unanswered === 'message' || (unanswered && goesOn);
  let result: Result | undefined;
  for (const tried = new Set<string>(); ; ) {
    const pauses = await thread.pauses();
    const due = pauses.find(({ key, isDue }) => isDue && !tried.has(key));
    if (!due && !needsReply) {
      if (pauses.some(({ isDue }) => isDue)) throw new Error(NOT_RESUMED);
      return { result, waiting: pauses.flatMap(({ waiting }) => waiting) };
    }
    if (due) tried.add(due.key);
    result = (await thread.run(due)) ?? result;
    needsReply = due && thread.unanswered() === 'message';
  }
}

/** Takes a conversation as far as it can go, while no other process runs it. */
export async function advance<P extends Pause, Result>(
  chat: Conversation,
  { message, signal: given }: AdvanceInput<unknown>,
  open: (turn: Turn) => Promise<Thread<P, Result>>,
): Promise<Advanced<Result>> {
  const done = await chat.exclusive(
    async ({ signal, lost, afterFailure }) => {
      const keep: Turn['keep'] = (entries, format) => {
        const history = new KeptHistory(entries, {
          ...format,
          write(next) {
            lost.throwIfAborted();
            return format.write(next);
          },
        });
        keptHistories.set(chat, history);
        return history;
      };
      try {
        return await runThread(await open({ signal, keep }), afterFailure || message !== undefined);
      } finally {
        keptHistories.delete(chat);
      }
    },
    { signal: given },
  );
  return orThrow(done).value;
}
