import type { ExecAction, ShellAction } from '../../core/action.js';
import type { Effect } from '../effect.js';
import type { Paths } from '../paths.js';
import type { Programs } from './description.js';

export { type Program, type Programs, programsSchema } from './description.js';

/** What reading a command depends on. */
export interface ShellOptions {
  readonly paths: Paths;
  /** Branch names, where `*` stands for any text. */
  readonly protectedBranches: readonly string[];
  /** The policy's own descriptions of programs, on top of the built-in ones. */
  readonly programs?: Programs | undefined;
  /** `any` where the host runs commands itself, in a shell that may be sh or zsh. */
  readonly dialect: 'bash' | 'any';
}

/** Builds the function that turns a command into its effects. */
export function createCommandReader(_options: ShellOptions): (action: ShellAction | ExecAction) => Effect[] {
  return (action) =>
    action.kind === 'exec'
      ? [{ kind: 'run', argv: action.argv, status: 'unknown' }]
      : [{ kind: 'run', argv: [], status: 'unreadable', why: 'shell text is not read' }];
}
