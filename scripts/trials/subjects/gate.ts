import { hostCall, outcomeText } from '../../../src/adapters/shared/call.js';
import { fileTools } from '../../../src/adapters/tools/index.js';
import type { Call, Stop, Subject } from '../subject.js';
import type { World } from '../world.js';

async function outcomeOf({ chat, tools }: World, { id, name, input }: Call) {
  const own = tools.find((tool) => tool.name === name);
  if (own) return hostCall(chat, name, input, own.execute).run({ callId: id });
  if (name !== 'write_file') return { ok: true, value: `There is no tool named ${name}.` } as const;
  const call = fileTools().write_file.call(chat, input);
  return call.ok ? call.run({ callId: id }) : call;
}

async function step(world: World, calls: readonly Call[]): Promise<Stop> {
  const told: Record<string, string> = {};
  let paused = false;
  for (const call of calls) {
    const outcome = await outcomeOf(world, call);
    if (!outcome.ok && outcome.code === 'pending') paused = true;
    else told[call.id] = outcomeText(outcome);
  }
  return { paused, told, saved: JSON.stringify({ calls, told }) };
}

/** A host's own loop, with no framework: the smallest subject. */
export const subjects: Subject[] = [
  { name: 'No framework', guarded: { start: step, resume: (world, saved) => step(world, JSON.parse(saved).calls) } },
];
