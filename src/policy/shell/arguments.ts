import { type Call, shown } from './call.js';
import { type Program, type Role, wordsOf } from './description.js';
import { dropStart, isFromSystem, isUntold, mayBeFlag, oneOf, startOf, type Vague, type Value } from './value.js';

interface Flag {
  readonly roles: readonly Role[];
  /** Its value can only be attached. */
  readonly optional: boolean;
}

/** A flag as it was given. One with two values is given twice. */
export interface GivenFlag {
  readonly name: string;
  readonly role?: Role;
  readonly value?: Value;
  /** Its value is a word of its own after an operand, which BSD programs take for another operand. */
  readonly late?: boolean;
}

const flagTables = new WeakMap<Program, ReadonlyMap<string, Flag>>();

function flagsOf(program: Program): ReadonlyMap<string, Flag> {
  const known = flagTables.get(program);
  if (known) return known;
  const flags = new Map<string, Flag>();
  for (const entry of wordsOf(program.flags)) {
    const [names = '', value] = entry.split('=');
    const roles = value === undefined ? [] : ((value.replace('?', '') || 'text').split(',') as Role[]);
    const flag = { roles, optional: value?.startsWith('?') ?? false };
    if (names.startsWith('--') || program.style === 'words') flags.set(names, flag);
    else for (const letter of names.slice(1)) flags.set(`-${letter}`, flag);
  }
  flagTables.set(program, flags);
  return flags;
}

function isListed(list: string, name: string): boolean {
  for (let at = list.indexOf(name); at >= 0; at = list.indexOf(name, at + 1))
    if ((at === 0 || list.charCodeAt(at - 1) <= 32) && !(list.charCodeAt(at + name.length) > 32)) return true;
  return false;
}

/** A command line, sorted into flags and operands. */
export class Arguments {
  readonly flags: GivenFlag[] = [];
  readonly operands: Value[] = [];
  /** Words that were not understood: unknown flags, and vague words that may be flags. */
  readonly strays: Value[] = [];
  /** How many operands stand before `--`, if it was given. */
  separator: number | undefined;

  /** Whether one of these flags, separated by spaces, was given. */
  has(names: string | true | undefined): boolean {
    if (typeof names !== 'string') return names === true;
    for (const flag of this.flags) if (isListed(names, flag.name)) return true;
    return false;
  }

  /** Whether every flag that was given is one of these. */
  hasOnly(names: string): boolean {
    return this.strays.length === 0 && this.flags.every((flag) => isListed(names, flag.name));
  }

  /** The values of these flags, in the order given. */
  values(names: string): Value[] {
    return this.flags.flatMap(({ name, value }) => (value !== undefined && isListed(names, name) ? [value] : []));
  }
}

class Parser {
  readonly parsed = new Arguments();
  readonly #flags: ReadonlyMap<string, Flag>;
  #next = 0;

  constructor(
    private readonly call: Call,
    private readonly program: Program,
    private readonly words: readonly Value[],
  ) {
    this.#flags = flagsOf(program);
  }

  parse(ordered: boolean): Arguments {
    const { parsed, words } = this;
    while (this.#next < words.length) {
      const word = words[this.#next++] as Value;
      if (parsed.separator !== undefined || (ordered && parsed.operands.length > 0)) parsed.operands.push(word);
      else if (typeof word !== 'string') this.#vague(word);
      else if (word.charCodeAt(0) !== 45 || word.length === 1) parsed.operands.push(word);
      else if (word === '--') parsed.separator = parsed.operands.length;
      else if (word.charCodeAt(1) === 45 || this.program.style === 'words') this.#long(word, word);
      else this.#short(word);
    }
    return parsed;
  }

  #vague(word: Vague): void {
    const whole = !(word.many && isUntold(word));
    const letter = this.program.style === 'words' ? undefined : this.#flags.get(word.start.slice(0, 2));
    if (whole && /^--[\w-]+=/.test(word.start)) this.#long(word, word.start);
    else if (whole && letter?.roles.length === 1 && (word.start.length > 2 || word.pattern))
      this.#take(word.start.slice(0, 2), letter, dropStart(word, 2));
    else if (word.pattern === '-[0-9-]*' && this.#flags.has('-#')) this.parsed.flags.push({ name: '-#' });
    // A negative number is a flag, and then the next word takes its place.
    else if (word.inert === 'number' && this.#flags.has('-#')) this.parsed.operands.push({ ...word, optional: true });
    else {
      if (mayBeFlag(word)) this.#mayBeFlag(word);
      this.parsed.operands.push(word);
    }
  }

  #mayBeFlag(word: Vague): void {
    this.parsed.strays.push(word);
    if (this.program.harmless) return;
    const hint = word.literal && !word.start ? `; write ./${shown(word)}` : '';
    this.call.doubt(`${word.literal ? shown(word) : 'a word that cannot be told'} may be a flag${hint}`);
  }

  #unknown(name: string, word: Value): void {
    this.call.doubt(`the flag ${shown(name)} is not known`);
    this.parsed.strays.push(word);
  }

  #long(word: Value, text: string): void {
    const equals = text.indexOf('=');
    const name = equals < 0 ? text : text.slice(0, equals);
    const flag = this.#flags.get(/^-\d+$/.test(name) && !this.#flags.has(name) ? '-#' : name);
    if (flag && (equals < 0 || flag.roles.length > 0))
      this.#take(name, flag, equals < 0 ? undefined : dropStart(word, equals + 1));
    else this.#unknown(name, word);
  }

  #short(word: string): void {
    for (let at = 1; at < word.length; at++) {
      const own = `-${word[at]}`;
      const name = !this.#flags.has(own) && /\d/.test(own) ? '-#' : own;
      const flag = this.#flags.get(name);
      if (!flag) this.#unknown(own, word);
      else if (flag.roles.length === 0) this.parsed.flags.push({ name });
      else return void this.#take(name, flag, word.slice(at + 1) || undefined);
      this.call.reading.spend();
    }
  }

  #take(name: string, flag: Flag, attached: Value | undefined): void {
    const { parsed } = this;
    if (attached === undefined && (flag.optional || flag.roles.length === 0)) {
      parsed.flags.push({ name });
      return;
    }
    for (const [index, role] of flag.roles.entries()) {
      const own = index > 0 || attached === undefined;
      const value = own ? this.words[this.#next++] : attached;
      parsed.flags.push({ name, role, value, late: own && parsed.operands.length > 0 });
      // Were the table wrong about this flag's taking a value, a flag that acts could hide as one.
      if (own && role === 'text' && !this.program.harmless && !isListed(this.program.instead ?? '', name))
        if (/^--?[a-zA-Z][\w-]*(?:=|$)|^-[a-zA-Z]\S*$/.test(startOf(value ?? '')))
          this.call.doubt(`the value of ${name} looks like a flag`);
      if (!own || typeof value !== 'object' || !(value.many || value.optional)) continue;
      // The flag takes one word. Any others are operands or flags, and with none it takes the word after.
      if (mayBeFlag(value)) this.#mayBeFlag(value);
      else if (value.optional && !this.program.harmless) this.call.doubt(`the value of ${name} may be missing`);
      if (!isFromSystem(value)) parsed.operands.push({ ...(oneOf(value) as Vague), many: true, optional: true });
    }
  }
}

/** Sorts words into flags and operands. An unknown flag makes the call not understood, and the rest is still sorted. */
export function parseArguments(call: Call, program: Program, words: readonly Value[]): Arguments {
  const ordered = program.style === 'ordered' || program.subcommands !== undefined;
  return new Parser(call, program, words).parse(ordered || program.operands?.includes('command') === true);
}
