import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { refuse } from 'countersign';
import { type Bookmark, bookmarkFolder, checkBookmark, type StateFile, stateFile } from 'countersign/node';
import * as z from 'zod';
import { type Answer, type Project, projectId } from './manifest.js';

const MAX_PROJECTS = 256;

const projectPath = z
  .string()
  .regex(/^\/\P{Cc}*$/u)
  .refine((path) => Buffer.byteLength(path) <= 1024);
const entry = z.strictObject({ id: projectId, path: projectPath, identity: z.string(), registered_at_ms: z.int() });
const content = z
  .strictObject({ next_id: z.int().min(1), projects: z.array(entry).max(MAX_PROJECTS) })
  .refine(({ projects, next_id }) => projects.every(({ id }) => Number(id.slice(1)) < next_id))
  .refine(({ projects }) => new Set(projects.flatMap(({ id, path }) => [id, path])).size === 2 * projects.length);
type Content = z.output<typeof content>;

/** The library's refusals of the file, in Ordelis's words, which name no path. */
const REFUSALS = {
  damaged: refuse('registry_corrupt', 'The list of projects is damaged. Reset it to start again.'),
  too_new: refuse('registry_newer_version', 'A newer version wrote the list of projects.'),
  unavailable: refuse('registry_unavailable', 'The list of projects cannot be read or written.'),
} as const;
const FOLDER_CODES = {
  not_a_folder: 'not_a_directory',
  inaccessible: 'folder_inaccessible',
  too_broad: 'folder_refused',
} as const;

function shown({ id, path, identity, registered_at_ms }: z.output<typeof entry>): Project {
  const path_display = path.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path;
  return { id, name: basename(path), path_display, status: checkBookmark({ path, identity }), registered_at_ms };
}

function register(list: Content, folder: Bookmark): Answer<'add_project'> {
  const known = list.projects.find(
    (old) => old.path === folder.path || (old.identity === folder.identity && checkBookmark(old) === 'available'),
  );
  if (known) return { ok: true, value: { outcome: 'already_registered', project: shown(known) } };
  if (list.projects.length >= MAX_PROJECTS) return refuse('registry_full', 'The list is full. Remove a project first.');
  const added = { id: `p${list.next_id}`, ...folder, registered_at_ms: Date.now() };
  const project = shown(added);
  if (project.status !== 'available') return refuse('folder_changed', 'The folder has changed. Choose it again.');
  list.projects.push(added);
  list.next_id++;
  return { ok: true, value: { outcome: 'added', project } };
}

/** Bookmarks of project folders. Nothing here opens a folder, and no policy is built from them. */
export class Registry {
  readonly #file: StateFile<Content>;

  constructor(dataFolder: string) {
    this.#file = stateFile(join(dataFolder, 'projects.json'), { schema: content, empty: { next_id: 1, projects: [] } });
  }

  async list(): Promise<Answer<'list_projects'>> {
    const held = await this.#file.read();
    if (!held.ok) return REFUSALS[held.code];
    return { ok: true, value: { schema_version: 1, projects: held.data.projects.map(shown) } };
  }

  async add(folder: string): Promise<Answer<'add_project'>> {
    const picked = bookmarkFolder(folder);
    if (!picked.ok) return refuse(FOLDER_CODES[picked.code], picked.message);
    if (!projectPath.safeParse(picked.bookmark.path).success)
      return refuse('path_unsupported', "The folder's path is too long, or holds a control character.");
    const saved = await this.#file.update((list) => ({ ok: true, answer: register(list, picked.bookmark) }));
    return saved.ok ? saved.answer : REFUSALS[saved.code];
  }

  async remove(id: string): Promise<Answer<'remove_project'>> {
    const saved = await this.#file.update((list) => {
      const found = list.projects.some((old) => old.id === id);
      list.projects = list.projects.filter((old) => old.id !== id);
      return { ok: true, value: { outcome: found ? 'removed' : 'not_found' } } as const;
    });
    return saved.ok ? saved : REFUSALS[saved.code];
  }

  /** Clears a damaged list. A healthy one is left alone, so that one call cannot lose every bookmark. */
  async reset(): Promise<Answer<'reset_projects'>> {
    const done = await this.#file.reset();
    return done.ok ? { ok: true, value: { outcome: done.cleared ? 'reset' : 'not_needed' } } : REFUSALS[done.code];
  }
}
