import type { GitStep } from './git-step.js';

/** A word of a command. `null` is a value that is not known until the command runs, and may stand for any number of words. */
export type Word = string | null;

/** What narrows a recursive read or write. Patterns match a file's or folder's own name. */
export interface Tree {
  /** Only files whose name matches one of these are reached. */
  readonly include?: readonly string[];
  /** Files whose name matches one of these are skipped. */
  readonly exclude?: readonly string[];
  /** Folders whose name matches one of these are not entered. */
  readonly excludeFolders?: readonly string[];
  /** Links met on the way down are followed. */
  readonly followLinks?: boolean;
  /** Links met on the way down are opened or changed through, though not entered. */
  readonly opensLinks?: boolean;
  /** Nothing deeper is reached. What stands directly in the folder is at depth 1. */
  readonly maxDepth?: number;
  /** Names that start with a dot are skipped. */
  readonly skipHidden?: boolean;
  /** Ignore files with these names are honoured. A later one outranks an earlier one. */
  readonly ignoreFiles?: readonly string[];
  /** Patterns as `rg --glob` takes them in the folder `from`, which outrank all else. The last match holds. */
  readonly overrides?: { readonly from: string; readonly patterns: readonly string[] };
  /** Only files in git's index are reached. */
  readonly tracked?: boolean;
  /** What git ignores is skipped. */
  readonly unignored?: boolean;
  /** Only files that are new, or differ from the index. */
  readonly changed?: boolean;
  /** The tree starts at the top of the repository that holds the path. */
  readonly wholeRepository?: boolean;
  /** Nothing is reached if this path exists: git then takes the word for a path, and not for a revision. */
  readonly unlessExists?: string;
  /** What is reached is known only while the path matches no folder, as `ls` prints what a folder holds. */
  readonly noFolders?: boolean;
  /** Only what this `find` expression hands to the action with that number is reached. */
  readonly find?: { readonly start: string; readonly test: FindTest; readonly action: number };
  /** Everything in a folder that is reached is reached too, whatever else narrows the tree. */
  readonly wholeFolders?: boolean;
}

/** A `find` expression. `maybe` is a test that names alone do not decide, such as `-mtime`. */
export type FindTest =
  | { readonly is: 'and' | 'or'; readonly tests: readonly FindTest[] }
  | { readonly is: 'not'; readonly test: FindTest }
  | { readonly is: 'name' | 'path'; readonly pattern: string; readonly caseless: boolean }
  | { readonly is: 'type'; readonly letters: string }
  | { readonly is: 'action'; readonly action: number; readonly mayFail: boolean }
  | { readonly is: 'true' | 'maybe' | 'prune' };

/** What every effect may carry. */
export interface EffectBase {
  /**
   * The index, in the same list, of the `run` or `tool` effect that causes this one. An `allow` for that program or
   * tool covers this effect too. Absent for what the shell does itself, such as a redirect.
   */
  readonly of?: number;
}

/** Reading or writing a path. */
export interface PathEffect extends EffectBase {
  readonly kind: 'read' | 'write';
  /**
   * With forward slashes and no `.` or `..` segments: relative inside the root (`.` is the root itself), absolute
   * outside it, `null` when it is not known in advance.
   */
  readonly path: string | null;
  /** The absolute path with its `..` segments kept, where a program gets it so: after a link, `..` leads elsewhere. */
  readonly spelled?: string;
  /** `path` is a shell pattern. A literal `*`, `?` or `[` in it is written in brackets, as `[*]`. */
  readonly glob?: boolean;
  /** Everything beneath `path` is reached too. */
  readonly tree?: Tree;
  /** A read of names and metadata alone, which opens no file and so reveals no secret. */
  readonly namesOnly?: boolean;
  /** A write that removes the path. With `tree` or `glob`, it counts as a recursive delete. */
  readonly deletes?: boolean;
  /** A command asks for this path in its `access`. */
  readonly requested?: boolean;
  /** A delete that loses no contents, as when a file is moved or an empty folder is removed. */
  readonly lossless?: boolean;
  /** Set by the disk check on the delete of a tree or a pattern, if git ignores all that it takes. */
  readonly ignored?: boolean;
  /** A write to git's own index, objects or refs, which counts as an ordinary write although `.git` is protected. */
  readonly gitData?: boolean;
  /** A confined command replaced or removed this, although the sandbox had hidden it. It counts as protected. */
  readonly unseen?: boolean;
  /** A link at the end of `path` is itself what is meant, as for `mv`. */
  readonly onLink?: boolean;
  /** A copy or move: what arrives at `path`, or in it if it is a folder. With `merges`, a folder's contents do. */
  readonly receives?: { readonly path: string; readonly glob?: boolean; readonly merges?: boolean };
  /**
   * The names that are reached become words of a command in the folder `from`, where one could pass for a flag. With
   * `split`, a name that holds a blank, or a line break, becomes several words.
   */
  readonly asWords?: { readonly from: string; readonly split?: 'blanks' | 'lines' };
}

