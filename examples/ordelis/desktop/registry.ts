import { homedir } from 'node:os';
import { basename } from 'node:path';
import { type Result, refuse } from 'countersign';
import { type Bookmark, bookmarkFolder, checkBookmark } from 'countersign/node';
import type { manifest, Project } from './manifest.js';
import {
  type Content,
  EMPTY,
  type Entry,
  type FileCode,
  MAX_PROJECTS,
  projectPath,
  type Update,
  withFile,
} from './registry-file.js';

type Answer<Value, Code extends string = FileCode> = Promise<Result<{ value: Value }, Code>>;
type AddCode = (typeof manifest.commands.add_project.refusals)[number];
type Added = { outcome: 'added' | 'already_registered'; project: Project };
type Removed = { outcome: 'removed' | 'not_found' };
type Reset = { outcome: 'reset' | 'not_needed' };

const CODES = {
  not_a_folder: 'not_a_directory',
  inaccessible: 'folder_inaccessible',
  too_broad: 'folder_refused',
} as const;

function shown(entry: Entry): Project {
  const { id, path, registered_at_ms } = entry;
  const path_display = path.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path;
  return { id, name: basename(path), path_display, status: checkBookmark(entry), registered_at_ms };
}

function withProject(content: Content, folder: Bookmark): Update<Added, AddCode> {
  const { projects, next_id } = content;
  const known = projects.find(
    (entry) =>
      entry.path === folder.path || (entry.identity === folder.identity && checkBookmark(entry) === 'available'),
  );
  if (known) return { ok: true, value: { outcome: 'already_registered', project: shown(known) } };
  if (projects.length >= MAX_PROJECTS) return refuse('registry_full', 'The list is full. Remove a project first.');
  const entry = { id: `p${next_id}`, ...folder, registered_at_ms: Date.now() };
  const project = shown(entry);
  if (project.status !== 'available') return refuse('folder_changed', 'The folder has changed. Choose it again.');
  const save = { ...content, next_id: next_id + 1, projects: [...projects, entry] };
  return { ok: true, value: { outcome: 'added', project }, save };
}

/** Bookmarks of project folders. Nothing here opens a folder, and no policy is built from them. */
export class Registry {
  constructor(private readonly dataFolder: string) {}

  list(): Answer<{ schema_version: 1; projects: Project[] }> {
    return withFile(this.dataFolder, (held) =>
      held.ok ? { ok: true, value: { schema_version: 1, projects: held.content.projects.map(shown) } } : held,
    );
  }

  async add(folder: string): Answer<Added, AddCode> {
    const picked = bookmarkFolder(folder);
    if (!picked.ok) return refuse(CODES[picked.code], picked.message);
    if (!projectPath.safeParse(picked.bookmark.path).success)
      return refuse('path_unsupported', "The folder's path is too long, or holds a control character.");
    return withFile(this.dataFolder, (held) => (held.ok ? withProject(held.content, picked.bookmark) : held));
  }

  remove(id: string): Answer<Removed> {
    return withFile(this.dataFolder, (held): Update<Removed, FileCode> => {
      if (!held.ok) return held;
      const projects = held.content.projects.filter((entry) => entry.id !== id);
      if (projects.length === held.content.projects.length) return { ok: true, value: { outcome: 'not_found' } };
      return { ok: true, value: { outcome: 'removed' }, save: { ...held.content, projects } };
    });
  }

  /** Clears a damaged list. A healthy one is left alone, so that one call cannot lose every bookmark. */
  reset(): Answer<Reset> {
    return withFile(this.dataFolder, (held): Update<Reset, FileCode> => {
      if (held.ok) return { ok: true, value: { outcome: 'not_needed' } };
      return held.code === 'registry_corrupt' ? { ok: true, value: { outcome: 'reset' }, save: EMPTY } : held;
    });
  }
}
