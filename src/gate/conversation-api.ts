import type {
  Action,
  EditAction,
  ExecAction,
  ReadAction,
  ShellAction,
  ToolAction,
  WriteAction,
} from '../core/action.js';
import type { Refusal, RefusalCode, Result } from '../core/result.js';
import type { Decision } from '../policy/decision.js';
import type { ModeName } from '../policy/modes.js';
import type { CallSource, Mark, Rule } from '../policy/rule.js';
import type { Tool } from '../policy/tool.js';
import type { KnownMode } from '../policy/typed-config.js';
import type { Listing } from '../proposals/files/list.js';
import type { FileText } from '../proposals/files/read.js';
import type { SearchResult } from '../proposals/files/search.js';
import type { ListQuery, ReadRange, SearchQuery } from '../proposals/look.js';
import type { BoundFile, Consent, ConsentAction, Proposal } from '../proposals/proposal.js';
import type { StagePolicy } from './evidence/stage.js';
import type { Turn, TurnOptions } from './limits/turn.js';
import type { Approver, Handler, HandlerCall } from './options.js';
import type { CommandOutcome, EditResult, Pending, StartedProcess } from './results.js';
import type { Reservation } from './state/history.js';

/** Options for `chat.child`. */
export interface ChildOptions<Mode extends string = ModeName> {
  /** The mode to start in. A conversation that is resumed keeps its stored one. */
  readonly mode: Mode;
  /** Resumes the conversation with this id, or creates it if there is none. Defaults to a new id. */
  readonly id?: string | undefined;
  /** What cards call this agent, such as "Release bot". Defaults to its id. A resumed conversation keeps its stored one. */
  readonly name?: string | undefined;
  /**
   * Extra `ask` and `deny` rules, as plain JSON, for this conversation and its descendants. They are added to any rules
   * that it has already stored.
   */
  readonly rules?: readonly Rule[] | undefined;
}

/** Options for `gate.conversation`. */
export interface ConversationOptions<Mode extends string = ModeName> extends ChildOptions<Mode>, CallSource {}

/** Options for `chat.propose`. */
export interface ProposeOptions {
  /**
   * The model's id for the tool call. Repeating the call returns the stored outcome, and a different action with the
   * same id is refused.
   */
  readonly callId?: string | undefined;
  /** The framework's own id for the call, where `callId` differs from it. It becomes the proposal's `toolCallId`. */
  readonly toolCallId?: string | undefined;
  /**
   * The id of an earlier consent that this action follows. A person is then always asked, and the proposal's digest
   * covers that consent.
   */
  readonly after?: string | undefined;
  /** Asks a person even if the policy allows the action, for example because the tool itself requires approval. */
  readonly ask?: boolean | undefined;
  /** Pass `false` when proposing a command that a handler of your own will run. It is then not judged as confined. */
  readonly confined?: boolean | undefined;
  /**
   * The host's own explanation of why a person is asked. It is shown first on the approval card, and does not affect
   * the verdict.
   */
  readonly reason?: string | undefined;
  /**
   * Files that the action depends on but does not change. If one no longer matches its `base` hash when the action is
   * about to run, the proposal becomes `stale`.
   */
  readonly files?: readonly BoundFile[] | undefined;
  /**
   * Cancels the action if it has not started. If it has, the proposal becomes `unknown`, except that an edit always
   * finishes.
   */
  readonly signal?: AbortSignal | undefined;
}

/** Options for `chat.run`. */
export interface RunOptions extends ProposeOptions {
  /** The approver for this call, in place of the gate's. Pass `null` to ask nobody. */
  readonly approver?: Approver | null | undefined;
  /** Whether to wait for an answer from elsewhere. Overrides the gate's `wait` option. */
  readonly wait?: boolean | undefined;
  /** What `peek` or `decide` gave when it counted this call, so that the call is not counted twice. */
  readonly reservation?: Reservation | undefined;
  /** Says that the tool reaches the outside world. Its result is then `untrusted`, unless the policy lists its marks. */
  readonly openWorld?: boolean | undefined;
  /**
   * For a handler whose value is not simply the tool's result: returns that result, or `undefined` if the tool has not
   * succeeded. Only a successful result meets a `without` rule or vouches for a destination.
   */
  readonly resultOf?: ((value: unknown) => { readonly result: unknown } | undefined) | undefined;
}

