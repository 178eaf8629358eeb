import {
  type ApprovalsCaller,
  approvalsManifest,
  approvalsService,
  type CommandContext,
  createService,
  type Handlers,
  type Port,
  type ServedChannel,
  serveChannel,
} from 'countersign';
import type { Host } from '../core/host.js';
import { manifest } from './manifest.js';

type WindowHandlers = Handlers<typeof manifest.commands, ApprovalsCaller>;

/** The inbox's commands, passed on to the library's own service. */
function inboxHandlers({ gate }: Host): Pick<WindowHandlers, keyof typeof approvalsManifest.commands> {
  const service = approvalsService(gate);
  const calls = Object.keys(approvalsManifest.commands).map((name) => [
    name,
    async (input: unknown, { caller, signal, refuse }: CommandContext<ApprovalsCaller>) => {
      const outcome = await service.call(caller, name, input, { signal });
      return outcome.ok ? outcome.value : refuse(outcome.code, outcome.message);
    },
  ]);
  return {
    ...Object.fromEntries(calls),
    async *watch(input: unknown, { caller, signal, refuse }: CommandContext<ApprovalsCaller>) {
      for await (const item of service.stream(caller, 'watch', input, { signal }))
        yield item.ok ? item.value : refuse(item.code, item.message);
    },
  };
}

/** Serves the window's one channel. Answers that come over it are recorded as `user`'s. */
export function serveWindow(host: Host, port: Port, user: string): ServedChannel {
  const handlers: WindowHandlers = {
    ...inboxHandlers(host),
    async setMode({ thread: id, mode }, { refuse }) {
      const thread = host.threads.get(id);
      if (!thread) return refuse('not_found', 'There is no such conversation.');
      await host.setMode(thread, mode);
      return null;
    },
    async saveSecret({ name, value }, { refuse }) {
      const saved = await host.profile.saveSecret(name, value);
      return saved.ok ? null : refuse('not_saved', saved.message);
    },
    hasSecret: (name) => host.profile.hasSecret(name),
  };
  const grants = { reviewer: Object.keys(handlers) as (keyof WindowHandlers)[] };
  return serveChannel(createService({ manifest, handlers, grants }), port, { caller: { role: 'reviewer', by: user } });
}
