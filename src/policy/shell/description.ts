import * as z from 'zod/mini';

/** What a program does with an operand, or with a flag's value. {@link Program} explains each. */
const ROLES = [
  'text',
  'read',
  'list',
  'write',
  'edit',
  'delete',
  'url',
  'folder',
  'command',
  'include',
  'exclude',
  'exclude-folder',
  'sed',
  'awk',
  'jq',
  'unknown',
] as const;

/** One of {@link ROLES}. */
export type Role = (typeof ROLES)[number];

/** The languages in which a database client takes commands. */
const QUERY_LANGUAGES = ['sql', 'redis', 'mongo'] as const;

/** One of {@link QUERY_LANGUAGES}. */
export type QueryLanguage = (typeof QUERY_LANGUAGES)[number];

/**
 * How one program, or one of its subcommands, reads its arguments. Anything that is not listed counts as not
 * understood.
 *
 * Shell builtins, and programs with a grammar of their own such as `find` and `sed`, cannot be described. A description
 * that has only `irreversible`, `printsSecrets`, `remote` or `queries` leaves the program unknown.
 *
 * | Role | The word is |
 * |---|---|
 * | `text` | data |
 * | `read`, `list` | a file that is opened, or whose name and metadata alone are looked at |
 * | `write`, `edit`, `delete` | a path that is written, read and written, or removed |
 * | `url` | an address that is read |
 * | `folder` | for a flag: the folder that it works in |
 * | `command` | the start of a command that it runs |
 * | `include`, `exclude`, `exclude-folder` | for a flag: a pattern that narrows a recursive run |
 * | `sed`, `awk`, `jq` | a script in that language |
 * | `unknown` | something that makes the program not understood |
 *
 * | In a pattern | Matches |
 * |---|---|
 * | `volume rm\|prune`, `delete-*` | The first operands, in order and in any letter case. `\|` separates choices, and `*` is any text |
 * | `...` | Any number of operands |
 * | `-f\|--force`, `-X\|--method=DELETE` | A flag anywhere, or one with that value |
 * | `!--dry-run` | Only where that flag is not on |
 */
export interface Program {
  /**
   * Its flags, separated by spaces. `-abc` is three short flags, and `-#` a number such as `-5`. A final `=` takes a
   * value, which is text unless a role follows: `-n= --output=write`. `=?` takes a value only when it is attached.
   */
  readonly flags?: string | undefined;
  /** The role of each operand in turn. One may end in `...` to repeat: `text read...`, `read... write`. */
  readonly operands?: string | undefined;
  /**
   * The operand roles to use instead if one of these flags is given: `{ '-i --in-place': 'edit...' }`. The first match
   * wins.
   */
  readonly when?: Readonly<Record<string, string>> | undefined;
  /** Flags that take the place of the first operand, as `-e` does for `grep`. */
  readonly instead?: string | undefined;
  /** The default for the repeating operand if none is given, such as `.`. */
  readonly otherwise?: string | undefined;
  /** Flags that make it reach everything beneath an operand, or `true` if it always does. */
  readonly recursive?: string | true | undefined;
  /** Flags that make it follow links while it descends, or `true` if it always does. */
  readonly follows?: string | true | undefined;
  /** `ordered`: flags end at the first operand. `words`: a flag such as `-name` is one word, not four letters. */
  readonly style?: 'ordered' | 'words' | undefined;
  /**
   * Declares that no flag of the program, listed here or not, writes, connects or runs anything. A glob is then
   * accepted in any position.
   */
  readonly harmless?: boolean | undefined;
  /** Flags that make it read from a server named in its own settings, or `true` if it always does. */
  readonly network?: string | boolean | undefined;
  /**
   * The uses that destroy or publish something, or `true` for all. Each is a pattern of operands and flags:
   * `release|rollback`, `volume rm -f|--force !--dry-run`.
   */
  readonly irreversible?: readonly string[] | true | undefined;
  /** The uses that print credentials, in the same form. */
  readonly printsSecrets?: readonly string[] | true | undefined;
  /** The uses whose later arguments name paths in a container or on a server, in the same form. */
  readonly remote?: readonly string[] | true | undefined;
  /** For a database client: the language of its arguments and input, which are searched for what destroys data. */
  readonly queries?: QueryLanguage | undefined;
  /** Its subcommands. A key may hold several names, separated by spaces. */
  readonly subcommands?: Programs | undefined;
}

/** Descriptions by program name. A key may hold several names, separated by spaces. */
export type Programs = Readonly<Record<string, Program>>;

/** The fields of a description that hold patterns. */
export const PATTERN_FIELDS = ['irreversible', 'printsSecrets', 'remote'] as const;

/** One of {@link PATTERN_FIELDS}. */
export type PatternField = (typeof PATTERN_FIELDS)[number];

/** The patterns in a field. `true` is the empty pattern, which every use matches. */
export function patternsIn(program: Program, field: PatternField): readonly string[] {
  const patterns = program[field];
  return patterns === true ? [''] : (patterns ?? []);
}

/** The words of a list that is separated by spaces. */
export function wordsOf(list: string | undefined): string[] {
  return list?.match(/\S+/g) ?? [];
}

function wordList(pattern: string, expected: string): z.ZodMiniString {
  const valid = new RegExp(`^(?:${pattern})$`);
  return z.string().check(
    z.superRefine((list, context) => {
      const wrong = wordsOf(list).find((word) => !valid.test(word));
      if (wrong !== undefined) context.addIssue({ code: 'custom', message: `"${wrong}" is not ${expected}` });
    }),
  );
}

function programSchema(): z.ZodMiniType<Program> {
  const role = `(?:${ROLES.join('|')})`;
  const roles = `The roles are ${ROLES.join(', ')}`;
  const flagNames = wordList('-[^=]+', 'a flag, such as -r or --recursive');
  const operands = wordList(`${role}(?:\\.\\.\\.)?`, `a role. ${roles}`).check(
    z.refine((list) => list.split('...').length <= 2, 'only one operand may repeat'),
  );
  const flag = `-[^=]+(?:=\\??(?:${role}(?:,${role})*)?)?`;
  const pattern = wordList(
    '!?-[^=|]+(?:\\|-[^=|]+)*(?:=.+)?|[^-!|][^|]*(?:\\|[^|]+)*',
    'an operand or a flag, such as rm|delete or !--dry-run',
  );
  const uses = z.optional(z.union([z.array(pattern.check(z.regex(/\S/, 'a pattern needs a word'))), z.literal(true)]));
  return z.strictObject({
    flags: z.optional(wordList(flag, `a flag, such as -v, --lines= or --output=write. ${roles}`)),
    operands: z.optional(operands),
    when: z.optional(z.record(flagNames, operands)),
    instead: z.optional(flagNames),
    otherwise: z.optional(z.string()),
    recursive: z.optional(z.union([flagNames, z.literal(true)])),
    follows: z.optional(z.union([flagNames, z.literal(true)])),
    style: z.optional(z.enum(['ordered', 'words'])),
    harmless: z.optional(z.boolean()),
    network: z.optional(z.union([flagNames, z.boolean()])),
    irreversible: uses,
    printsSecrets: uses,
    remote: uses,
    queries: z.optional(z.enum(QUERY_LANGUAGES)),
    subcommands: z.optional(programsSchema),
  });
}

/** Checks a policy's own descriptions of programs. */
export const programsSchema: z.ZodMiniType<Programs> = /* @__PURE__ */ z.lazy(() =>
  z.record(z.string().check(z.regex(/\S/, 'a program needs a name')), z.lazy(programSchema)),
);
