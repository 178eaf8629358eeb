import { messageOf } from '../core/errors.js';
import { type Command, type Io, print, printJson, UsageError } from './command.js';

/** Whether a flag is given. What follows `--` belongs to another program. */
function has(args: readonly string[], flag: string): boolean {
  return (args.includes('--') ? args.slice(0, args.indexOf('--')) : args).includes(flag);
}

/** Gives the exit code of `work`, or prints what it threw and gives 2. `called` is the command whose help is named. */
export async function reporting(
  called: string,
  args: readonly string[],
  io: Io,
  work: () => Promise<number> | number,
): Promise<number> {
  try {
    return await work();
  } catch (error) {
    const { code = 'failed', line, column } = Object(error) as { code?: unknown; line?: number; column?: number };
    const usage = error instanceof UsageError;
    const message = messageOf(error);
    if (has(args, '--json')) printJson(io.stdout, { error: { code: usage ? 'usage' : code, message, line, column } });
    print(io.stderr, `countersign: ${message}`, ...(usage ? [`See: ${called} --help`] : []));
    return 2;
  }
}

/** Runs one command or prints its help, and gives the exit code. Never rejects. */
export function execute(name: string, command: Command, args: readonly string[], io: Io): Promise<number> {
  return reporting(`countersign ${name}`, args, io, () => {
    if (!has(args, '--help') && !has(args, '-h')) return command.run(args, io);
    print(io.stdout, command.help);
    return 0;
  });
}

/** Makes `work` this process's job, and what it gives the exit code. */
export function asProcess(work: (argv: readonly string[], io: Io) => Promise<number>): void {
  // A reader such as `head` may leave early. That is no failure, and the exit code still tells the result.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
    });
  }
  void work(process.argv.slice(2), process).then((code) => {
    process.exitCode = code;
  });
}
