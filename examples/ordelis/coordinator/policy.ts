import { definePolicy, defineTool, type ModeDefinition, type Policy, type Rule, type StagePolicy } from 'countersign';

/** In order. Each step up is asked for on its own. */
export const MODES = ['observation', 'planning', 'execution'] as const;
export type Mode = (typeof MODES)[number];

// A provider's login lies outside the project or on the secret list, so no answer can open it to an agent.
const SEALED = { readOutside: 'never', writeOutside: 'never', readSecret: 'never' } as const;
const LOOKING: ModeDefinition = { base: 'plan', ...SEALED, unknown: 'never', netRead: 'never' };
const modes: Record<Mode, ModeDefinition> = {
  observation: LOOKING,
  planning: LOOKING,
  execution: { base: 'accept-edits', ...SEALED },
};

/** The coordinator's own steps, as tools, so that the policy says in which mode each may happen. */
const STEPS = { submit_plan: 'planning', start_stage: 'execution', integrate: 'execution' } as const;
export type Step = keyof typeof STEPS;

/** The policy for the project's own checkout, where nobody writes but an integration. */
export function projectPolicy(root: string): Policy {
  return definePolicy({
    root,
    modes: { ...modes, execution: LOOKING },
    tools: Object.keys(STEPS).map((name) => defineTool({ name, effects: [] })),
    rules: Object.entries(STEPS).map(([tool, only]) => ({
      verdict: 'deny',
      tool,
      modes: MODES.filter((mode) => mode !== only),
      reason: `It needs ${only} mode.`,
    })),
  });
}

/** Holds a stage to its permissions in its own worktree. Whatever lies beyond them asks. */
export function stagePolicy(root: string, { reads = [], writes = [], network = [] }: StagePolicy): Policy {
  const beyond = (granted: readonly string[]) =>
    ({
      verdict: 'ask',
      reason: "It is beyond this stage's permissions.",
      ...(granted[0] && { except: granted }),
    }) as const;
  const rules: Rule[] = [
    { ...beyond(reads), id: 'stage reads', read: '**' },
    { ...beyond(writes), id: 'stage writes', write: '**' },
    { ...beyond(network), id: 'stage network', net: '*' },
    ...network.map((net): Rule => ({ verdict: 'allow', net })),
    { verdict: 'deny', id: 'branches', write: '.git', reason: 'Only the coordinator commits, and moves branches.' },
  ];
  return definePolicy({ root, modes, rules });
}
