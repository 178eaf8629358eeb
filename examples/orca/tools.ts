import { type Change, type Guidance, refuse } from 'countersign';
import type { ModelTool } from 'countersign/chat-completions';
import * as z from 'zod';
import type { Game } from './game.js';
import { resPath } from './policy.js';
import type { Project } from './project.js';
import { proposeScene } from './scene/propose.js';
import { sceneChange } from './scene/vocabulary.js';
import { criteriaSchema } from './verdict.js';

type Tools = Record<string, ModelTool>;

const tool = <Input>(description: string, input: z.ZodType<Input>, run: ModelTool<Input>['run']): ModelTool => ({
  description,
  input,
  run,
});

const READ_LINES = 400;
const READ_CHARACTERS = 128 * 1024;
const line = z.int().min(1);
const nothing = z.strictObject({});
const launch = z.strictObject({ criteria: criteriaSchema.optional() });
const patch = z
  .strictObject({
    path: resPath,
    base_hash: z.string().nullish().describe('From read_file'),
    edits: z.array(z.strictObject({ start_line: line, end_line: z.int(), replacement: z.string() })).optional(),
    content: z.string().optional(),
  })
  .refine(({ edits, content }) => (edits === undefined) !== (content === undefined), 'Give edits or content');

/** These go to the gate themselves, as reads, edits and requests. */
export function projectTools(project: Project, guidance: Guidance): Tools {
  const { chat, patcher } = project;
  return {
    list_directory: tool('Lists a folder.', z.strictObject({ path: resPath }), ({ path }, signal) =>
      chat.list(path, { limit: 500, signal }),
    ),
    read_file: tool(
      `Reads up to ${READ_LINES} lines, and gives the sha256 of the whole file.`,
      z.strictObject({ path: resPath, start_line: line.default(1), end_line: line.optional() }),
      async ({ path, start_line: startLine, end_line = Number.POSITIVE_INFINITY }, signal) => {
        const endLine = Math.min(end_line, startLine + READ_LINES - 1);
        const file = await chat.read(path, { startLine, endLine, signal });
        if (!file.ok || file.text.length <= READ_CHARACTERS) return file;
        return refuse('too_large', `These lines hold over ${READ_CHARACTERS} characters. Read fewer, or search.`);
      },
    ),
    search_files: tool(
      'Finds literal text, in any letter case.',
      z.strictObject({ query: z.string(), path: resPath.optional(), limit: line.max(200).default(100) }),
      (query, signal) => chat.search({ ...query, ignoreCase: true, signal }),
    ),
    read_project_skill: tool('Loads a skill from the catalogue.', z.strictObject({ name: z.string() }), ({ name }) =>
      guidance.skill(name),
    ),
    request_work_mode: tool(
      'Asks the user, once a turn, to switch to Work. A switch approves no change.',
      z.strictObject({ reason: z.string().regex(/^[^\r\n\t]{1,240}$/) }),
      ({ reason }, signal) => chat.requestMode('Work', { reason, signal }),
    ),
    apply_patch: tool(
      'Proposes a change to a script, shader or text file, for the user to apply or reject. Give base_hash and edits for a file that exists, or content for a new one. An end_line just before start_line inserts.',
      patch,
      ({ path, base_hash, edits, content = '' }, signal) => {
        const lines = edits?.map((it) => ({ startLine: it.start_line, endLine: it.end_line, replace: it.replacement }));
        const change = { path, base: base_hash ?? null, ...(lines ? { edits: lines } : { content }) };
        return patcher.run({ kind: 'edit', changes: [change as Change] }, { signal });
      },
    ),
    propose_scene_changes: tool('Proposes one operation on a closed scene.', sceneChange, (change, signal) =>
      proposeScene(project, change, { signal }),
    ),
  };
}

/** The gate judges these as tool calls, and redacts the game's output. */
export function gameTools(game: Game): Tools {
  return {
    run_main_scene: tool('Runs the game. Declare the criteria to verify now.', launch, ({ criteria }) =>
      game.launch('main', criteria),
    ),
    run_current_scene: tool("Runs the editor's current scene.", launch, ({ criteria }) =>
      game.launch('current', criteria),
    ),
    verify_game_run: tool('Gives the output and verdict of the latest run.', nothing, () => game.observe()),
    stop_game: tool('Stops the game. A stopped run fails, so verify first.', nothing, () => game.stop()),
  };
}
