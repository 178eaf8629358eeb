import type { Effect } from '../effect.js';
import type { Paths } from '../paths.js';
import { LimitExceeded, MAX_NESTING, MAX_STEPS } from './limits.js';
import { type Folders, joinScopes, type Scope } from './scope.js';
import type { ParsedScript } from './syntax.js';
import { UNKNOWN, type Value } from './value.js';

/** The shell that runs the text. With `any` it may be each of the three. */
export type Dialect = 'bash' | 'sh' | 'zsh' | 'any';

/** How a program is started. */
export interface Launch {
  /** `undefined` unless it is certainly a pipe or text. */
  readonly stdin: Value | undefined;
  /** Whether the shell itself starts it, so that builtins apply and their changes last. */
  readonly inShell?: boolean;
}

/** A link, or a move or copy of what may be a link. Afterwards, `to` may lead where `from` does. */
export interface Placement {
  /** The `run` effect that makes it. */
  readonly of: number;
  /** `null` if it is unknown. */
  readonly from: string | null;
  readonly to: string;
  /** Both are folders, and only part of the source's contents arrives in the target. */
  readonly partial?: boolean;
}

/**
 * What stays the same between commands. Scripts, words and programs nest, so their readers call each other through
 * this.
 */
export interface Reader {
  readonly paths: Paths;
  readonly protectedBranches: readonly string[];
  /** Reads a script in a subshell, and returns its output. */
  script(reading: Reading, script: string | ParsedScript, stdin?: Value): Value;
  /** Reads one program's command line. */
  command(
    reading: Reading,
    argv: readonly Value[],
    launch: Launch,
  ): { readonly output: Value; readonly mayFail: boolean };
}

/** The state of reading one action: its effects so far, and what is known about the shell at the current point. */
export class Reading {
  readonly effects: Effect[] = [];
  /** The text that the positions of the nodes being read refer to. */
  source = '';
  /** The output of the command that was read last. */
  output: Value = UNKNOWN;
  /** Inside a loop or a function: every scope seen so far, since a `break` may leave with any of them. */
  passed: Scope[] | undefined;
  /** The scope in which an error may have made bash drop the rest of a line and go on with the next. */
  abandoned: Scope | undefined;
  /** The reads of the files that redirects have opened as input for the commands being read. */
  inputFiles: readonly Effect[] = [];
  /** The folders that `pushd` has left. */
  pushed: Folders = [];
  /** Links and moves, which give a file a second name within the same text. */
  readonly placements: Placement[] = [];
  /** Whether standard output or error may have been pointed at a file that was opened for reading. */
  swapsStreams = false;
  /** Whether something is written to `/dev/stdout` or `/dev/stderr`, which opens their file anew. */
  reopensStreams = false;
  /** How many scripts have been read, substitutions among them. */
  scripts = 0;
  inFunction = false;
  #unreadable: Map<string, number> | undefined;
  #steps = 0;
  #depth = 0;

  constructor(
    readonly reader: Reader,
    public scope: Scope,
    public dialect: Dialect,
  ) {}

  /** Records that some of the text cannot be read. Reading goes on, so that `deny` rules see the rest. */
  unreadable(why: string): void {
    // A loop that is read again, or `sudo`, may have taken the earlier one out of the list.
    this.#unreadable ??= new Map();
    const earlier = this.effects[this.#unreadable.get(why) ?? -1];
    if (earlier?.kind === 'run' && earlier.why === why) return;
    this.#unreadable.set(why, this.effects.push({ kind: 'run', argv: [], status: 'unreadable', why }) - 1);
  }

  /** Records syntax that `shell` reads differently from bash, if the text may be run by it. */
  differsIn(shell: 'sh' | 'zsh', syntax: string): void {
    if (this.dialect === shell || this.dialect === 'any') this.unreadable(`${shell} reads ${syntax} differently`);
  }

  /** Changes what is known of the shell. */
  change(changes: Partial<Scope>): void {
    this.spend(this.scope.variables.size >> 3);
    this.scope = { ...this.scope, ...changes };
    this.passed?.push(this.scope);
  }

  /** Records that an error here, such as a division by zero, would drop the rest of the line. */
  mayAbandon(): void {
    this.abandoned = joinScopes(this.abandoned ?? this.scope, this.scope);
  }

  /** Counts work against the limit. */
  spend(steps = 1): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS)
      throw new LimitExceeded(`it comes to more than ${MAX_STEPS} commands, words and paths`);
  }

  /** Counts source text against the limit. Loops, functions and `eval` have the same text read again and again. */
  spendOnSource(length: number): void {
    this.spend(length >> 5);
  }

  /** Goes one level deeper, until `leave`. */
  enter(): void {
    this.spend();
    if (++this.#depth > MAX_NESTING) throw new LimitExceeded(`it nests more than ${MAX_NESTING} levels deep`);
  }

  leave(): void {
    this.#depth--;
  }

  /** Reads something that runs in a process of its own, so that what it changes is lost. */
  isolated<T>(read: () => T): T {
    const { scope, passed, dialect, source, abandoned } = this;
    this.passed = undefined;
    const result = read();
    this.scope = scope;
    this.passed = passed;
    this.dialect = dialect;
    this.source = source;
    this.abandoned = abandoned;
    return result;
  }
}
