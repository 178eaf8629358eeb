import { join } from 'node:path';
import {
  type CommandContext,
  createGate,
  createService,
  definePolicy,
  type Handlers,
  localApprovals,
  type Store,
  verifyAudit,
} from 'countersign';
import { listenSocket, openSqlite, type SocketServer, type SqliteFile } from 'countersign/node';
import { readConfig } from '../config.js';
import { must, OrcrError } from '../errors.js';
import { type Agent, manifest } from '../protocol.js';
import { readTranscript } from './completion.js';
import { select } from './names.js';
import { Registry } from './registry.js';
import { Supervisor } from './supervisor.js';

type Commands = Handlers<typeof manifest.commands>;
type Handler = (input: never, context: CommandContext) => unknown;

async function commands(store: Store, registry: Registry, supervisor: Supervisor, stop: () => void): Promise<Commands> {
  const gate = createGate({ policy: definePolicy({}), store });
  // Nobody should be asked about what a lost agent wanted.
  for (const id of await registry.load()) must(await gate.conversation({ id, mode: 'plan' }).cancel());
  const desk = localApprovals(gate, { by: 'owner' });
  const find = (targets: readonly string[], token: string | undefined): Agent[] =>
    targets.flatMap((target) => select(registry.all(), target, supervisor.caller(token)?.agent));
  const uuidsOf = (targets: readonly string[], token: string | undefined): string[] => {
    const missing = targets.find((target) => find([target], token).length === 0);
    if (missing !== undefined) throw new OrcrError('not_found', `No agent matches ${missing}.`);
    return [...new Set(find(targets, token).map(({ uuid }) => uuid))];
  };

  return {
    'agent.run': (request) => supervisor.run(request),
    'agent.ls': ({ targets, caller }) => find(targets, caller),
    async 'agent.wait'({ targets, caller, timeoutMs }, { signal }) {
      const late = new AbortController();
      const timer = timeoutMs && setTimeout(() => late.abort(), timeoutMs).unref();
      const settled = await registry.settled(uuidsOf(targets, caller), AbortSignal.any([signal, late.signal]));
      clearTimeout(timer);
      return settled;
    },
    async 'agent.kill'({ targets, caller }) {
      const uuids = uuidsOf(targets, caller).filter((uuid) => registry.get(uuid).status !== 'ended');
      if (uuids.length === 0) throw new OrcrError('ended', 'Every agent that matches has already ended.');
      await supervisor.kill(uuids);
      return uuids.map((uuid) => registry.get(uuid));
    },
    'agent.logs'({ target, caller }) {
      if (target.includes('*')) throw new OrcrError('invalid_request', 'Name one agent, with no wildcard.');
      return readTranscript(registry.get(uuidsOf([target], caller)[0] as string));
    },
    'gate.shell': ({ caller, command }, { signal }) => supervisor.shell(caller, command, signal),
    'review.list': async (input) => must(await desk.call('list', input)).value,
    'review.get': async (input) => must(await desk.call('get', input)).value,
    'review.reveal': async (input) => must(await desk.call('reveal', input)).value,
    'review.answer': async (input) => must(await desk.call('answer', input)).value,
    audit: async ({ after }) => [...(await store.records('', { after, limit: 500 }))],
    'audit.verify': async () => ({ ...must(await verifyAudit(store)) }),
    'server.status': () => ({ pid: process.pid, ...supervisor.admission.usage() }),
    'server.stop': stop,
  };
}

/** Sends an `OrcrError` to the caller as a refusal. Any other error stays on the server. */
function refusing(handlers: Commands): Commands {
  const wrap =
    (handler: Handler): Handler =>
    async (input, context) => {
      try {
        return await handler(input, context);
      } catch (error) {
        if (error instanceof OrcrError) return context.refuse(error.reason, error.message);
        throw error;
      }
    };
  return Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, wrap(handler)])) as Commands;
}

/** Becomes the one server of a home. Gives `undefined` if another already is. */
export async function serve(home: string): Promise<SocketServer | undefined> {
  let store: SqliteFile | undefined;
  let supervisor: Supervisor | undefined;
  const server = await listenSocket({
    home,
    name: 'orcr',
    caller: { role: 'owner' },
    async start() {
      const config = readConfig(home);
      store = openSqlite(join(home, 'orcr.db'));
      const registry = new Registry(store);
      supervisor = new Supervisor({ home, config, store }, registry);
      const handlers = refusing(await commands(store, registry, supervisor, stop));
      return createService({ manifest, handlers, grants: { owner: Object.keys(handlers) as (keyof Commands)[] } });
    },
    async stop() {
      await supervisor?.kill();
      store?.close();
    },
  });
  function stop(): void {
    if (server.ok) void server.close();
  }
  if (!server.ok && server.code === 'server_start_failed') readConfig(home); // Throws the finer `config_invalid`.
  return !server.ok && server.code === 'already_running' ? undefined : must(server);
}
