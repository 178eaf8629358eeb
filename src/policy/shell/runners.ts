import { DELETE, READ, readEnvironment, withTree } from './access.js';
import type { Call } from './call.js';
import type { Grammar, Table } from './grammar.js';
import { markRisks } from './risks.js';
import { isFlag, mayTakeValue } from './subcommand-pattern.js';
import { isLauncher, MAX_GUESSES } from './unknown.js';
import { baseName, outlineOf, startOf, toWords, UNKNOWN, type Value } from './value.js';

/** Programs whose arguments are names, patterns and files, and never a command. */
const TAKES_NO_COMMAND =
  /^(?:echo|printf|[ef]?grep|rg|ls|cat|git|man|tldr|help|which|type|apt(?:-\w+)?|dnf|yum|apk|brew|pacman|pip[\d.]*|g?make|go|mvnw?|gradlew?|pytest|unittest|jest|vitest|mocha|rspec|phpunit|ctest|tsc|eslint|prettier|ruff|black|mypy|shellcheck|n?vim?|nano|code|zip|gcc|g\+\+|clang|bazel|create-[\w-]+|venv|virtualenv)$/;
const PACKAGE_MANAGER =
  /^(?:npm|npx|pnpm|yarn|bun|deno|uv|pipx|poetry|pdm|conda|mamba|bundle|gem|cargo|dotnet|mise|asdf)$/;
const NAMES_PACKAGES =
  /^(?:i|install|create|add|remove|uninstall|update|upgrade|view|info|why|ls|list|search|pip|test|t|build)$/;
/** These take a script, whose own arguments follow. Their `-c` and `-e` take code that is not a shell's. */
const INTERPRETER = /^(?:python[\d.]*|node|tsx|php|ruby|perl)$/;
const SHELL = /^(?:ba|da|z)?sh$/;
const WRAPPER = /^(?:sudo|doas|env|xargs|time|timeout|nice|nohup|exec|command)$/;
/** The words with which a described service starts a command: `heroku run`, `fly ssh console`, `docker exec`. */
const STARTS_COMMAND = /^(?:run|exec|ssh|--)$/;
/** Programs whose names are also everyday arguments, as in `./server.sh shutdown`. */
const EVERYDAY_WORD = /^(?:reboot|shutdown|halt|poweroff|init)$/;
/** This one deploys when it is given no arguments, and is also a common name for a script or a folder. */
const DEPLOYS_BARE = /^(?:vercel|vc)$/;
/** These are also common arguments of a script, wherever they stand. */
const COMMON_ARGUMENT = /^(?:np|https?)$/;
const STARTS_PACKAGE = /^(?:exec|dlx|x|--)$/;
const REACHES_SERVER = /^(?:ssh|kubectl|oc|fly|flyctl)$/;
/** Flags whose value is prose or a pattern: any long one that does not speak of a command, `-m` and `-k`. */
const TEXT_FLAG = /^(?:-[mk]|--(?!.*(?:command|cmd|run|exec|shell|script))[\w-]+)$/;
/** A package manager's options whose value is a name. After its other flags, a word may be the program. */
const NAMING_OPTION =
  /^(?:-[CFnp]|--(?:filter|group|extra|with|package|project|dir\w*|cwd|prefix|name)|(?:--)?workspace)$/;
const COMMAND_FLAG = /^(?:-c|--(?:command|run|exec))$/;
const SCRIPT_FLAG = /^(?:-[a-z]*c|--command)$/;
const SHELL_WORD = /(?:'[^']*'|"[^"]*"|[^\s;&|'"])+|[;&|\n]/g;
const PLAIN_NAME = /^[a-z\d_-]*$/;
const MAX_DEPTH = 3;