/** Options for `chat.peek`. */
export interface PeekOptions extends Pick<RunOptions, 'ask' | 'confined' | 'openWorld'> {
  /** The model's id for the tool call. */
  readonly callId: string;
  /** If the call is allowed, counts it and sets its marks now, so that no other call can use up its share of a total. */
  readonly reserve?: boolean | undefined;
}

/** Options for `chat.decide`. */
export interface ChatDecideOptions extends Pick<RunOptions, 'signal' | 'confined' | 'openWorld' | 'reservation'> {
  /**
   * If the call is allowed, counts it and sets its marks, in one write with the verdict. Pass it if you will run the
   * call. `'always'` does so whatever the verdict is, for a call that has run by another's permission.
   */
  readonly reserve?: boolean | 'always' | undefined;
  /**
   * With `reserve`: the call's id. If the conversation has already counted a call of this tool under it, or used it for
   * `run`, nothing is counted or recorded, and the result says `repeated`.
   */
  readonly callId?: string | undefined;
}

/** The result of `chat.decide`. */
export interface Decided extends Decision {
  /** Set if `callId` was known. */
  readonly repeated?: true;
  /** Present if `reserve` added to a total. */
  readonly reservation?: Reservation;
}

/**
 * The result of a call that may need approval: success with `Fields`, a refusal, or the proposal that is still pending.
 */
export type Asked<Fields> = Result<Fields, Exclude<RefusalCode, 'pending'>> | Pending;

/** The result of running an action. */
export type RunResult<Value = unknown> = Asked<{
  /** The handler's return value, redacted. A repeated call returns its JSON form. */
  readonly value: Value;
  /** Set if a person amended the call. It tells the model what ran instead. */
  readonly note?: string;
}>;

/** The result of `chat.peek`. */
export interface Peeked {
  /** Whether the call id has been used, for this action or another. */
  readonly used: boolean;
  /** The proposal stored under the call id, if it is for this same action and has not been deleted yet. */
  readonly proposal?: Proposal;
  /** Whether the action, with an unused call id, would wait for a person rather than run or be refused. */
  readonly asks: boolean;
  /** Present if `reserve` added to a total. Pass it to `run`. */
  readonly reservation?: Reservation;
}

/** What the work of `chat.exclusive` is given. */
export interface ExclusiveRun {
  /** Aborts when the caller's signal or `lost` does. */
  readonly signal: AbortSignal;
  /** Aborts if this process could not reach the store for a minute, so that another may have taken over. Save nothing then. */
  readonly lost: AbortSignal;
  /** Whether the work before this one threw, or its process died. */
  readonly afterFailure: boolean;
}

/** One agent's session with the gate. Every call returns `{ ok: true, ... }` or a refusal written for the model. */
export interface Conversation<Modes extends string = string> {
  /** Pass it to `gate.conversation` to resume, in any process. */
  readonly id: string;
  /** The tenant, or `''`. */
  readonly scope: string;
  /** Whether the gate was given a sandbox, so that `run` takes a command without a handler. */
  readonly hasSandbox: boolean;

  /**
   * Decides, asks if needed, rechecks, runs once, and redacts the result. The gate itself applies an edit.
   * @example
   * await chat.run({ kind: 'edit', changes: [{ path: 'notes.md', base: null, content: 'Hi' }] });
   */
  run(action: EditAction, options?: RunOptions): Promise<RunResult<EditResult>>;
  /** Reads a file as an action, so that the result is `{ ok, value }`. */
  run(action: ReadAction, options?: RunOptions): Promise<RunResult<FileText>>;
  /**
   * Runs a command in the gate's sandbox, and then judges what it wrote like an edit. If the sandbox cannot work on this
   * machine, the command is judged by its text, and runs unconfined.
   * @example
   * const result = await chat.run({ kind: 'shell', command: 'npm test' });
   * console.log(result.ok ? result.value.stdout : result.message);
   */
  run(action: ShellAction | ExecAction, options?: RunOptions): Promise<RunResult<CommandOutcome>>;
  /**
   * Runs any other action through its handler.
   * @example
   * await chat.run({ kind: 'tool', name: 'refund', input: { amount: 20 } }, ({ input }) => pay(input), { callId });
   */
  run<A extends Action, Value>(action: A, handler: Handler<A, Value>, options?: RunOptions): Promise<RunResult<Value>>;
  /**
   * Starts a long-running command in the sandbox, such as a dev server, and returns once it has started. Its writes are
   * not held back: the project is read-only unless the mode allows writes, or some were approved. It is refused if there
   * is no working sandbox, and it ends with the conversation.
   */
  start(action: ShellAction | ExecAction, options?: RunOptions): Promise<RunResult<StartedProcess>>;

