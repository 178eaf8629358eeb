import type { Call } from './call.js';
import type { QueryLanguage } from './description.js';
import type { Grammar } from './grammar.js';
import { destroysData } from './languages/queries.js';
import { markQueryFiles } from './query-files.js';
import { isFlag, type MatchSetting, matchSubcommand, mayTakeValue, textOf } from './subcommand-pattern.js';
import type { Value } from './value.js';

const REMOTE_FLAG = /^(?:-w|--(?:workdir|entrypoint|names?|path|log-group-name))$/;
const LOCAL_FLAG = /^--[\w-]*(?:config|file|cert|key)/;

function settingOf(call: Call, program: Grammar): MatchSetting {
  return {
    takesValue(name) {
      const flag = program.flags.get(name);
      return flag && flag.roles.length > 0 && !flag.optional;
    },
    spend: (steps) => call.reading.spend(steps),
  };
}

/** The language of the queries that a run takes, if they reach a database that lasts. */
function languageOf({ program }: Grammar, args: readonly Value[]): QueryLanguage | undefined {
  if (args.includes(':memory:')) return undefined;
  // Django and Rails hand their input to the database's own client.
  return program.queries ?? (args[0] === 'dbshell' || args[0] === 'dbconsole' ? 'sql' : undefined);
}

/** The text, among a database client's arguments and input, that destroys data. */
function findDestroyingQuery(call: Call, language: QueryLanguage, args: readonly Value[]): string | undefined {
  const { stdin } = call.launch;
  const texts = stdin === undefined ? args : [...args, stdin];
  // The statement may be attached to its flag, as in `--command=…` and `-e…`.
  const found = texts
    .map(textOf)
    .find((text) => destroysData(language, text.replace(/^(?:--[\w-]+=|-[A-Z]*?[ceQq])/, '')));
  if (found !== undefined) return found;
  // What `printf` prints, a here-document with variables, or a file that was just written is still in the text.
  if (texts.every((text) => typeof text === 'string') && !call.reading.source.includes('.sql')) return undefined;
  const { source } = call.reading;
  call.reading.spend(source.length >> 8);
  const unquoted = source.replace(/\\n|['"]/g, '\n').replace(/(?<=\s)--(?=\w)/g, '');
  return destroysData(language, unquoted) ? 'a statement that destroys data' : undefined;
}

/**
 * Records whether a program, with these arguments, does something irreversible or prints credentials. The program is
 * that of `call` itself, or one that `call` starts.
 */
export function markRisks(call: Call, name: string, program: Grammar, args: readonly Value[]): void {
  const { patterns } = program;
  if (patterns === undefined) return;
  const setting = settingOf(call, program);
  const language = languageOf(program, args);
  const query = language && findDestroyingQuery(call, language, args);
  const words = matchSubcommand(patterns.irreversible, args, setting)?.words ?? program.program.destroys?.(args);
  if (words || query) call.markIrreversible([name, ...(words ?? []), ...(query ? [query] : [])]);
  else if (language) markQueryFiles(call, name, language, args);
  if (matchSubcommand(patterns.printsSecrets, args, setting)) {
    call.doubt('it prints credentials');
    call.effect.printsSecrets = true;
  }
}

/** The arguments that name something in a container or on a server, such as `/app` in `docker exec api ls /app`. */
export function findRemoteWords(call: Call, program: Grammar): ReadonlySet<Value> | undefined {
  if (!program.patterns?.remote.length) return undefined;
  const found = matchSubcommand(program.patterns.remote, call.args, settingOf(call, program));
  if (found === undefined) return undefined;
  const args = call.args.map(textOf);
  // Up to the first word that is certainly an operand, a path may be the value of a flag such as `-v` or `-i`.
  const start = args.findIndex((word, at) => at >= found.end && !isFlag(word) && !mayTakeValue(args[at - 1]));
  const isRemote = (at: number): boolean =>
    start >= 0 && at >= start ? !LOCAL_FLAG.test(args[at - 1] ?? '') : REMOTE_FLAG.test(args[at - 1] ?? '');
  const local = new Set(args.filter((_, at) => !isRemote(at)));
  return new Set(args.filter((word) => word.startsWith('/') && !local.has(word)));
}
