import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { withSlashes } from '../../proposals/workspace/system.node.js';
import { readArguments } from '../command.js';
import { HOOK_OPTIONS, type HookValues, holds, mapPaths } from '../hook/settings.js';
import { optionWords, quoted, wordsOf } from '../hook/shell-words.js';
import { ownProgram } from '../own-program.js';

/** How a product starts the hook, in the project's folder: the program, `hook`, the product's name, and options. */
export type Launch = readonly string[];

const PROGRAM = /(?:^|\/)countersign(?:@[^/]*)?$|\/dist\/cli\.cjs$/;

/** The project's own copy of the program if it has one, by a path that also holds in a teammate's checkout. */
function programFor(root: string): string {
  for (let folder = root; folder !== dirname(folder); folder = dirname(folder)) {
    const program = join(folder, 'node_modules/countersign/dist/cli.cjs');
    if (existsSync(program)) return withSlashes(relative(root, program));
  }
  return withSlashes(ownProgram());
}

/** The launch for these options, whose paths are absolute. They are written from the project or from `~` if they can be. */
export function launchOf(product: string, values: HookValues, root: string): Launch {
  const portable = mapPaths(values, (path) => {
    if (holds(root, path)) return withSlashes(relative(root, path)).replace(/^[-~]/, './$&') || '.';
    return withSlashes(holds(homedir(), path) ? `~/${relative(homedir(), path)}` : path);
  });
  return [programFor(root), 'hook', product, ...optionWords(portable)];
}

/** The launch in a shell command, whether `install` or a person wrote it. */
export function launchIn(command: string): Launch | undefined {
  const words = wordsOf(command).map((word) => word.replace(/^\$\{?(?:CLAUDE|GEMINI)_PROJECT_DIR\}?(?=\/|$)/, '.'));
  const start = words.findIndex((word, index) => PROGRAM.test(word) && words[index + 1] === 'hook');
  if (start < 0) return undefined;
  const end = words.findIndex((word, index) => index > start && /^(?:[|&;<>]|\d>)/.test(word));
  return words.slice(start, end < 0 ? undefined : end).map((word) => word.replace(/^\$\{?HOME\}?\//, '~/'));
}

/** The commands that only start the hook, or act on its failure. A number is the end of `>&2`. */
const AROUND_LAUNCH =
  /^(?:(?:cd|echo|exit|true|\d)(?: |$)|sh -c echo "Countersign could not |grep -qv <task-notification>$|$)/;

/** A command that a person joined to the launch, and that would be lost if the handler were replaced or removed. */
export function commandBesideLaunch(command: string): string | undefined {
  const parts: string[][] = [[]];
  for (const word of wordsOf(command.replaceAll('\n', ';'))) {
    if (/^[|&;]+$/.test(word)) parts.push([]);
    else if (!/^[{}]$/.test(word)) parts.at(-1)?.push(word);
  }
  return parts.find((words) => !launchIn(quoted(words)) && !AROUND_LAUNCH.test(words.join(' ')))?.join(' ');
}

/** The options of a launch. Throws a `UsageError` for one that the hook would refuse. */
export const valuesOf = (launch: Launch): HookValues => readArguments(launch.slice(3), HOOK_OPTIONS, 0).values;

/** Whether a launch's program is there. One that is named without a path is left to the shell. */
export const hasProgram = ([program = '']: Launch, root: string): boolean =>
  !program.includes('/') || existsSync(resolve(root, program.replace(/^~(?=\/)/, homedir)));
