import { type FileWrite, type Result, refuse, sha256 } from 'countersign';
import { nodeWorkspace, safeHome } from 'countersign/node';
import * as z from 'zod';
import { projectId } from './manifest.js';

const FILE = 'projects.json';
const MAX_BYTES = 1024 * 1024;
const MAX_TRIES = 20;
export const MAX_PROJECTS = 256;

export const projectPath = z
  .string()
  .regex(/^\/\P{Cc}*$/u)
  .refine((path) => Buffer.byteLength(path) <= 1024);

const entry = z.strictObject({ id: projectId, path: projectPath, identity: z.string(), registered_at_ms: z.int() });
const content = z
  .strictObject({ schema_version: z.literal(1), next_id: z.int().min(1), projects: z.array(entry).max(MAX_PROJECTS) })
  .refine(({ projects, next_id }) => projects.every(({ id }) => Number(id.slice(1)) < next_id))
  .refine(({ projects }) => new Set(projects.flatMap(({ id, path }) => [id, path])).size === 2 * projects.length);

export type Entry = z.output<typeof entry>;
export type Content = z.output<typeof content>;
export type FileCode = 'registry_corrupt' | 'registry_newer_version' | 'registry_unavailable';
/** An answer, with what the file must hold before it is given. */
export type Update<Value, Code extends string> = Result<{ value: Value; save?: Content }, Code>;

export const EMPTY: Content = { schema_version: 1, next_id: 1, projects: [] };
const UNAVAILABLE = refuse('registry_unavailable', 'The list of projects cannot be read or written.');

function parse(bytes: Uint8Array): Result<{ content: Content }, FileCode> {
  try {
    const json = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
    if (json.schema_version > 1) return refuse('registry_newer_version', 'A newer version wrote the list of projects.');
    return { ok: true, content: content.parse(json) };
  } catch {
    return refuse('registry_corrupt', 'The list of projects is damaged. Reset it to start again.');
  }
}

/** The file is for its owner only. */
function fileWrite(path: string, old: Uint8Array | undefined, bytes: Uint8Array): FileWrite {
  const attributes = { mode: 0o600, uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
  return { path, base: old ? sha256(old) : null, bytes, attributes };
}

/**
 * Gives `decide` what the file holds, and saves what it says to, unless another process wrote in between: then it
 * starts again. A damaged file is copied aside in the same commit that replaces it.
 */
export async function withFile<Value, Code extends string>(
  folder: string,
  decide: (held: Result<{ content: Content }, FileCode>) => Update<Value, Code>,
): Promise<Result<{ value: Value }, Code | FileCode>> {
  const home = await safeHome(folder);
  if (!home.ok) return UNAVAILABLE;
  const files = nodeWorkspace(home.path);
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const file = await files.read(FILE, MAX_BYTES);
    if (!file.ok && file.code !== 'not_found') break;
    const old = file.ok ? file.bytes : undefined;
    const held = old ? parse(old) : ({ ok: true, content: EMPTY } as const);
    const update = decide(held);
    if (!update.ok || !update.save) return update;
    const saved = await files.commit([
      fileWrite(FILE, old, Buffer.from(`${JSON.stringify(update.save, null, 2)}\n`)),
      ...(old && !held.ok ? [fileWrite(`${FILE}.corrupt-${Date.now()}`, undefined, old)] : []),
    ]);
    if (saved.ok) return update;
    if (saved.code !== 'stale') break;
  }
  return UNAVAILABLE;
}
