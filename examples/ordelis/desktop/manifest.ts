import type { Result } from 'countersign';
import { defineManifest } from 'countersign/transport';
import * as z from 'zod';

/** Keys that a command does not name are dropped before its handler runs, so a path never gets there. */
const nothing = z.object({}).optional();
const versioned = { schema_version: z.literal(1) };
const REGISTRY = ['registry_corrupt', 'registry_newer_version', 'registry_unavailable'] as const;

export const projectId = z.string().regex(/^p[1-9]\d{0,9}$/);

const project = z.object({
  id: projectId,
  name: z.string(),
  path_display: z.string(),
  status: z.enum(['available', 'missing', 'inaccessible', 'changed']),
  registered_at_ms: z.number(),
});

export type Project = z.output<typeof project>;

/** What the development runtime says of itself. */
export const runtimeIdentity = z.object({
  ...versioned,
  runtime: z.object({ node: z.string() }),
  gate: z.object({ policy_version: z.int() }),
});

/** All that the interface can ask of the host. */
export const manifest = defineManifest({
  version: 1,
  commands: {
    ipc_boundary_status: { input: nothing, output: z.object({ ...versioned, scope: z.literal('ipc_boundary_only') }) },
    get_runtime_status: {
      input: nothing,
      output: runtimeIdentity.extend({ provenance: z.object({ source: z.literal('development') }) }),
      refusals: [
        'runtime_not_installed',
        'runtime_busy',
        'runtime_timeout',
        'runtime_output_too_large',
        'runtime_output_malformed',
        'runtime_unsupported_version',
        'runtime_failed',
      ],
    },
    list_projects: {
      input: nothing,
      output: z.object({ ...versioned, projects: z.array(project) }),
      refusals: REGISTRY,
    },
    add_project: {
      input: nothing,
      output: z.object({ outcome: z.enum(['added', 'already_registered', 'cancelled']), project: project.optional() }),
      refusals: [
        ...REGISTRY,
        'registry_full',
        'selection_in_progress',
        'not_a_directory',
        'folder_refused',
        'folder_changed',
        'folder_inaccessible',
        'path_unsupported',
      ],
      // A person is choosing a folder.
      timeoutMs: Number.POSITIVE_INFINITY,
    },
    remove_project: {
      input: z.object({ id: projectId }),
      output: z.object({ outcome: z.enum(['removed', 'not_found']) }),
      refusals: REGISTRY,
    },
    reset_projects: {
      input: nothing,
      output: z.object({ outcome: z.enum(['reset', 'not_needed']) }),
      refusals: REGISTRY,
    },
  },
});

type Commands = typeof manifest.commands;

/** What one of the commands that can refuse gives. */
export type Answer<Name extends Exclude<keyof Commands, 'ipc_boundary_status'>> = Result<
  { value: z.input<Commands[Name]['output']> },
  Commands[Name]['refusals'][number]
>;
