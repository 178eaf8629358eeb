import { messageOf } from '../core/errors.js';
import { type Command, type Io, print, printJson, UsageError } from './command.js';

/** Each command is loaded only when it is called, so that a hook starts about as fast as Node does. */
const COMMANDS: Readonly<Record<string, readonly [summary: string, load: () => Promise<Command>]>> = {
  init: ['Write a first policy file, or import Claude Code settings', () => import('./commands/init.js')],
  check: ['Explain the verdict on one command, path or URL', () => import('./commands/check.js')],
  test: ['Test a policy against a file of cases, and lint it', () => import('./commands/test.js')],
  diff: ['Tell whether a change to a policy widens anything', () => import('./commands/diff.js')],
  approvals: ['List and answer the requests in a SQLite store', () => import('./commands/approvals.js')],
  audit: ["List or verify a SQLite store's audit trail", () => import('./commands/audit.js')],
  redact: ['Copy standard input to standard output, without its secrets', () => import('./commands/redact.js')],
  hook: ['Answer a Claude Code hook request', () => import('./commands/hook.js')],
  mcp: ['Put a stdio MCP server behind a policy', () => import('./commands/mcp.js')],
};

function overview(): string {
  const rows = Object.entries(COMMANDS).map(([name, [summary]]) => `  ${name.padEnd(11)}${summary}`);
  const footer = 'Each command takes --help and --json. Exit code 2 always means that it could not do its job.';
  return ['Usage: countersign <command> [options]', '', ...rows, '', footer].join('\n');
}

async function load(name: string): Promise<Command> {
  const entry = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (entry) return entry[1]();
  const { suggest } = await import('../policy/problem.js');
  throw new UsageError(`There is no command named ${name}. ${suggest(name, Object.keys(COMMANDS))}`);
}

function report(error: unknown, hint: string, json: boolean, io: Io): void {
  const { code = 'failed', line, column } = Object(error) as { code?: unknown; line?: number; column?: number };
  const usage = error instanceof UsageError;
  if (json) printJson(io.stdout, { error: { code: usage ? 'usage' : code, message: messageOf(error), line, column } });
  print(io.stderr, `countersign: ${messageOf(error)}`, ...(usage ? [`See: ${hint} --help`] : []));
}

/** Runs a command line, and gives its exit code. Never rejects. */
export async function dispatch(argv: readonly string[], io: Io): Promise<number> {
  const [name, ...args] = argv;
  // What follows `--` belongs to another program.
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  let hint = 'countersign';
  try {
    if (name === undefined || ['help', '--help', '-h'].includes(name)) {
      print(name ? io.stdout : io.stderr, args[0] ? (await load(args[0])).help : overview());
      return name ? 0 : 2;
    }
    if (name === '--version') {
      const { createRequire } = await import('node:module');
      print(io.stdout, createRequire(import.meta.url)('countersign/package.json').version);
      return 0;
    }
    const command = await load(name);
    hint += ` ${name}`;
    if (!own.includes('--help') && !own.includes('-h')) return await command.run(args, io);
    print(io.stdout, command.help);
    return 0;
  } catch (error) {
    report(error, hint, own.includes('--json'), io);
    return 2;
  }
}
