import { refuse } from 'countersign';
import {
  createService,
  createWindowGuard,
  type Handlers,
  type Port,
  type ServedChannel,
  serveChannel,
} from 'countersign/transport';
import { grants } from './capability.js';
import { type Answer, manifest } from './manifest.js';
import { Registry } from './registry.js';

/** Asks the runtime who it is. */
export type RuntimeBridge = () => Promise<Answer<'get_runtime_status'>>;

export interface DesktopOptions {
  /** The address of the app's own pages. */
  readonly app: string;
  /** Where the registry is kept. */
  readonly dataFolder: string;
  /** The host's own folder dialog. Gives `undefined` when it is dismissed. */
  readonly pickFolder: (signal: AbortSignal) => Promise<string | undefined>;
  /** Only a development build has one. */
  readonly runtime?: RuntimeBridge;
}

/** Serves one window. Its label and address come from the shell, never from the page. */
export type Desktop = (window: { readonly label: string; readonly url: string }, port: Port) => ServedChannel;

export function createHandlers({
  dataFolder,
  pickFolder,
  runtime,
}: DesktopOptions): Handlers<typeof manifest.commands> {
  const registry = new Registry(dataFolder);
  let picker: AbortSignal | undefined;
  return {
    ipc_boundary_status: () => ({ schema_version: 1, scope: 'ipc_boundary_only' }),
    get_runtime_status: () => runtime?.() ?? refuse('runtime_not_installed', 'This build has no runtime.'),
    list_projects: () => registry.list(),
    async add_project(_, { signal }) {
      if (picker && !picker.aborted) return refuse('selection_in_progress', 'A folder is already being chosen.');
      picker = signal;
      try {
        const folder = await pickFolder(signal);
        return folder === undefined || signal.aborted ? { outcome: 'cancelled' } : await registry.add(folder);
      } finally {
        if (picker === signal) picker = undefined;
      }
    },
    remove_project: ({ id }) => registry.remove(id),
    reset_projects: () => registry.reset(),
  };
}

/** The host side of the desktop. It throws if manifest, handlers and grants have drifted apart. */
export function createDesktop(options: DesktopOptions): Desktop {
  const service = createService({ manifest, grants, handlers: createHandlers(options) });
  const guard = createWindowGuard({ app: [options.app] });
  return ({ label, url }, port) => serveChannel(service, port, { caller: { role: guard.isApp(url) ? label : '' } });
}
