import { definePolicy, defineTool, type ModeDefinition, type Policy } from 'countersign';

/** In order. Each step up is asked for on its own. */
export const MODES = ['observation', 'planning', 'execution'] as const;
export type Mode = (typeof MODES)[number];

// A provider's login lies outside the project or on the secret list, so no answer can open it to an agent.
const SEALED = { readOutside: 'never', writeOutside: 'never', readSecret: 'never' } as const;
const LOOKING: ModeDefinition = { base: 'plan', ...SEALED, unknown: 'never', netRead: 'never' };
const modes: Record<Mode, ModeDefinition> = { observation: LOOKING, planning: LOOKING, execution: LOOKING };

/** The coordinator's own steps, as tools, so that the policy says in which mode each may happen. */
const STEPS = { submit_plan: 'planning', start_stage: 'execution', integrate: 'execution' } as const;
export type Step = keyof typeof STEPS;

/** The policy for the project's own checkout, where nobody writes but an integration. */
export function projectPolicy(root: string): Policy {
  return definePolicy({
    root,
    modes,
    tools: Object.keys(STEPS).map((name) => defineTool({ name, effects: [] })),
    rules: Object.entries(STEPS).map(([tool, only]) => ({
      verdict: 'deny',
      tool,
      modes: MODES.filter((mode) => mode !== only),
      reason: `It needs ${only} mode.`,
    })),
  });
}

/** The policy for a stage's own worktree. Its permissions narrow this down, and whatever lies beyond them asks. */
export function worktreePolicy(root: string): Policy {
  return definePolicy({
    root,
    modes: { ...modes, execution: { base: 'accept-edits', ...SEALED, netRead: 'allow' } },
    rules: [
      { verdict: 'deny', id: 'branches', write: '.git', reason: 'Only the coordinator commits, and moves branches.' },
    ],
  });
}