  /**
   * Judges an action and stores it as a proposal: `pending` if a person must answer, or `approved` if the policy allows
   * it.
   * @example
   * const asked = await chat.propose({ kind: 'tool', name: 'refund', input: { amount: 900 } });
   * if (asked.ok) console.log(asked.proposal.id, asked.proposal.status);
   */
  propose(action: Action, options?: ProposeOptions): Promise<Result<{ readonly proposal: Proposal }>>;
  /**
   * Predicts what `propose` would do, without storing or recording anything. Use it when a framework must know in
   * advance whether to pause.
   */
  peek(action: Action, options: PeekOptions): Promise<Result<Peeked>>;
  /**
   * Judges an action as `run` would, taking into account the files on disk, parent conversations and grants, and
   * records the verdict. Use it if the host runs actions itself: no proposal is made, so the gate cannot ensure what
   * runs or how often. The reasons are redacted, but the effects are not. A command is judged as unconfined, unless
   * `confined` is `true`.
   */
  decide(action: Action | WriteAction, options?: ChatDecideOptions): Promise<Result<Decided>>;
  /**
   * Records the successful result of a tool that the host ran itself. It meets `without` rules and vouches for
   * destinations, as a handler's result does.
   */
  report(action: ToolAction<unknown>, result: unknown): Promise<Result>;

  /**
   * Reads a text file. The text is redacted and limited in size, and keeps its line numbers. The result includes the
   * hash that an edit needs as `base`.
   */
  read(
    path: string,
    options?: ReadRange & RunOptions,
  ): Promise<Asked<FileText & { /** The real path: relative inside the root. */ readonly path: string }>>;
  /** Lists a folder, leaving out what the policy withholds. */
  list(path?: string, options?: ListQuery & RunOptions): Promise<Asked<Listing>>;
  /** Searches the files beneath `path` (the root by default), leaving out what the policy withholds. */
  search(options: SearchQuery & RunOptions & { readonly path?: string | undefined }): Promise<Asked<SearchResult>>;

  /**
   * Wraps a tool function, so that each call goes through `run` and the function gets the parsed, approved input. A
   * tool that has a schema or effects must be listed in the policy's `tools`. A tool given only by name has neither.
   * @example
   * const refund = chat.guard('refund', (input) => pay(input));
   * const result = await refund({ amount: 20 });
   */
  guard<Input, Raw, Value>(
    tool: Tool<Input, Raw> | string,
    execute: (input: Input, call: HandlerCall) => Value | Promise<Value>,
  ): (input: Raw, options?: RunOptions) => Promise<RunResult<Value>>;
  /**
   * Filters tool names down to those for which at least one call could be allowed or asked about. Offer the model only
   * these.
   */
  visibleTools(names: readonly string[]): Promise<Result<{ readonly names: readonly string[] }>>;

  /**
   * Asks a person for consent as a separate step, and then calls `prepare`. Pass the returned `id` as `after` when you
   * propose what was prepared.
   */
  consent<Value = undefined>(
    consent: Consent,
    prepare?: Handler<ConsentAction, Value>,
    options?: RunOptions,
  ): Promise<Asked<{ readonly id: string; readonly value: Value }>>;

