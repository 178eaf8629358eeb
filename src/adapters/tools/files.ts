import * as z from 'zod';
import type { Change } from '../../core/action.js';
import type { Asked, Conversation, RunOptions } from '../../gate/conversation-api.js';
import type { LookAction } from '../../proposals/look.js';
import type { GatedCall } from '../shared/call.js';
import { lines, mapToText, optional, readyTool } from './ready-tool.js';

/** How many lines a read gives unless the model names a range. */
const DEFAULT_LINES = 2000;

/**
 * Builds the call for a read. `action` must be exactly the one that `look` makes, including its query, because an
 * adapter stores the call under it before it runs.
 */
function readCall<Seen>(
  action: LookAction,
  look: (options: RunOptions | undefined) => Promise<Asked<Seen>>,
  words: (seen: Seen) => string,
): GatedCall<string> {
  return {
    action,
    async run(options) {
      const seen = await look(options);
      return seen.ok ? { ok: true, value: words(seen) } : seen;
    },
  };
}

/** The call that makes one change. */
export function editCall(chat: Conversation, change: Change): GatedCall<string> {
  const action = { kind: 'edit', changes: [change] } as const;
  return {
    action,
    run: async (options) =>
      mapToText(await chat.run(action, options), ({ files }) =>
        lines(...files.map(({ path, sha256 }) => (sha256 ? `Wrote ${path}. sha256: ${sha256}` : `Deleted ${path}.`))),
      ),
  };
}

/**
 * Tools that read, list, search, edit and write the files of the gate's workspace. They are judged as reads and edits,
 * so path rules and modes hold for them, a reviewer sees a diff, and a change can be reverted.
 * @example
 * const guard = guardTools(chat, { ...fileTools(), fetch: fetchTool() });
 */
export function fileTools() {
  const path = z.string().min(1).describe('Relative to the project.');
  const folder = optional(z.string(), 'A folder, relative to the project. Defaults to the whole project.');
  const glob = optional(z.string(), 'Keeps only what matches, such as *.ts or src/**/*.test.ts.');
  const base = z.string().describe('The sha256 that the last read or change of this file gave.');
  return {
    read_file: readyTool(
      `Reads a text file, up to ${DEFAULT_LINES} lines unless you name the last. Gives its sha256, which a change to it needs as base.`,
      z.strictObject({
        path,
        startLine: optional(z.int().min(1), 'The first line, counted from 1.'),
        endLine: optional(z.int().min(1), 'The last line.'),
      }),
      (chat, input) => {
        const startLine = input.startLine ?? 1;
        const endLine = input.endLine ?? startLine + DEFAULT_LINES - 1;
        return readCall(
          { kind: 'read', path: input.path, look: { as: 'lines', startLine, endLine } },
          (options) => chat.read(input.path, { ...options, startLine, endLine }),
          (file) => `${lines(`sha256: ${file.sha256}`, file.note)}\n\n${file.text}`,
        );
      },
    ),

    list_files: readyTool(
      'Lists a folder. Folders end in a slash.',
      z.strictObject({ path: folder, glob, recursive: optional(z.boolean(), 'Whether to enter folders.') }),
      (chat, input) => {
        const query = { glob: input.glob || undefined, recursive: input.recursive ?? undefined };
        return readCall(
          { kind: 'read', path: input.path || '.', look: { as: 'list', ...query } },
          (options) => chat.list(input.path || '.', { ...options, ...query }),
          ({ entries, note }) =>
            lines(
              entries.map((entry) => entry.path + (entry.type === 'folder' ? '/' : '')).join('\n') ||
                'Nothing is there.',
              note,
            ),
        );
      },
    ),

    search_files: readyTool(
      'Finds the lines that hold a literal text. It takes no regular expression.',
      z.strictObject({
        query: z.string().min(1).describe('Literal text within one line.'),
        path: folder,
        glob,
        ignoreCase: optional(z.boolean(), 'Whether to ignore letter case.'),
      }),
      (chat, input) => {
        const query = {
          query: input.query,
          glob: input.glob || undefined,
          ignoreCase: input.ignoreCase ?? undefined,
        };
        return readCall(
          { kind: 'read', path: input.path || '.', look: { as: 'search', ...query } },
          (options) => chat.search({ ...options, ...query, path: input.path || '.' }),
          ({ matches, note }) =>
            lines(matches.map((match) => `${match.path}:${match.line}: ${match.text}`).join('\n') || 'No match.', note),
        );
      },
    ),

    edit_file: readyTool(
      'Replaces text in a file that you have read. Every edit refers to the file as it was read, and all apply or none.',
      z.strictObject({
        path,
        base,
        edits: z
          .array(
            z.strictObject({
              find: z.string().min(1).describe('Exact text that occurs once, unless all is set.'),
              replace: z.string(),
              all: optional(z.boolean(), 'Whether to replace every occurrence.'),
            }),
          )
          .min(1),
      }),
      (chat, input) =>
        editCall(chat, { ...input, edits: input.edits.map((edit) => ({ ...edit, all: edit.all ?? undefined })) }),
    ),

    write_file: readyTool(
      'Creates a file, with its folders, or replaces all of one that you have read.',
      z.strictObject({
        path,
        base: optional(base, 'To replace a file, the sha256 that reading it gave. Leave it out for a new file.'),
        content: z.string(),
      }),
      (chat, input) => editCall(chat, { ...input, base: input.base || null }),
    ),
  };
}
