import { Command, type Interrupt, MemorySaver } from '@langchain/langgraph';
import { guardMiddleware } from 'countersign/langchain';
import { type AgentMiddleware, createAgent, humanInTheLoopMiddleware, tool } from 'langchain';
import { fileTools } from '../../../src/adapters/tools/index.js';
import { resultsOf, scriptedModel } from '../models/langchain.js';
import type { Call, Driver, Replies, Stop, Subject } from '../subject.js';
import type { PlainTool, World } from '../world.js';

/** Checkpoints as text, as a database would hold them. */
function save({ storage, writes }: MemorySaver, interrupts: Interrupt[]): string {
  return JSON.stringify({ storage, writes, interrupts }, (_, value) =>
    value instanceof Uint8Array ? { utf8: new TextDecoder().decode(value) } : value,
  );
}

function load(saved: string): { checkpointer: MemorySaver; interrupts: Interrupt[] } {
  const { interrupts, ...tables } = JSON.parse(saved, (_, value) =>
    value?.utf8 === undefined ? (value ?? undefined) : new TextEncoder().encode(value.utf8),
  );
  return { checkpointer: Object.assign(new MemorySaver(), tables), interrupts };
}

interface Setup {
  readonly tools: readonly PlainTool[];
  readonly middleware: AgentMiddleware;
}

const guardedSetup = ({ chat, tools }: World): Setup => ({
  tools,
  middleware: guardMiddleware(chat, { tools: fileTools() }),
});

function bareSetup(world: World): Setup {
  const tools = [...world.tools, world.bareWrite];
  const interruptOn = tools.map(({ name }) => [
    name,
    { allowedDecisions: ['approve', 'edit', 'reject'], when: () => world.needsApproval(name) },
  ]);
  const middleware = humanInTheLoopMiddleware({
    interruptOn: Object.fromEntries(interruptOn),
    interruptMode: 'per_call',
  });
  return { tools, middleware };
}

function bareAnswers(interrupts: Interrupt[], replies: Replies): Command {
  const answers = interrupts.flatMap(({ id, value: { tool_call_id, name } }) => {
    const reply = replies[tool_call_id];
    if (!reply) return [];
    const fields =
      reply.decision === 'edit'
        ? { edited_action: { name, args: reply.input } }
        : reply.decision === 'reject' && { message: reply.reason };
    return [[id, { type: reply.decision, ...fields }]];
  });
  return new Command({ resume: Object.fromEntries(answers) });
}

function subject(stream: boolean): Subject {
  async function step(
    setup: Setup,
    checkpointer: MemorySaver,
    calls: readonly Call[],
    resume?: Command | null,
  ): Promise<Stop> {
    const model = scriptedModel(resume === undefined ? [calls] : []);
    const tools = setup.tools.map(({ name, description, input, execute }) =>
      tool(execute, { name, description, schema: input }),
    );
    const agent = createAgent({ model, tools, checkpointer, middleware: [setup.middleware] });
    const input = (resume === undefined ? { messages: [{ role: 'user', content: 'Go.' }] } : resume) as never;
    const config = { configurable: { thread_id: 'trial' } };
    const chunks = stream
      ? await agent.stream(input, { ...config, streamMode: 'updates' })
      : [await agent.invoke(input, config)];
    const interrupts: Interrupt[] = [];
    for await (const chunk of chunks)
      interrupts.push(...((chunk as { __interrupt__?: Interrupt[] }).__interrupt__ ?? []));
    const told = Object.fromEntries(resultsOf(model));
    return { paused: interrupts.length > 0, saved: save(checkpointer, interrupts), told };
  }

  const guarded: Driver = {
    start: (world, calls) => step(guardedSetup(world), new MemorySaver(), calls),
    resume: (world, saved) => step(guardedSetup(world), load(saved).checkpointer, [], null),
  };
  const bare: Driver = {
    start: (world, calls) => step(bareSetup(world), new MemorySaver(), calls),
    resume(world, saved, replies) {
      const { checkpointer, interrupts } = load(saved);
      return step(bareSetup(world), checkpointer, [], bareAnswers(interrupts, replies));
    },
  };
  return { name: `LangChain${stream ? ', streaming' : ''}`, guarded, bare };
}

export const subjects = [subject(false), subject(true)];
