import type { Result } from '../../core/result.js';
import type { Effect, PathEffect } from '../../policy/effect.js';
import type { Paths } from '../../policy/paths.js';
import type { Workspace } from '../workspace/workspace.js';

/** What the disk check depends on. */
export interface DiskOptions {
  readonly workspace: Workspace;
  readonly paths: Paths;
  /** Whether the policy treats `effect` more strictly than `than`. */
  isStricter(effect: PathEffect, than: PathEffect): boolean;
  readonly signal?: AbortSignal | undefined;
}

/** Adds what the disk knows to a list of effects: where their paths really lead. */
export async function resolveOnDisk(
  effects: readonly Effect[],
  { workspace }: DiskOptions,
): Promise<Result<{ effects: readonly Effect[] }>> {
  const all = [...effects];
  for (const effect of effects) {
    if ((effect.kind !== 'read' && effect.kind !== 'write') || effect.path === null || effect.glob) continue;
    const { spelled, ...rest } = effect;
    const real = await workspace.locate(spelled ?? effect.path, { followLast: !effect.deletes });
    if (!real.ok) return real;
    if (real.path !== effect.path) all.push({ ...rest, path: real.path });
  }
  return { ok: true, effects: all };
}
