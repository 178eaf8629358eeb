import type { Result } from '../../core/result.js';
import type { ConfinedCommand, ConfinedResult, SandboxProblem, SandboxSupport } from '../../proposals/sandbox.js';
import type { CommandResult, Launch } from '../process/group.node.js';
import type { BlockedList } from './blocked.js';
import type { Reach } from './explain.node.js';
import type { CommandProxy } from './network/proxy.node.js';
import type { Scratch } from './scratch.node.js';
import type { ApprovedPaths } from './view/access.node.js';
import type { Home } from './view/home.node.js';

/** The machine cannot confine a command at all. */
export class UnsupportedError extends Error {
  constructor(readonly problem: SandboxProblem) {
    super(problem.cause);
  }
}

/** One command on its way into a sandbox. */
export interface Job {
  readonly command: ConfinedCommand;
  /** What is to run inside. Its environment still lacks the proxy's variables. */
  readonly launch: Launch;
  readonly approved: ApprovedPaths;
  /** The absolute paths in the project that it must not see. */
  readonly hidden: readonly string[];
  /** The folder of the user's own git hooks, if there is one. */
  readonly hooks: readonly string[];
  readonly scratch: Scratch;
  /** An empty folder of its own on the host. */
  readonly folder: string;
  readonly home: Home;
  /** Its session's `/tmp` on the host. */
  readonly tmp: string;
  readonly proxy: CommandProxy;
  readonly blocked: BlockedList;
  readonly isLongRunning: boolean;
  /** Adds something to do once the command is over, whether it ran or not. */
  defer(cleanUp: () => unknown): void;
}

/** A sandbox that is ready for one command. */
export interface Confinement {
  /** What to start on the host. */
  readonly launch: Launch;
  readonly reach: Reach;
  /** Sends SIGTERM to the command itself, and tells whether it could. */
  terminate?(): boolean;
  /** Records a limit that the running command has passed, and tells whether there is one. */
  isOverLimit?(): Promise<boolean>;
  /**
   * Waits for the sandbox to empty, and reads what it left.
   * @param killed - If so, nothing is held.
   */
  finish?(result: CommandResult, killed: boolean): Promise<Result<Pick<ConfinedResult, 'held' | 'stoppedBackground'>>>;
}

/** A way to confine commands. */
export interface Backend {
  /** Tries it for real. Rejects with {@link UnsupportedError} if nothing works. */
  probe(root: string, scratch: Scratch): Promise<SandboxSupport>;
  prepare(job: Job, support: SandboxSupport): Promise<Result<Confinement>>;
}
