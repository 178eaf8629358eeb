import { McpServer } from '@modelcontextprotocol/server';
import type { Conversation, ToolAction } from 'countersign';
import type { ClaudeOptions } from 'countersign/claude';
import * as z from 'zod';
import { actionFor, type Gesture, type Preview, performApproved } from './browser.js';
import { type ActionName, INPUTS, type Input, key, message, REASONS, ref, typed } from './policy.js';
import type { Profile } from './profile.js';
import type { Thread, Threads } from './threads.js';

/** What one run's tools act on. It comes from the run's address, and never from a call's arguments. */
export interface Seat {
  readonly thread: Thread;
  readonly chat: Conversation;
  readonly claude: ClaudeOptions;
  readonly threads: Threads;
  readonly profile: Profile;
  readonly preview: Preview | undefined;
}

type Handlers = { [Name in ActionName]?: (input: Input<Name>) => unknown };

function appHandlers({ thread, threads, profile }: Seat): Handlers {
  return {
    task_list: () => profile.recall('task'),
    task_create: ({ title }) => profile.record('task', thread.id, title),
    task_start: ({ title }) => threads.open(title, thread.mode, thread.owner).id,
    plan_write: ({ text }) => profile.record('plan', thread.id, text),
    thread_list: () => [...threads.values()].map(({ id, title, mode }) => ({ id, title, mode })),
    thread_read: () => thread.unread.splice(0),
    thread_send: (input) => threads.send(thread, input),
    memory_search: ({ query }) => profile.recall('memory').filter((text) => text.includes(query)),
    memory_record: ({ text }) => profile.record('memory', thread.id, text),
  };
}

function browserHandlers(preview: Preview): Handlers {
  return {
    browser_open: ({ url }) => preview.open(url),
    browser_snapshot: () => preview.snapshot(),
    browser_input: (input) => performApproved(preview, 'browser_input', input),
    secret_input: (input) => performApproved(preview, 'secret_input', input),
  };
}

const GESTURES = {
  click: z.strictObject({ ref }),
  fill: z.strictObject({ ref, text: typed }),
  press: z.strictObject({ ref, key }),
};
const permissionRequest = z.object({
  tool_name: z.string(),
  input: z.record(z.string(), z.unknown()),
  tool_use_id: z.string().optional(),
});

const reply = (value: unknown, isError = false) => ({
  content: [{ type: 'text' as const, text: typeof value === 'string' ? value : JSON.stringify(value) }],
  isError,
});

/** The tools of one run, without those that its mode would always deny. `signal` aborts when the agent hangs up. */
export async function mcpServerFor(seat: Seat, signal: AbortSignal): Promise<McpServer> {
  const { chat, claude, thread, threads, preview } = seat;
  const server = new McpServer({ name: 'openorc', version: '1.0.0' });
  const handlers = { ...appHandlers(seat), ...(preview && browserHandlers(preview)) };
  const visible = await chat.visibleTools(Object.keys(handlers));
  if (!visible.ok) throw new Error(visible.message);

  async function run(action: ToolAction<unknown>): Promise<ReturnType<typeof reply>> {
    const done = await chat.run(action, ({ name, input }) => handlers[name as ActionName]?.(input as never), {
      signal,
      reason: REASONS[action.name as ActionName],
    });
    if (!done.ok) return reply(done.message, true);
    const result = done.value ?? 'Done.';
    return reply(done.note ? { note: done.note, result } : result);
  }

  for (const name of visible.names as ActionName[]) {
    if (name === 'thread_send') {
      server.registerTool(name, { inputSchema: message }, (input) =>
        run({ kind: 'tool', name, input: { ...input, receiver: threads.describe(thread, input.to) } }),
      );
    } else if (name === 'browser_input' && preview) {
      for (const [command, inputSchema] of Object.entries(GESTURES)) {
        server.registerTool(`browser_${command}`, { inputSchema }, async (input: object) =>
          run(await actionFor(preview, { command, ...input } as Gesture)),
        );
      }
    } else if (name !== 'secret_input') {
      server.registerTool(name, { inputSchema: INPUTS[name] }, (input: unknown) => run({ kind: 'tool', name, input }));
    }
  }
  // The CLI's permission prompt: it runs its own tools, once this has allowed them.
  server.registerTool('approve', { inputSchema: permissionRequest }, async ({ tool_name, input, tool_use_id }) =>
    reply(await claude.canUseTool(tool_name, input, { toolUseID: tool_use_id ?? crypto.randomUUID(), signal })),
  );
  return server;
}
