import { checkStage, type Result, refuse, type StagePolicy } from 'countersign';
import * as z from 'zod';

/** It also names a branch and a folder. */
const stageId = z.string().regex(/^[a-z][a-z\d-]{0,39}$/);
const words = z.string().min(1).max(2000);

const stage = z.strictObject({
  id: stageId,
  goal: words,
  agent: words,
  needs: z.array(stageId).default([]),
  permissions: z.custom<StagePolicy>(),
});

export type Stage = z.output<typeof stage>;
export type Plan = readonly z.input<typeof stage>[];

/** A stage may need only earlier ones, so a plan has no cycle. */
export function parsePlan(given: Plan, agents: readonly string[]): Result<{ stages: Stage[] }, 'invalid'> {
  const { data: stages, error } = z.array(stage).min(1).max(64).safeParse(given);
  if (error) return refuse('invalid', z.prettifyError(error));
  const earlier = new Set<string>();
  for (const { id, agent, needs, permissions } of stages) {
    if (earlier.has(id)) return refuse('invalid', `Two stages are named ${id}.`);
    if (!agents.includes(agent)) return refuse('invalid', `The agent of ${id} must be one of ${agents.join(', ')}.`);
    if (!needs.every((need) => earlier.has(need))) return refuse('invalid', `${id} can need only stages before it.`);
    const checked = checkStage(permissions, permissions);
    if (!checked.ok) return refuse('invalid', checked.message);
    earlier.add(id);
  }
  return { ok: true, stages };
}
