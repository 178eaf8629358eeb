import { contentSecurityPolicy } from 'countersign/transport';

/** Written out, never derived from the manifest: a new command must be granted on purpose. */
export const grants = {
  main: [
    'ipc_boundary_status',
    'get_runtime_status',
    'list_projects',
    'add_project',
    'remove_project',
    'reset_projects',
  ],
} as const;

/** The page gets its own files, and no connection at all: commands travel on a message port. */
export const csp = contentSecurityPolicy({ 'connect-src': [] });