/** A program's name without its folder, version or tag: `prisma` for `.bin/prisma`, `prisma@6` and `@prisma/cli`. */
function nameOf(word: string): string {
  if (PLAIN_NAME.test(word)) return word;
  const base = baseName(word.replace(/^@([\w-]+)\/cli\b/, '$1'));
  return base.replace(/^\w+#|(?<=.)[@:].*|(?<=^mkfs)\..*|\.(?:exe|cmd|bat)$/gs, '');
}

const namesPackages = (name: string, subcommand: Value = ''): boolean =>
  PACKAGE_MANAGER.test(name) && NAMES_PACKAGES.test(startOf(subcommand));
const takesNoCommand = (name: string, next: Value | undefined): boolean =>
  TAKES_NO_COMMAND.test(name) || namesPackages(name, next);

/** Whether a program may run a command given in its arguments. An unknown program may. */
function mayBeRunner(name: string, args: readonly Value[], program: Grammar | undefined): boolean {
  if (name === 'git') return isLauncher(name, args);
  if (takesNoCommand(name, args[0])) return false;
  if (program === undefined || INTERPRETER.test(name) || SHELL.test(name) || PACKAGE_MANAGER.test(name)) return true;
  if (program.patterns === undefined) return false;
  return name === 'ssh' || args.some((word) => STARTS_COMMAND.test(startOf(word)));
}

/** Splits a short script into commands by quotes and separators alone, since it is only a guess that it is a script. */
function commandsOf(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const word of script.match(SHELL_WORD) ?? []) {
    const command = commands.at(-1) as string[];
    if (/^[;&|\n]$/.test(word)) commands.push([]);
    else if (command.length > 0 || !/^(?:\w+=|(?:then|do|else)$)/.test(word))
      command.push(word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
  }
  return commands;
}

/** Looks for the commands that one call may start. */
class Search {
  #guesses = 0;

  constructor(
    private readonly call: Call,
    private readonly programs: Table,
  ) {}

  /** Goes through a runner's arguments, any of which may be the name of the program that it starts. */
  inArguments(runner: string, args: readonly Value[], depth: number): void {
    const isKnown = isLauncher(runner, args) || WRAPPER.test(runner) || SHELL.test(runner);
    const isToolchain = INTERPRETER.test(runner) || PACKAGE_MANAGER.test(runner);
    const runsScript = isToolchain || SHELL.test(runner) || runner.includes('.');
    const separator = args.lastIndexOf('--');
    let takesCode = INTERPRETER.test(runner);
    let expectsProgram = true;
    for (let at = 0; at < args.length; at++) {
      const value = args[at] as Value;
      const before = startOf(args[at - 1] ?? '');
      const text = outlineOf(value);
      const attached = text.startsWith('--') ? /^(--[\w-]+)=(.*)/s.exec(text) : null;
      const flag = attached?.[1] ?? before;
      const word = attached?.[2] ?? text;
      if (isFlag(word)) continue;
      if (/\s/.test(word)) {
        if (takesCode || TEXT_FLAG.test(flag)) continue;
        this.inScript(word, depth + 1, isKnown);
        if (depth === 0 && (runner === 'ssh' || SCRIPT_FLAG.test(flag))) this.readScript(word);
        continue;
      }
      if (value !== word || word === '') continue;
      const name = nameOf(word);
      const mayBeValue = mayTakeValue(before) && !COMMAND_FLAG.test(before);
      // A profile or a container may be called `git` or `test`.
      const mayBeName = at < separator || (isToolchain ? NAMING_OPTION.test(before) : mayBeValue || before === 'exec');
      if (!mayBeName && namesPackages(runner, word) && !args.includes('exec', at)) return;
      this.#guess(word, name, args, at, depth);
      if (name === 'git') this.#examineGit(args, at);
      const isCommon = COMMON_ARGUMENT.test(name) || (DEPLOYS_BARE.test(name) && at === args.length - 1);
      const isOnlyName = EVERYDAY_WORD.test(name)
        ? runsScript || mayBeValue
        : isCommon && runsScript && !expectsProgram && !STARTS_PACKAGE.test(before);
      if (!isOnlyName) this.#examine(name, args, at);
      if (!mayBeName && takesNoCommand(name, args[at + 1])) return;
      takesCode ||= INTERPRETER.test(name);
      const mayBeProgram = STARTS_COMMAND.test(before) || (this.call.remoteWords !== undefined && !mayBeValue);
      if (mayBeProgram && at === args.length - 1 && /^(?:print)?env$/.test(name))
        readEnvironment(this.call.reading, this.call.index);
      // `rm` is also a subcommand of many programs.
      if (runner === 'ssh' || /^(?:--|run|exec|sudo)$/.test(before) || name !== 'rm')
        this.#examineFiles(name, args, at);
      if (!mayBeValue) expectsProgram = isLauncher(name, []) || (expectsProgram && word.includes('='));
    }
  }

  /** Searches text that a runner may pass to a shell. Unless `isSure` is set, it may just be a sentence. */
  inScript(script: string, depth: number, isSure: boolean): void {
    if (depth > MAX_DEPTH) return;
    this.call.reading.spend(1 + (script.length >> 6));
    for (const words of commandsOf(script)) {
      const [first, ...args] = words;
      if (first === undefined) continue;
      const name = nameOf(first);
      this.#guess(first, name, words, 0, depth);
      this.#examine(name, words, 0);
      if (isSure) this.#examineFiles(name, words, 0);
      if (isSure && name === 'git') this.#examineGit(words, 0);
      const isRunner = (isSure || isLauncher(name, args)) && mayBeRunner(name, args, this.programs.get(name));
      if (isRunner || WRAPPER.test(name) || SHELL.test(name)) this.inArguments(name, args, depth);
    }
  }

  /** Reads in full a script that a shell in a container or on a server runs, to follow its pipes and redirects. */
  readScript(script: string): void {
    const { reading } = this.call;
    this.#takeRisks(() => reading.reader.script(reading, script));
  }

  /** Keeps only the risks of the commands that `read` finds. Where they would run is not known. */
  #takeRisks(read: () => void): void {
    const { call } = this;
    const { effects, placements } = call.reading;
    const [effectCount, placementCount] = [effects.length, placements.length];
    read();
    placements.length = placementCount;
    for (const effect of effects.splice(effectCount)) {
      // As with a remote path among the arguments, `/app/.env` is judged as a file of the project.
      if (effect.kind === 'read' && effect.path && effect.of !== undefined && !effect.namesOnly && !effect.tree)
        call.touch(READ, effect.path.startsWith('/proc/') ? effect.path : `./${effect.path}`);
      if (effect.kind !== 'run') continue;
      if (effect.status === 'destructive') call.doubt(effect.why ?? '', effect.status);
      if (effect.irreversible) call.markIrreversible(effect.irreversible);
      if (effect.printsSecrets) call.effect.printsSecrets = true;
    }
  }

  #examine(name: string, words: readonly Value[], at: number): void {
    const program = this.programs.get(name);
    if (program?.patterns === undefined) return;
    this.call.reading.spend(1 + (words.length >> 4));
    markRisks(this.call, name, program, words.slice(at + 1));
  }

  /** A runner's `rm -r` or `rimraf` deletes a tree on a server permanently, and otherwise one that path rules judge. */
  #examineFiles(name: string, words: readonly Value[], at: number): void {
    if (name !== 'rm' && name !== 'rimraf') return;
    const { call } = this;
    call.reading.spend(1 + (words.length >> 4));
    const args = words.slice(at + 1);
    const recursive = args.map(startOf).filter((word) => /^(?:-[a-z]*r|--recursive$)/i.test(word));
    if (REACHES_SERVER.test(call.name)) {
      if (recursive.length > 0) call.markIrreversible([name, ...recursive]);
    } else if (!/^(?:docker|podman|nerdctl|heroku|git)/.test(call.name)) {
      const access = recursive.length > 0 || name === 'rimraf' ? withTree(DELETE, {}) : DELETE;
      for (const word of args)
        if (!isFlag(startOf(word))) call.touch(access, startOf(word).includes('$') ? UNKNOWN : word);
    }
  }

  /** Git that is destructive by its words is so behind a runner too. */
  #examineGit(words: readonly Value[], at: number): void {
    const { call } = this;
    if (call.name === 'git') return;
    call.reading.spend(1 + (words.length >> 4));
    this.#takeRisks(() => call.start(['git', ...words.slice(at + 1)], undefined));
  }

  /**
   * Records a possible command for `ask` and `deny` rules. The number of guesses is limited, but what follows `--`
   * always counts.
   */
  #guess(word: string, name: string, words: readonly Value[], at: number, depth: number): void {
    const { call } = this;
    const followsSeparator = words[at - 1] === '--' && words.indexOf('--') === at - 1;
    // `guessCommands` has taken the first words of a known launcher.
    if (depth === 0 && at < MAX_GUESSES && isLauncher(call.name, call.args)) return;
    if (!followsSeparator && ++this.#guesses > 2 * MAX_GUESSES) return;
    const rest = toWords(words.slice(at + 1));
    call.alias('mayRun', [word, ...rest]);
    if (name !== word) call.alias('mayRun', [name, ...rest]);
  }
}

/** Finds the commands that a program which is not understood may start, so that no runner hides one. */
export function searchRunner(call: Call, programs: Table): void {
  const { args, launch } = call;
  // `prisma@6` and `prisma.cmd` are prisma.
  const name = nameOf(call.name);
  const program = programs.get(name);
  if (program && name !== call.name) markRisks(call, name, program, args);
  if (!mayBeRunner(name, args, program)) return;
  const search = new Search(call, programs);
  search.inArguments(name, args, 0);
  const readsScript = name === 'ssh' || args.some((word) => SHELL.test(baseName(startOf(word))));
  if (!readsScript || launch.stdin === undefined) return;
  search.inScript(outlineOf(launch.stdin), 1, true);
  search.readScript(outlineOf(launch.stdin));
}
