import { parseArgs } from 'node:util';
import { redact, showInvisible, type Untrusted } from 'countersign';
import { terminalApprover } from 'countersign/node';
import { askWaiting } from 'countersign/transport';
import { defaultHome } from '../config.js';
import { must, OrcrError } from '../errors.js';
import { type Agent, OWNER } from '../protocol.js';
import { serve } from '../server/server.js';
import { failureOf, Orcr } from './orcr.js';

const USAGE = `Usage: orcr run|ask <prompt> --name <name> | --path <path>
                [--provider <name>] [--cwd <dir>] [--read-only] [--profile <name>] [--timeout 10m]
       orcr ls [<target>...] | wait <target>... [--timeout 10m] | kill <target>... | logs <target>
       orcr review | audit [verify] | server start|status|stop
A target is a uuid, a path, or a pattern with * and **. Errors go to standard error, as JSON.`;

const text = { type: 'string' } as const;
const flag = { type: 'boolean' } as const;
const OPTIONS = { name: text, path: text, provider: text, cwd: text, profile: text, timeout: text, 'read-only': flag };
const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function duration(given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  const [, count, unit = ''] = /^([1-9]\d*)(ms|s|m|h|d)$/.exec(given) ?? [];
  if (!count) throw new OrcrError('invalid_request', 'A timeout is a whole number and one of ms, s, m, h and d.');
  return Number(count) * (UNITS[unit] as number);
}

/** What was typed is used or refused: `orcr server start --read-only` must not look as if it bound anything. */
function checkArguments(command: string, options: string[], words: string[]): void {
  const launches = command === 'run' || command === 'ask';
  const unused = launches ? undefined : options.find((option) => command !== 'wait' || option !== 'timeout');
  if (unused) throw new OrcrError('invalid_request', `orcr ${command} does not take --${unused}.`);
  if ((launches || ['wait', 'kill', 'logs'].includes(command)) && words.length === 0)
    throw new OrcrError('invalid_request', `orcr ${command} needs a ${launches ? 'prompt' : 'target'}.`);
  if (command === 'review' && words.length > 0) throw new OrcrError('invalid_request', 'orcr review takes no target.');
}

const print = (value: unknown): void => console.log(showInvisible(JSON.stringify(value)));
const show = (answer: Untrusted): void => console.log(showInvisible(redact(answer.unsafeText()).text.trimEnd()));

/** Blocked comes before dead, and dead before still at work. */
function exitOf(agents: readonly Agent[]): number {
  if (agents.some(({ status }) => status === 'blocked')) return 4;
  if (agents.some((agent) => agent.status === 'ended' && failureOf(agent))) return 5;
  return agents.some(failureOf) ? 3 : 0;
}

async function main(): Promise<void> {
  const help = { type: 'boolean', short: 'h' } as const;
  const { values, positionals } = parseArgs({ options: { ...OPTIONS, help }, allowPositionals: true });
  const { timeout, 'read-only': readOnly, help: wantsHelp, ...rest } = values;
  if (wantsHelp || positionals.length === 0) return console.log(USAGE);
  const options = { ...rest, readOnly, timeoutMs: duration(timeout) };
  const [verb, ...words] = positionals;
  const command = verb === 'server' || verb === 'audit' ? positionals.join(' ') : verb;
  checkArguments(command ?? '', Object.keys(values), words);
  if (command === 'server start') {
    const server = await serve(defaultHome());
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => server?.close());
    return print({ status: server ? 'started' : 'already_running' });
  }
  const actions: Record<string, (orcr: Orcr) => Promise<void>> = {
    run: async (orcr) => print(await orcr.run(words.join(' '), options)),
    ask: async (orcr) => show(await orcr.ask(words.join(' '), options)),
    logs: async (orcr) => show(await orcr.logs(words.join(' '))),
    ls: async ({ client, caller }) =>
      must(await client.call('agent.ls', { caller, targets: words.length ? words : ['/**'] })).value.forEach(print),
    kill: async ({ client, caller }) =>
      must(await client.call('agent.kill', { caller, targets: words })).value.forEach(print),
    async wait(orcr) {
      const agents = await orcr.wait(words, options.timeoutMs);
      agents.forEach(print);
      process.exitCode = exitOf(agents);
    },
    async review({ client }) {
      if (!process.stdin.isTTY || !process.stderr.isTTY) throw new OrcrError('invalid_request', 'It needs a terminal.');
      must(await askWaiting(client, terminalApprover({ by: OWNER }))).answers.forEach(must);
    },
    async audit({ client }) {
      for (let after: number | undefined = 0; after !== undefined; ) {
        const page: { seq: number }[] = must(await client.call('audit', { after })).value;
        page.forEach(print);
        after = page.at(-1)?.seq;
      }
    },
    'audit verify': async ({ client }) => print(must(await client.call('audit.verify')).value),
    'server status': async ({ client }) => print(must(await client.call('server.status')).value),
    'server stop': async ({ client }) => void must(await client.call('server.stop')),
  };
  const action = new Map(Object.entries(actions)).get(command ?? '');
  if (!action) throw new OrcrError('invalid_request', 'There is no such command. See orcr --help.');
  const orcr = await Orcr.connect({ start: verb !== 'server' });
  await action(orcr).finally(() => orcr.client.close());
}

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

await main().catch((thrown: NodeJS.ErrnoException) => {
  const fallback = thrown.code?.startsWith('ERR_PARSE_ARGS') ? 'invalid_request' : 'server_error';
  const { code, reason, message, exit } =
    thrown instanceof OrcrError ? thrown : new OrcrError(fallback, thrown.message);
  console.error(showInvisible(JSON.stringify({ error: { code, reason, message } })));
  process.exitCode = exit;
});
