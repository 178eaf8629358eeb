import type { Effect, PathEffect } from '../effect.js';
import { placeOf } from './access.js';
import type { Call } from './call.js';
import type { QueryLanguage } from './description.js';
import { textOf } from './subcommand-pattern.js';
import type { Value } from './value.js';

const QUERY_FILE = { sql: /\.(?:[cp]?sql|ddl)(?:\.\w+)?$/i, mongo: /\.[cm]?js$/, redis: /\.redis$/ } as const;
/** A client's own command that runs a file, as in `psql -c '\i a'` and `sqlite3 db '.read a'`. */
const INCLUDE = /^[ \t]*(?:\\(?:ir?|include\w*|\.)|\.read|source)[ \t]+['"]?([^\s;'"]+)/gim;
const PRINTS_ITS_ARGUMENTS = /^(?:echo|printf|yes)$/;
const OUTPUT_FLAG = /^(?:-[oL]|--(?:out|log|result|tee)[\w-]*)$/;

/** The files that text for a database client tells it to run. */
export const includedFiles = (text: string): string[] => [...text.matchAll(INCLUDE)].map(([, file]) => file as string);

function filesAmong(name: string, language: QueryLanguage, args: readonly Value[]): string[] {
  const words = args.map(textOf);
  return words.flatMap((word, at) => {
    const [, flag = words[at - 1] ?? '', value = ''] = /^(?:(--[\w-]+(?==)|-[cef](?=.))=?)?(.*)/s.exec(word) ?? [];
    if (value === '-' || OUTPUT_FLAG.test(flag)) return [];
    if (flag === '--file' || (/^-[1a-zA-Z]*f$/.test(flag) && name === 'psql')) return [value];
    return /\s/.test(value) || !QUERY_FILE[language].test(value) ? includedFiles(value) : [value];
  });
}

/** The reads that may be a client's input: its redirects, or files of queries that come before it in a pipe. */
function filesInInput({ reading, launch: { stdin }, index }: Call, language: QueryLanguage): PathEffect[] {
  if (typeof stdin === 'string') return [];
  const opens = (effect: Effect): effect is PathEffect => effect.kind === 'read' && !effect.namesOnly;
  if (stdin === undefined) return reading.inputFiles.filter(opens);
  const before = reading.effects.slice(0, index);
  return before.filter(opens).filter(({ path }) => QUERY_FILE[language].test(path ?? ''));
}

/** Whether a client with no statement among its arguments reads what another program prints, which cannot be checked. */
function runsUnseenInput({ reading, launch: { stdin }, index }: Call, args: readonly Value[]): boolean {
  // A connection string, such as `host=a dbname=b`, is no statement.
  if (typeof stdin !== 'object' || args.some((word) => /^(?!\w+=)\S*\s/.test(textOf(word)))) return false;
  // The statements of a here-document, or of `echo`, have been searched in the command's text.
  if (reading.source.includes('<<')) return false;
  const before = reading.effects.findLast((effect, at) => at < index && effect.kind === 'run');
  return before?.kind === 'run' && !PRINTS_ITS_ARGUMENTS.test(before.argv[0] ?? '');
}

/** A file of queries may destroy anything, so running one is irreversible until the disk check has read it. */
export function markQueryFiles(call: Call, name: string, language: QueryLanguage, args: readonly Value[]): void {
  const { effect, folders, launch, reading } = call;
  if (effect.status === 'understood') return;
  reading.spend((call.index + (effect.irreversible?.length ?? 0)) >> 6);
  const named = [...filesAmong(name, language, args), ...includedFiles(textOf(launch.stdin ?? ''))];
  const input = filesInInput(call, language);
  if (named.length + input.length === 0) {
    if (runsUnseenInput(call, args)) call.markIrreversible([name, 'with its input']);
    return;
  }
  // A runner may start several clients.
  const earlier = effect.irreversible ? effect.queryFiles : { language, paths: [] };
  call.markIrreversible([
    name,
    ...named.filter((file) => !file.includes('\0')),
    ...input.map(({ path }) => path ?? 'with its input'),
  ]);
  // In a container or on a server, the same name is another file.
  const isHere = (file: string): boolean => call.remoteWords === undefined && !file.includes('\0');
  const paths = [
    ...named.flatMap((file) =>
      folders.map((from) => (isHere(file) ? placeOf(reading.reader.paths, file, from).path : null)),
    ),
    ...input.map(({ path, glob, tree }) => (glob || tree ? null : path)),
  ];
  if (earlier?.language === language && paths.every((path) => path !== null))
    effect.queryFiles = { language, paths: [...earlier.paths, ...paths] };
}
