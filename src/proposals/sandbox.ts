import type { ExecAction, ShellAction } from '../core/action.js';
import type { Result } from '../core/result.js';
import type { HeldChanges, HeldChangesStore } from './held-changes.js';

/** Something that keeps the sandbox from doing all that it could on this machine. Written for a person. */
export interface SandboxProblem {
  /** What is wrong. */
  readonly cause: string;
  /** What to do about it. */
  readonly fix: string;
}

/** What the sandbox can do for one project on this machine. */
export interface SandboxSupport {
  /** `holds-writes` is everything. `confines` cannot hold writes back. With `none`, nothing can be run. */
  readonly level: 'holds-writes' | 'confines' | 'none';
  /** Why the level is not higher. */
  readonly problems: readonly SandboxProblem[];
}

/** Which files a confined command may see and change. Paths are relative inside the root, and absolute outside it. */
export interface SandboxView {
  /** Whether the command must not see a path. A hidden folder hides everything beneath it. */
  isHidden(path: string, isFolder: boolean): boolean;
  /** Whether a hidden file is hidden for no other reason than that the secret list names it. */
  isOnlyListed?(path: string): boolean;
  /** Whether the command must not change a path. With held writes, it is asked only about a file's time. */
  isReadOnly(path: string, isFolder: boolean): boolean;
  /**
   * Absolute paths outside the root that read rules name, each up to its first wildcard. The system's folders are too
   * large to search whole, so these tell the sandbox where to look for hidden files.
   */
  readonly namedPaths?: readonly string[] | undefined;
}

/** A connection that a confined command wants to make. */
export interface ConnectionRequest {
  /** The name or address, spelt as in a network effect. */
  readonly host: string;
  /** The port. */
  readonly port: number;
  /** `http` for a plain request, `https` for a tunnel to port 443, and `null` for any other tunnel. */
  readonly scheme: string | null;
  /** The HTTP method, or `null` for a tunnel, which hides it. */
  readonly method: string | null;
  /** Whether a plain request has a body. */
  readonly hasBody: boolean;
}

/** The answer to a connection. It holds for all like it that the command makes, unless `askAgain` is set. */
export type ConnectionAnswer = Result<{ readonly askAgain?: boolean }, string>;

/** A command, and all that it may reach. */
export interface ConfinedCommand {
  /** What to run. Its `cwd` is absolute, and defaults to the root. */
  readonly action: ShellAction | ExecAction;
  /** The project's absolute path. The command sees it with every link resolved. */
  readonly root: string;
  /** Any text. Commands with the same session share a private `/tmp`. */
  readonly session: string;
  /** What becomes of writes to the project. `held` and `discarded` need the level `holds-writes`. */
  readonly writes: 'held' | 'discarded' | 'direct' | 'none';
  /** With `held`: a command that only touches files sets their times. Otherwise times land only with its changes. */
  readonly mayTouch?: boolean | undefined;
  /**
   * With `held`: the command removes only folders that look empty, as git and `rmdir` do. One that holds a hidden file
   * which git does not track then stays, with that file.
   */
  readonly keepsHidden?: boolean | undefined;
  /** Pass the same object for as long as the rules are the same: its answers are cached. */
  readonly view: SandboxView;
  /** Approved reads: hidden paths inside the root, or absolute paths outside it. */
  readonly read: readonly string[];
  /** Approved absolute paths outside the root. Writes to them are not held back. */
  readonly write: readonly string[];
  /** The host's loopback ports that any program may reach, with no proxy setting. */
  readonly ports: readonly number[];
  /**
   * Decides on a connection, and may wait for a person. It is called once for each distinct request of a command, unless
   * the answer says `askAgain`, and one call at a time for each host.
   * The command's time limit does not run meanwhile.
   * @param signal - Aborted when the command ends.
   */
  connect(request: ConnectionRequest, signal: AbortSignal): Promise<ConnectionAnswer>;
  /** Stops the command. The call is then refused as `cancelled`. */
  readonly signal?: AbortSignal | undefined;
}

/** Something that the sandbox stopped. */
export interface Blocked {
  /** `overlay` is an operation that fails only because writes are held back. */
  readonly kind: 'read' | 'write' | 'net' | 'limit' | 'overlay';
  /** The path, the `host:port`, or the name of the limit. */
  readonly target: string;
  /** For the model: the cause, and what to do or which `access` to ask for. */
  readonly message: string;
}

/** What a confined process has written. Not redacted. */
export interface ConfinedOutput {
  /** Standard output, as UTF-8. */
  readonly stdout: string;
  /** Standard error, as UTF-8. */
  readonly stderr: string;
  /** Whether the middle of either stream was left out. */
  readonly truncated: boolean;
}

/** How a confined command ended. A failing exit code is a result, not a refusal. */
export interface ConfinedResult extends ConfinedOutput {
  /** The exit code, or `null` if the command was killed. */
  readonly exitCode: number | null;
  /** The signal that killed it, or `null`. */
  readonly signal: string | null;
  /** Whether it was stopped for running too long. */
  readonly timedOut: boolean;
  /** Set if the command left a background job, which was stopped when the command ended. */
  readonly stoppedBackground?: true;
  /** What the sandbox stopped, as far as that can be known. */
  readonly blocked: readonly Blocked[];
  /** Its writes, if they were held back and changed something. A command that was killed holds nothing. */
  readonly held?: HeldChanges | undefined;
}

/** A long-running confined process. The ports that it listens on are offered on the host's loopback address. */
export interface ConfinedProcess {
  /** Resolves once it has ended, with everything that it started. Never rejects. */
  readonly done: Promise<Result<ConfinedResult>>;
  /** What it has written so far. While it runs, only whole lines. */
  output(): ConfinedOutput;
  /** Stops it: SIGTERM, then SIGKILL. Gives `done`. */
  stop(): Promise<Result<ConfinedResult>>;
}

/** Runs commands where they can harm nothing. It decides nothing: the gate says what each command may reach. */
export interface Sandbox {
  /** Finds out what works for a project by trying it, once for each root. */
  support(root: string): Promise<SandboxSupport>;
  /** Runs a command to its end. A command that cannot be confined as asked is refused, and does not run. */
  run(command: ConfinedCommand): Promise<Result<ConfinedResult>>;
  /** Starts a long-running process, such as a dev server, and returns at once. */
  start(command: ConfinedCommand): Promise<Result<{ /** The running process. */ readonly process: ConfinedProcess }>>;
  /** Runs a command with no confinement, but with the same environment filter and limits on time and output. */
  runUnconfined(
    action: ShellAction | ExecAction,
    signal?: AbortSignal,
  ): Promise<Omit<ConfinedResult, 'blocked' | 'held'>>;
  /** Stops the session's processes and removes its private `/tmp`. */
  endSession(session: string): Promise<void>;
  /** The writes that are held back. */
  readonly changes: HeldChangesStore;
}
