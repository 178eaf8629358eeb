import type { Json } from './json.js';

/** Replaces literal text. `find` must occur exactly once, unless `all` is set. */
export interface FindEdit {
  readonly find: string;
  readonly replace: string;
  readonly all?: boolean;
}

/** Replaces whole lines, counted from 1 in the file as it was read. `endLine: startLine - 1` inserts. */
export interface LineEdit {
  readonly startLine: number;
  readonly endLine: number;
  readonly replace: string;
}

/** One edit inside a file. Every edit of a change refers to the file as it was read. */
export type Edit = FindEdit | LineEdit;

/** A change to one file. `base` is the hex SHA-256 of its bytes, or `null` for a file that must not exist yet. */
export type Change =
  | { readonly path: string; readonly base: string; readonly edits: readonly Edit[] }
  | { readonly path: string; readonly base: string | null; readonly content: string }
  | { readonly path: string; readonly base: string; readonly delete: true }
  | { readonly path: string; readonly base: string; readonly moveTo: string; readonly edits?: readonly Edit[] };

/** Reads one file. */
export interface ReadAction {
  readonly kind: 'read';
  readonly path: string;
}

/** Asks whether a path may be written. For `policy.decide` and tools' declared effects; the gate takes `edit`. */
export interface WriteAction {
  readonly kind: 'write';
  readonly path: string;
}

/** Changes files, all or nothing. */
export interface EditAction {
  readonly kind: 'edit';
  readonly changes: readonly Change[];
}

/** What `shell` and `exec` actions share. */
export interface CommandOptions {
  /** The working directory, relative to the root. Defaults to the root. */
  readonly cwd?: string;
  /** Variables to set on top of the host's. */
  readonly env?: Readonly<Record<string, string>>;
  /** Text for standard input. */
  readonly stdin?: string;
}

/** Runs text in a fresh, non-interactive bash. */
export interface ShellAction extends CommandOptions {
  readonly kind: 'shell';
  readonly command: string;
}

/** Runs a program with exact arguments and no shell. */
export interface ExecAction extends CommandOptions {
  readonly kind: 'exec';
  readonly argv: readonly string[];
}

/** Makes an HTTP request. */
export interface FetchAction {
  readonly kind: 'fetch';
  readonly url: string;
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
}

/** Calls one of the host's tools. */
export interface ToolAction<Input = Json> {
  readonly kind: 'tool';
  readonly name: string;
  readonly input: Input;
}

/** What a model asks for. Plain JSON that carries its whole payload, so nothing that runs lies outside the digest. */
export type Action = ReadAction | EditAction | ShellAction | ExecAction | FetchAction | ToolAction<unknown>;
