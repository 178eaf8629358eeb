import { loadGuidance, type Result, redact } from 'countersign';
import type { ConverseOptions, ModelConnection } from 'countersign/chat-completions';
import type { StateFile } from 'countersign/node';
import * as z from 'zod';
import type { LastRequest } from './about.js';
import { editorContext } from './editor.js';
import type { Game } from './game.js';
import type { Project } from './project.js';
import { gameTools, projectTools } from './tools.js';

const LIMITS = { rounds: 12, callsPerRound: 16, repeats: 3 };
const MAX_MESSAGES = 120;
const INSTRUCTIONS = `You help with a Godot 4 project, whose files have res:// addresses. Read a file before you change it.
In Plan you can only look. In Work each change is a proposal, which the user applies or rejects.`;

/** What was said, and nothing that a tool gave. */
export const historySchema = z.array(z.object({ role: z.enum(['user', 'assistant']), content: z.string() }));

export interface TurnSetup extends Pick<ConverseOptions, 'model' | 'signal' | 'onCall'> {
  readonly project: Project;
  readonly game: Game;
  readonly history: StateFile<z.output<typeof historySchema>>;
  /** Kept up to date, for the diagnostic report. */
  readonly request: LastRequest;
}

export type Answer = Result<{ text: string; warnings: readonly string[] }, string>;

/** One turn. Guidance, the editor's context and the tools' results live only in here. */
export async function takeTurn(provider: ModelConnection, prompt: string, setup: TurnSetup): Promise<Answer> {
  const { project, game, history, request, ...options } = setup;
  const earlier = await history.read();
  if (!earlier.ok) return earlier;
  const guidance = await loadGuidance(project.chat);
  const system = [INSTRUCTIONS, guidance.text, editorContext(project.editor())].join('\n\n');
  const asked = { role: 'user', content: prompt } as const;
  const tools = projectTools(project, guidance);
  game.startTurn();
  const reply = await provider.converse({
    ...options,
    messages: [{ role: 'system', content: system }, ...earlier.data, asked],
    tools: { ...tools, ...gameTools(game) },
    unguarded: Object.keys(tools),
    limits: LIMITS,
    async onRequest(stage) {
      const now = await project.chat.mode();
      Object.assign(request, { stage, mode: now.ok ? now.mode : undefined });
      if (stage === 'finalization') await game.stopIfFromThisTurn();
    },
  });
  if ('status' in reply) request.http_status = reply.status;
  if (!reply.ok) return reply;
  return history.update((messages) => {
    for (const { role, content } of guidance.strip([asked, { role: 'assistant', content: reply.text } as const]))
      messages.push({ role, content: redact(content).text });
    messages.splice(0, messages.length - MAX_MESSAGES);
    return { ...reply, warnings: guidance.warnings };
  });
}
