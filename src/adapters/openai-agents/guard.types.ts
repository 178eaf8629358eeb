// Type tests: the compiler checks this file, and nothing runs it.
import { Agent, type RunContext, run, tool } from '@openai/agents';
import type { Conversation } from 'countersign';
import { guardTools } from 'countersign/openai-agents';
import { expectTypeOf } from 'vitest';
import * as z from 'zod';
import { fileTools } from '../tools/index.js';

export async function typesSurvive(chat: Conversation) {
  const refund = tool({
    name: 'refund',
    description: 'Refunds an order.',
    parameters: z.object({ cents: z.number() }),
    execute: async ({ cents }, _?: RunContext<{ user: string }>) => ({ refunded: cents }),
  });
  expectTypeOf(guardTools(chat, [refund]).tools).toEqualTypeOf<(typeof refund)[]>();

  const guard = guardTools(chat, [fileTools(), refund]);
  const agent = new Agent<{ user: string }>({ name: 'Shop', tools: guard.tools });
  const { state } = await run(agent, 'Go.', { context: { user: 'someone' } });
  expectTypeOf(await guard.resume(state)).toEqualTypeOf<typeof state>();
  // @ts-expect-error A function is not a tool.
  guardTools(chat, [() => {}]);
}