/** Running a program. */
export interface RunEffect extends EffectBase {
  readonly kind: 'run';
  /** The program and its arguments, as written. Empty for shell text that cannot be read. */
  readonly argv: readonly Word[];
  /**
   * - `understood`: all that it does is listed as other effects.
   * - `unknown`: it may do anything.
   * - `unreadable`: not even the program can be told.
   * - `destructive`: a git operation that loses work, or a push to a protected branch.
   */
  readonly status: 'understood' | 'unknown' | 'unreadable' | 'destructive';
  /** Why the status is not `understood`, as a clause: "the flag --pre is not known". */
  readonly why?: string;
  /** Other spellings of just the same command, which every rule matches: `git commit` for `git -C lib commit`. */
  readonly same?: readonly (readonly Word[])[];
  /** Commands that this one amounts to, which only `ask` and `deny` rules match: `git push` for `./git push`. */
  readonly like?: readonly (readonly Word[])[];
  /** Commands that its arguments may start, if it is a runner. Only `ask` and `deny` rules match them. */
  readonly mayRun?: readonly (readonly Word[])[];
  /** It destroys or publishes something. These are the words that say so, which an `allow` rule must spell out. */
  readonly irreversible?: readonly string[];
  /** It prints credentials, which counts as reading a secret file. */
  readonly printsSecrets?: boolean;
  /** Its command asks to run outside the sandbox. */
  readonly unconfined?: boolean;
  /** Something besides its words changes what runs, such as `PATH=…`, so no `allow` rule covers it. */
  readonly altered?: boolean;
  /** For git: the folders from which it may look for a repository, whose settings can name programs to run. */
  readonly gitFolders?: readonly (string | null)[];
  /** For git: what it does that only the repository can tell the outcome of. */
  readonly gitSteps?: readonly GitStep[];
  /** For a database client that is irreversible only because it runs these files, which the disk check can read. */
  readonly queryFiles?: { readonly language: 'sql' | 'redis' | 'mongo'; readonly paths: readonly string[] };
}

/** Using the network. */
export interface NetEffect extends EffectBase {
  readonly kind: 'net';
  /** In lower case and punycode, with no final dot; an IPv6 address in brackets. `null` when it is not known in advance. */
  readonly host: string | null;
  /** Without the colon, such as `https`. `null` when it is not known in advance. */
  readonly scheme: string | null;
  /** The effective port. `null` when it is not known in advance. */
  readonly port: number | null;
  /** In upper case. `null` when it is not known in advance. */
  readonly method: string | null;
  /** Whether it may change something: any method but GET, HEAD and OPTIONS, or any request with a body. */
  readonly changes: boolean;
}

/** Calling one of the host's tools. */
export interface ToolEffect extends EffectBase {
  readonly kind: 'tool';
  readonly name: string;
  /** The input as the tool's schema parsed it. */
  readonly input: unknown;
  /** Whether the tool declares its effects, which then follow it in the list. */
  readonly declared: boolean;
}

/** One thing that an action does. Each is judged alone, and the strictest verdict wins. */
export type Effect = PathEffect | RunEffect | NetEffect | ToolEffect;
