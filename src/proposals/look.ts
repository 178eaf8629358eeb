import type { ReadAction } from '../core/action.js';

/** Which lines to read, counted from 1. */
export interface ReadRange {
  /** Defaults to the first. */
  readonly startLine?: number | undefined;
  /** Defaults to the last, or as far as the limits allow. */
  readonly endLine?: number | undefined;
}

/** What to list. */
export interface ListQuery {
  /** Keeps what matches. Without a `/` it is held against names, and otherwise against paths from the folder. */
  readonly glob?: string | undefined;
  /** Whether to enter folders. By default, only for a glob with a `/` or `**`. */
  readonly recursive?: boolean | undefined;
  /** The most results to give. */
  readonly limit?: number | undefined;
}

/** What to search for. */
export interface SearchQuery extends Omit<ListQuery, 'recursive'> {
  /** Literal text within one line. */
  readonly query: string;
  /** Whether letter case is ignored. */
  readonly ignoreCase?: boolean | undefined;
}

/** A read by `chat.read`, `chat.list` or `chat.search`. It carries the query, so that the digest covers that too. */
export interface LookAction extends ReadAction {
  /** What is taken from the path. Without it, the whole file. */
  readonly look?:
    | ({ readonly as: 'lines' } & ReadRange)
    | ({ readonly as: 'list' } & ListQuery)
    | ({ readonly as: 'search' } & SearchQuery)
    | undefined;
}
