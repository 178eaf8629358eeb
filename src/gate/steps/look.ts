import { type Result, refuse } from '../../core/result.js';
import type { Effect, PathEffect } from '../../policy/effect.js';
import { listFiles } from '../../proposals/files/list.js';
import { readText } from '../../proposals/files/read.js';
import { searchFiles } from '../../proposals/files/search.js';
import type { MayRead } from '../../proposals/files/walk.js';
import type { LookAction } from '../../proposals/look.js';
import type { EventEntry } from '../events.js';
import { workspaceOf } from '../runtime.js';
import { attempt, RETRY } from '../state/ledger.js';
import { sighted } from '../state/sightings.js';
import { type Court, strictness } from './assess.js';
import { MOVED, wasJudged } from './check-files.js';

/** What lies beneath a folder is given only where the policy treats it no more strictly than the folder itself. */
function mayReadBeneath(court: Court, folder: string): MayRead {
  const isStricter = strictness(court);
  const top: PathEffect = { kind: 'read', path: folder };
  return (path, namesOnly) => !isStricter({ kind: 'read', path, namesOnly }, top);
}

function take(court: Court, path: string, { look = { as: 'lines' } }: LookAction, signal: AbortSignal | undefined) {
  const workspace = workspaceOf(court.runtime);
  const mask = (text: string): string => court.runtime.redactors.model.text(text).text;
  if (look.as === 'lines') return readText(workspace, path, { ...look, mask });
  const walk = { signal, mayRead: mayReadBeneath(court, path) };
  return look.as === 'list'
    ? listFiles(workspace, path, { ...look, ...walk })
    : searchFiles(workspace, path, { ...look, ...walk, mask });
}

/** Carries out a read that was allowed or approved with these effects, and records `events` before it gives anything. */
export async function carryOutLook(
  court: Court,
  action: LookAction,
  {
    effects,
    events = [],
    signal,
  }: { effects: readonly Effect[]; events?: readonly EventEntry[]; signal: AbortSignal | undefined },
): Promise<Result<{ readonly value: object }>> {
  const { runtime, engine, seat } = court;
  const resolved = engine.paths.resolve(action.path);
  if (resolved === null) return refuse('invalid', 'That path cannot be told. Give one relative to the project.');
  const real = await workspaceOf(runtime).locate(resolved);
  if (!real.ok) return real;
  if (!wasJudged(effects, 'read')(real.path)) return MOVED;
  const seen = await take(court, real.path, action, signal);
  await attempt(async () => {
    const put = seen.ok && 'sha256' in seen ? await sighted(runtime, seat, real.path, seen) : [];
    return put.length + events.length === 0 || (await runtime.ledger.commit(seat.scope, { put, events })) || RETRY;
  });
  if (!seen.ok) return seen;
  const { ok, ...value } = seen;
  return { ok, value: 'sha256' in value ? { ...value, path: real.path } : value };
}