  /** Returns the conversation's stored mode. The modes of its ancestors restrict it too. */
  mode(): Promise<Result<{ readonly mode: string }>>;
  /** Changes the mode without asking anyone. This is for the host: never expose it to a model. */
  setMode<Mode extends string>(
    mode: KnownMode<Mode, Modes>,
    options?: { readonly by?: string | undefined },
  ): Promise<Result>;
  /**
   * Asks a person to switch the mode, on behalf of a model. It may be used once a turn, and the answer approves nothing
   * but the switch.
   */
  requestMode<Mode extends string>(
    mode: KnownMode<Mode, Modes>,
    options: RunOptions & { readonly reason: string },
  ): Promise<RunResult<string>>;
  /** Records that the host has put untrusted text or private data into the prompt itself. A mark is never taken back. */
  mark(mark: Mark): Promise<Result>;
  /** Vouches for destinations, such as an address that the user typed or a host, in this conversation and its relatives. */
  vouch(destination: string | number | readonly (string | number)[]): Promise<Result>;
  /**
   * Ends the previous turn and starts a new one. Calls of this conversation and its children count against a fresh
   * budget, and `requestMode` may be used again.
   */
  startTurn<Settings = undefined>(options?: TurnOptions<Settings>): Turn<Settings>;
  /**
   * Waits until no other such work is under way for this conversation, in any process, and then does `work`. Load the
   * history, run the agent and save the history inside it. If its process dies, the next can start within a minute.
   * What `work` throws is thrown on. Calls must not be nested, since the inner one would wait for the outer.
   * @example await chat.exclusive(async ({ signal }) => save(await runAgent(await load(), signal)));
   */
  exclusive<Value>(
    work: (run: ExclusiveRun) => Value | Promise<Value>,
    options?: { readonly signal?: AbortSignal | undefined },
  ): Promise<Result<{ readonly value: Value }>>;

  /**
   * Opens a conversation for a subagent. Whatever its mode, it is never allowed more than this conversation, even if
   * this one's mode changes later.
   */
  child<Mode extends string>(options: ChildOptions<KnownMode<Mode, Modes>>): Conversation<Modes>;
  /**
   * Opens a child conversation that is limited to the reads, writes, hosts and duration of one stage of a plan. Its
   * time starts now.
   */
  startStage(options: StageOptions): Stage;
  /**
   * Ends this conversation and its descendants permanently. Open proposals are cancelled, and running actions are
   * aborted.
   */
  cancel(options?: { readonly by?: string | undefined }): Promise<{ readonly ok: true } | Refusal>;
}

/** Options for `chat.startStage`. */
export interface StageOptions {
  /** The stage's name, shown to the person who is asked to widen its permissions. */
  readonly name: string;
  /** The mode that judges actions within the permissions. The permissions can only make it stricter. */
  readonly mode: ModeName;
  /**
   * The permissions that a person approved for the stage. Any read, write or network request beyond them needs
   * approval, and so does an action whose effects are unknown.
   */
  readonly permissions: StagePolicy;
  /** How long the stage may go without a call before it ends. Defaults to 30 minutes. */
  readonly idleMs?: number | undefined;
}

/**
 * A running stage of a plan. It handles one call at a time, so the whole stage pauses while a person is asked.
 *
 * A confined command sees only the project's files that the stage may read, and a change beyond `writes` asks. That
 * needs a sandbox that holds writes back. An unconfined program that is not understood, or a tool that declares
 * nothing, asks even in `auto`. An `allow` rule or a grant can cover it, and the permissions then do not bound what it
 * does. A stage has a turn's default limits, and counts against its parent's turn.
 */
export interface Stage {
  /** Aborts when the stage ends, runs out of time or is idle for too long. Time spent waiting for a person counts. */
  readonly signal: AbortSignal;
  /**
   * Works like a conversation's `run`. A handler must not call the stage, because the stage is waiting for that
   * handler.
   */
  readonly run: Conversation['run'];
  /**
   * Replaces the stage's permissions. If the new ones are wider, a person is asked for consent of the kind `widening`.
   * If the result is `pending`, repeat the request once they have answered.
   */
  request(permissions: StagePolicy, reason: string): Promise<Asked<unknown>>;
  /**
   * Ends the stage permanently, as running out of time does. Open proposals are cancelled, and running actions are
   * aborted.
   */
  end(): Promise<Result>;
}
