import { type Change, refuse } from 'countersign';
import * as z from 'zod';
import type { Game } from './game.js';
import type { Guidance } from './guidance.js';
import { resPath } from './policy.js';
import type { Outcome, Project } from './project.js';
import type { ToolCall } from './provider.js';
import { proposeScene } from './scene/propose.js';
import { sceneChange } from './scene/vocabulary.js';
import { criteriaSchema } from './verdict.js';

/** What the tools of one turn work with. */
export interface Bench {
  readonly project: Project;
  readonly game: Game;
  readonly guidance: Guidance;
  readonly signal: AbortSignal;
}

interface Tool {
  readonly description: string;
  readonly input: z.ZodType;
  run(input: unknown, bench: Bench, name: string): Promise<Outcome> | Outcome;
}

const tool = <Input>(
  description: string,
  input: z.ZodType<Input>,
  run: (input: Input, bench: Bench, name: string) => Promise<Outcome> | Outcome,
): Tool => ({ description, input, run });

/** The gate judges it as a tool call, records it, and redacts the game's output. */
const gameTool = <Input>(
  description: string,
  input: z.ZodType<Input>,
  run: (game: Game, input: Input) => Promise<Outcome> | Outcome,
): Tool =>
  tool(description, input, async (parsed, { project, game }, name) => {
    const ran = await project.chat.run({ kind: 'tool', name, input: parsed }, () => run(game, parsed));
    return ran.ok ? ran.value : ran;
  });

const READ_LINES = 400;
const READ_CHARACTERS = 128 * 1024;
const line = z.int().min(1);
const nothing = z.strictObject({});
const launch = z.strictObject({ criteria: criteriaSchema.optional() });

const TOOLS: Readonly<Record<string, Tool>> = {
  list_directory: tool('Lists a folder.', z.strictObject({ path: resPath }), ({ path }, { project, signal }) =>
    project.chat.list(path, { limit: 500, signal }),
  ),
  read_file: tool(
    `Reads up to ${READ_LINES} lines, and gives the sha256 of the whole file.`,
    z.strictObject({ path: resPath, start_line: line.default(1), end_line: line.optional() }),
    async ({ path, start_line: startLine, end_line = Number.POSITIVE_INFINITY }, { project, signal }) => {
      const endLine = Math.min(end_line, startLine + READ_LINES - 1);
      const file = await project.chat.read(path, { startLine, endLine, signal });
      if (!file.ok || file.text.length <= READ_CHARACTERS) return file;
      return refuse('too_large', `These lines hold over ${READ_CHARACTERS} characters. Read fewer, or search.`);
    },
  ),
  search_files: tool(
    'Finds literal text, in any letter case.',
    z.strictObject({ query: z.string(), path: resPath.optional(), limit: line.max(200).default(100) }),
    (query, { project, signal }) => project.chat.search({ ...query, ignoreCase: true, signal }),
  ),
  read_project_skill: tool(
    'Loads a skill from the catalogue.',
    z.strictObject({ name: z.string() }),
    ({ name }, { guidance }) => guidance.skill(name),
  ),
  request_work_mode: tool(
    'Asks the user, once a turn, to switch to Work. A switch approves no change.',
    z.strictObject({ reason: z.string().regex(/^[^\r\n\t]{1,240}$/) }),
    ({ reason }, { project, signal }) => project.chat.requestMode('Work', { reason, signal }),
  ),
  apply_patch: tool(
    'Proposes a change to a script, shader or text file, for the user to apply or reject. Give base_hash and edits for a file that exists, or content for a new one. An end_line just before start_line inserts.',
    z
      .strictObject({
        path: resPath,
        base_hash: z.string().nullish().describe('From read_file'),
        edits: z.array(z.strictObject({ start_line: line, end_line: z.int(), replacement: z.string() })).optional(),
        content: z.string().optional(),
      })
      .refine(({ edits, content }) => (edits === undefined) !== (content === undefined), 'Give edits or content'),
    ({ path, base_hash, edits, content = '' }, { project, signal }) => {
      const lines = edits?.map((edit) => ({
        startLine: edit.start_line,
        endLine: edit.end_line,
        replace: edit.replacement,
      }));
      const change = { path, base: base_hash ?? null, ...(lines ? { edits: lines } : { content }) };
      return project.patcher.run({ kind: 'edit', changes: [change as Change] }, { signal });
    },
  ),
  propose_scene_changes: tool('Proposes one operation on a closed scene.', sceneChange, (change, { project, signal }) =>
    proposeScene(project, change, { signal }),
  ),
  run_main_scene: gameTool('Runs the game. Declare the criteria to verify now.', launch, (game, { criteria }) =>
    game.launch('main', criteria),
  ),
  run_current_scene: gameTool("Runs the editor's current scene.", launch, (game, { criteria }) =>
    game.launch('current', criteria),
  ),
  verify_game_run: gameTool('Gives the output and verdict of the latest run.', nothing, (game) => game.observe()),
  stop_game: gameTool('Stops the game. A stopped run fails, so verify first.', nothing, (game) => game.stop()),
};

export const TOOL_NAMES = Object.keys(TOOLS);

/** These tools, as the chat protocol describes them. */
export function describeTools(names: readonly string[]): object[] {
  return Object.entries(TOOLS)
    .filter(([name]) => names.includes(name))
    .map(([name, { description, input }]) => ({
      type: 'function',
      function: { name, description, parameters: z.toJSONSchema(input, { io: 'input' }) },
    }));
}

/** Runs a call if its tool was offered with the request, so a switch of mode counts from the next one. */
export async function callTool(
  { name, arguments: json }: ToolCall['function'],
  offered: readonly string[],
  bench: Bench,
): Promise<Outcome> {
  const found = offered.includes(name) ? TOOLS[name] : undefined;
  if (!found) return refuse('denied', `That tool is not available now. These are: ${offered.join(', ')}.`);
  let given: unknown;
  try {
    given = JSON.parse(json || '{}');
  } catch {
    return refuse('invalid', 'The arguments are not JSON. Give one JSON object.');
  }
  const input = found.input.safeParse(given);
  return input.success ? found.run(input.data, bench, name) : refuse('invalid', z.prettifyError(input.error));
}
