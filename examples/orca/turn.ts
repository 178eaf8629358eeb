import type { Turn } from 'countersign';
import type { LastRequest } from './about.js';
import { editorContext } from './editor.js';
import type { Outcome } from './project.js';
import { complete, type Message, type ToolCall } from './provider.js';
import { type Bench, callTool, describeTools, TOOL_NAMES } from './tools.js';

export const TURN_LIMITS = { rounds: 12, callsPerRound: 16, repeats: 3 };

const INSTRUCTIONS = `You help with a Godot 4 project, whose files have res:// addresses. Read a file before you change it.
In Plan you can only look. In Work each change is a proposal, which the user applies or rejects.`;

export interface TurnSetup extends Bench {
  readonly turn: Turn<{ readonly model: string }>;
  readonly send: typeof fetch;
  /** Kept up to date, for the diagnostic report. */
  readonly request: LastRequest;
  readonly onCall?: (call: ToolCall['function'], outcome: Outcome) => void;
}

/** Asks the model and runs its calls until it answers in words. Guidance, context and results live only in here. */
export async function converse(setup: TurnSetup, history: readonly Message[]): Promise<string> {
  const { project, game, guidance, turn, send, request, signal, onCall } = setup;
  const { model } = turn.settings;
  const system = [INSTRUCTIONS, guidance.text, editorContext(project.editor())].join('\n\n');
  const messages: Message[] = [{ role: 'system', content: system }, ...history];

  let round = turn.round();
  for (; round.ok; round = turn.round()) {
    const [mode, offered] = [await project.chat.mode(), await project.chat.visibleTools(TOOL_NAMES)];
    if (!offered.ok) throw new Error(offered.message);
    request.mode = mode.ok ? mode.mode : undefined;
    request.stage = turn.usage().rounds === 1 ? 'initial' : 'follow_up';
    const { content, calls } = await complete(send, { model, messages, tools: describeTools(offered.names) }, signal);
    if (calls.length === 0) return content;
    messages.push({ role: 'assistant', content, tool_calls: calls });
    for (const { id, function: call } of calls) {
      signal.throwIfAborted();
      const admitted = turn.admit(call);
      const outcome = admitted.ok ? await callTool(call, offered.names, setup) : admitted;
      if (admitted.ok) turn.record(call, outcome);
      onCall?.(call, outcome);
      messages.push({ role: 'tool', tool_call_id: id, content: JSON.stringify(outcome) });
    }
  }

  // The last request offers no tools, and any call in its answer is dropped.
  await game.stopIfFromThisTurn();
  request.stage = 'finalization';
  messages.push({ role: 'user', content: round.message });
  return (await complete(send, { model, messages }, signal)).content;
}
