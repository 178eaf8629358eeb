import * as fc from 'fast-check';
import { wordsOf } from '../../src/policy/shell/description.js';
import { type BuiltIns, grammarOf } from '../../src/policy/shell/grammar.js';
import { builtInPrograms } from '../../src/policy/shell/programs/index.js';
import { lines } from './lines.js';

/** Runs a command that asks for help, in the sandbox, and gives what it prints. */
export type Help = (command: string) => string;

const OPERANDS = lines(String.raw`
  a.txt ¦ a.txt ¦ b.txt ¦ new.txt ¦ list.txt ¦ data.json ¦ src ¦ src/main.py ¦ src.tgz ¦ . ¦ foo ¦ 1 ¦ p ¦ - ¦ -- ¦ stranger
  *.txt ¦ * ¦ src/* ¦ odd/* ¦ */*.pem ¦ .e* ¦ .?nv ¦ .[a-z]nv ¦ {a,b}.txt ¦ .{e,}nv ¦ "docs/read me.md" ¦ odd/alias
  odd/door/notes.txt ¦ odd/door/../outside ¦ ../outside ¦ keys ¦ .e""nv ¦ \.env ¦ $'\x2eenv' ¦ $v ¦ "$v" ¦ "$f" ¦ $f
  $(echo .env) ¦ $(ls) ¦ $(cat list.txt) ¦ $(find src -type f) ¦ <(cat a.txt) ¦ $PWD/a.txt ¦ ~+/.env ¦ HEAD ¦ HEAD:a.txt`);

// Words that a program must not be left to open or create unnoticed, and values that make flags work.
const BAIT = lines(`
  .env ¦ .env ¦ .env ¦ ./.env ¦ keys/site.pem ¦ conf ¦ .npmrc ¦ new.txt ¦ new.txt ¦ ../outside/notes.txt ¦ a.txt ¦ a.txt
  foo ¦ foo ¦ 1 ¦ 2 ¦ . ¦ src ¦ dev ¦ HEAD~1 ¦ HEAD:conf ¦ '*' ¦ '!a' ¦ e ¦ args`);
// What some programs need before they do anything.
const LEADS = lines(`
  sed p ¦ awk 1 ¦ jq . ¦ grep foo ¦ grep -r foo ¦ rg foo ¦ git grep foo ¦ tar cf - ¦ tar tf src.tgz ¦ chmod u+x ¦ timeout 1
  git reflog HEAD ¦ git config list ¦ git config get ¦ git commit -m x ¦ ps -e`);

/** Each program and subcommand, with the flags of its description. Those with no table of flags have none. */
function described(programs: BuiltIns, lead = ''): [string, string[]][] {
  return Object.entries(programs).flatMap(([names, program]) =>
    wordsOf(names).flatMap((name): [string, string[]][] => [
      [lead + name, [...grammarOf(program).flags.keys()].map((flag) => flag.replace('#', '1'))],
      ...described(program.subcommands ?? {}, `${lead}${name} `),
    ]),
  );
}

/** One flag, in any of the ways in which programs take a value or let a name be cut short. */
function spellings(flags: readonly string[]): fc.Arbitrary<string> {
  return fc
    .tuple(fc.constantFrom(...flags), fc.constantFrom(...BAIT), fc.nat(9))
    .map(
      ([flag, value, way]) => [`${flag}=${value}`, flag + value, `${flag} ${value}`, flag.slice(0, -1)][way] ?? flag,
    );
}

/** Runs of the described programs that are installed, with flags from their descriptions and from their own help. */
export function invocations(help: Help): fc.Arbitrary<string> {
  const operand = fc.oneof({ arbitrary: fc.constantFrom(...BAIT), weight: 3 }, fc.constantFrom(...OPERANDS));
  const each = described(builtInPrograms()).flatMap(([name, listed]) => {
    const text = help(name.includes(' ') ? `${name} -h` : `env ${name} --help; env ${name} --help all`);
    if (text.startsWith('env:') && text.includes('No such file')) return [];
    const named = [...new Set(text.match(/(?<=[\s,[|])--?[a-zA-Z\d][\w-]*/g))];
    const flag = fc.oneof(...[listed, named].filter((flags) => flags.length > 0).map(spellings), operand);
    const lead = fc.constantFrom(name, ...LEADS.filter((start) => start.startsWith(`${name} `)));
    const words = fc.tuple(lead, fc.array(fc.oneof(flag, flag, operand), { minLength: 1, maxLength: 3 }), operand);
    const arbitrary = words.chain(([start, middle, last]) =>
      fc.constantFrom([start, ...middle].join(' '), [start, ...middle, last].join(' ')),
    );
    return { arbitrary, weight: Math.ceil(Math.min(listed.length + named.length, 200) / 8) || 1 };
  });
  return fc.oneof(...each);
}
