import { refuse } from 'countersign';
import { approvalsService, createService, type Port, type ServedChannel, serveChannel } from 'countersign/transport';
import type { Host } from '../core/host.js';
import { manifest } from './manifest.js';

/** Serves the window's one channel. Answers that come over it are recorded as `user`'s. */
export function serveWindow({ gate, threads, profile, setMode }: Host, port: Port, user: string): ServedChannel {
  const service = createService({
    manifest,
    grants: { reviewer: 'all' },
    handlers: {
      ...approvalsService(gate).handlers,
      setMode({ thread: id, mode }) {
        const thread = threads.get(id);
        return thread ? setMode(thread, mode) : refuse('not_found', 'There is no such conversation.');
      },
      saveSecret: ({ name, value }) => profile.secrets.set(name, value),
      hasSecret: (name) => profile.secrets.has(name),
    },
  });
  return serveChannel(service, port, { caller: { role: 'reviewer', by: user } });
}
