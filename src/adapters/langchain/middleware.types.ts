// Type tests: the compiler checks this file, and nothing runs it.
import type { Conversation } from 'countersign';
import { guardMiddleware } from 'countersign/langchain';
import { createAgent, tool } from 'langchain';
import { expectTypeOf } from 'vitest';
import * as z from 'zod';

export async function typesSurvive(chat: Conversation) {
  const schema = z.object({ cents: z.number() });
  const refund = tool(async ({ cents }) => ({ refunded: cents }), { name: 'refund', schema });
  const agent = createAgent({
    model: 'any',
    tools: [refund],
    responseFormat: schema,
    middleware: [guardMiddleware(chat)],
  });
  const result = await agent.invoke({ messages: [] });
  expectTypeOf(result.structuredResponse).toEqualTypeOf<{ cents: number }>();
  expectTypeOf(result.messages).not.toBeAny();
  await agent.invoke(null);
  // @ts-expect-error The agent's own tools are not wrapped, and so keep their types.
  guardMiddleware(chat, { tools: { refund } });
}
