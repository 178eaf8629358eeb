import { type Result, refuse } from '../../core/result.js';
import type { Effect, PathEffect } from '../../policy/effect.js';
import { type Listing, listFiles } from '../../proposals/files/list.js';
import { type FileText, readText } from '../../proposals/files/read.js';
import { type SearchResult, searchFiles } from '../../proposals/files/search.js';
import type { MayRead } from '../../proposals/files/walk.js';
import type { EventEntry } from '../events.js';
import { workspaceOf } from '../runtime.js';
import { attempt, type Held, RETRY } from '../state/ledger.js';
import { sighted } from '../state/sightings.js';
import { type Court, strictness } from './assess.js';
import { MOVED, wasJudged } from './check-files.js';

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

/** Reads from a path that was allowed or approved with these effects, and records `events` before it gives anything. */
export type Look<Value> = (
  court: Court,
  path: string,
  effects: readonly Effect[],
  events: readonly EventEntry[],
) => Promise<Result<{ readonly value: Value }>>;

function looking<Value>(
  read: (court: Court, realPath: string) => Promise<Result<Value>>,
  note?: (court: Court, realPath: string, value: Value) => Promise<readonly Held<unknown>[]>,
): Look<Value> {
  return async (court, path, effects, events) => {
    const { runtime, engine, seat } = court;
    const resolved = engine.paths.resolve(path);
    if (resolved === null) return refuse('invalid', 'That path cannot be told. Give one relative to the project.');
    const real = await workspaceOf(runtime).locate(resolved);
    if (!real.ok) return real;
    if (!wasJudged(effects, 'read')(real.path)) return MOVED;
    const seen = await read(court, real.path);
    await attempt(async () => {
      const put = seen.ok && note ? await note(court, real.path, seen) : [];
      return put.length + events.length === 0 || (await runtime.ledger.commit(seat.scope, { put, events })) || RETRY;
    });
    if (!seen.ok) return seen;
    const { ok, ...value } = seen;
    return { ok, value: value as Value };
  };
}

const maskFor =
  ({ runtime }: Court) =>
  (text: string): string =>
    runtime.redactors.model.text(text).text;

/** What lies beneath a folder is given only where the policy treats it no more strictly than the folder itself. */
function mayReadBeneath(court: Court, folder: string): MayRead {
  const isStricter = strictness(court);
  const top: PathEffect = { kind: 'read', path: folder };
  return (path, namesOnly) => !isStricter({ kind: 'read', path, namesOnly }, top);
}

export function reading({ startLine, endLine }: ReadRange): Look<FileText> {
  return looking(
    (court, path) => readText(workspaceOf(court.runtime), path, { startLine, endLine, mask: maskFor(court) }),
    ({ runtime, seat }, path, file) => sighted(runtime, seat, path, file),
  );
}

export function listing({ glob, recursive, limit }: ListQuery, signal: AbortSignal | undefined): Look<Listing> {
  return looking((court, path) =>
    listFiles(workspaceOf(court.runtime), path, {
      glob,
      recursive,
      limit,
      signal,
      mayRead: mayReadBeneath(court, path),
    }),
  );
}

export function searching(
  { query, ignoreCase, glob, limit }: SearchQuery,
  signal: AbortSignal | undefined,
): Look<SearchResult> {
  return looking((court, path) => {
    const options = {
      query,
      ignoreCase,
      glob,
      limit,
      signal,
      mask: maskFor(court),
      mayRead: mayReadBeneath(court, path),
    };
    return searchFiles(workspaceOf(court.runtime), path, options);
  });
}
