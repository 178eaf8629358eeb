import {
  type CommandContext,
  createService,
  createWindowGuard,
  type Handlers,
  type Port,
  type Result,
  type ServedChannel,
  serveChannel,
} from 'countersign';
import type * as z from 'zod';
import { grants } from './capability.js';
import { manifest } from './manifest.js';
import { Registry } from './registry.js';

type Commands = typeof manifest.commands;
type RuntimeCommand = Commands['get_runtime_status'];

/** Asks the runtime who it is. */
export type RuntimeBridge = () => Promise<
  Result<{ value: z.input<RuntimeCommand['output']> }, RuntimeCommand['refusals'][number]>
>;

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

function answer<Value, Code extends string>(
  result: Result<{ value: Value }, NoInfer<Code>>,
  { refuse }: Pick<CommandContext<never, Code>, 'refuse'>,
): Value | ReturnType<typeof refuse> {
  return result.ok ? result.value : refuse(result.code, result.message);
}

export function createHandlers({ dataFolder, pickFolder, runtime }: DesktopOptions): Handlers<Commands> {
  const registry = new Registry(dataFolder);
  let picker: AbortSignal | undefined;
  return {
    ipc_boundary_status: () => ({ schema_version: 1, scope: 'ipc_boundary_only' }),
    get_runtime_status: async (_, call) =>
      runtime ? answer(await runtime(), call) : call.refuse('runtime_not_installed', 'This build has no runtime.'),
    list_projects: async (_, call) => answer(await registry.list(), call),
    async add_project(_, call) {
      if (picker && !picker.aborted) return call.refuse('selection_in_progress', 'A folder is already being chosen.');
      picker = call.signal;
      try {
        const folder = await pickFolder(call.signal);
        if (folder === undefined || call.signal.aborted) return { outcome: 'cancelled' };
        return answer(await registry.add(folder), call);
      } finally {
        if (picker === call.signal) picker = undefined;
      }
    },
    remove_project: async ({ id }, call) => answer(await registry.remove(id), call),
    reset_projects: async (_, call) => answer(await registry.reset(), call),
  };
}

/** The host side of the desktop. It throws if manifest, handlers and grants have drifted apart. */
export function createDesktop(options: DesktopOptions): Desktop {
  const service = createService({ manifest, grants, handlers: createHandlers(options) });
  const guard = createWindowGuard({ app: [options.app] });
  return ({ label, url }, port) => serveChannel(service, port, { caller: { role: guard.isApp(url) ? label : '' } });
}
