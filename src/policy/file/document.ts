import { findNodeAtLocation, type Node, parse, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import { CountersignError } from '../../core/errors.js';
import { type Place, PolicyError } from '../problem.js';

/** The longest file that is read, in characters. Ten thousand rules take about a tenth of it. */
export const MAX_FILE_LENGTH = 8 * 1024 * 1024;
const MAX_DEPTH = 64;
const SYNTAX = { allowTrailingComma: true } as const;

/** A fault in a policy file, with its position. Its code is `invalid_policy`. */
export class PolicyFileError extends CountersignError {
  /** Counted from 1. */
  readonly line: number;
  /** Counted from 1, in UTF-16 code units, as editors do. */
  readonly column: number;

  /** @internal */
  constructor(file: string, before: string, fault: { place?: string; problem: string; fix: string }) {
    const lines = before.split(/\r\n?|\n/);
    const [line, column] = [lines.length, (lines.at(-1) as string).length + 1];
    const position = file ? `${file}:${line}:${column}` : `line ${line}, column ${column}`;
    super('invalid_policy', fault.place ? `${position}: ${fault.place}` : position, fault.problem, fault.fix);
    this.line = line;
    this.column = column;
  }
}

/** A file of JSON with comments, read. */
export interface Document {
  readonly value: unknown;
  /** Runs `build`, and gives any `PolicyError` from it the line and column of its keys. */
  locating<T>(build: () => T): T;
}

type Fault = readonly [problem: string, fix: string];

const FAULTS: Readonly<Record<string, Fault>> = {
  PropertyNameExpected: ['a key is missing here', 'Write a key in double quotes, or remove the extra comma.'],
  ValueExpected: ['a value is missing here', 'Write one, or remove the extra comma.'],
  ColonExpected: ['a colon is missing here', 'Put one after the key.'],
  CommaExpected: ['a comma is missing before this', 'Add it, or close the bracket that is still open.'],
  CloseBraceExpected: ['a { is never closed', 'Add the }.'],
  CloseBracketExpected: ['a [ is never closed', 'Add the ].'],
  EndOfFileExpected: ['there is more text after the end', 'Remove it, or the bracket that closes too early.'],
  UnexpectedEndOfComment: ['this comment is never closed', 'End it with */.'],
  UnexpectedEndOfString: ['this text is never closed', 'End it with " on the same line.'],
  InvalidEscapeCharacter: ['this text holds a lone backslash', 'Write it as \\\\, or use / in a path.'],
  InvalidUnicode: ['this text holds a \\u without four hex digits', 'Write a backslash as \\\\, or use / in a path.'],
  InvalidCharacter: ['this text holds a control character', 'Remove it, or write a tab as \\t.'],
};

function syntaxFault(code: string, token: string): Fault {
  const known = FAULTS[code];
  if (known) return known;
  if (/^\s/.test(token)) return ['this is not an ordinary space', 'Type it again as one.'];
  if (token.startsWith('#')) return ['# does not start a comment', 'Use // instead.'];
  if (/^['‘’“”„]/.test(token)) return [`${token[0]} is not a quote in JSON`, 'Use straight double quotes.'];
  return [`${JSON.stringify(token.slice(0, 40))} is not JSON`, 'Put keys and text in double quotes.'];
}

/** Throws for the first fault of syntax, and for anything that a JSON parser would silently drop. */
function checkSyntax(text: string, name: string): void {
  const fail = (offset: number, [problem, fix]: Fault): never => {
    throw new PolicyFileError(name, text.slice(0, offset), { problem, fix });
  };
  const open: Set<string>[] = [];
  const enter = (offset: number): void => {
    if (open.push(new Set()) > MAX_DEPTH) fail(offset, [`this is nested over ${MAX_DEPTH} deep`, 'Flatten it.']);
  };
  const leave = (): void => void open.pop();
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onObjectProperty(key, offset) {
        const keys = open.at(-1) as Set<string>;
        if (key === '__proto__') fail(offset, ['"__proto__" cannot be a key', 'Remove it.']);
        if (keys.has(key))
          fail(offset, [`the key ${JSON.stringify(key)} is a duplicate`, 'Merge the two, or remove one.']);
        keys.add(key);
      },
      onError(error, offset, length) {
        // An editor empties a file before it writes it, so nothing must never be read as "no rules".
        if (offset === text.length && open.length === 0 && printParseErrorCode(error) === 'ValueExpected')
          fail(offset, ['the file is empty', 'Write at least {}.']);
        fail(offset, syntaxFault(printParseErrorCode(error), text.slice(offset, offset + length)));
      },
    },
    SYNTAX,
  );
}

/** Where the key at a place stands, or else the nearest thing around it that the file has. */
function offsetOf(tree: Node, keys: Place): number {
  const node = findNodeAtLocation(tree, keys as (string | number)[]);
  if (node === undefined) return offsetOf(tree, keys.slice(0, -1));
  return node.parent?.type === 'property' ? node.parent.offset : node.offset;
}

/** Reads JSON that may have comments, trailing commas, a BOM and any line endings. Throws `invalid_policy`. */
export function readDocument(source: string, name: string): Document {
  if (typeof source !== 'string')
    throw new CountersignError('invalid_option', 'text', 'this is not text', 'Read the file as UTF-8 first.');
  if (source.length > MAX_FILE_LENGTH) {
    const problem = `the file is longer than ${MAX_FILE_LENGTH} characters`;
    throw new CountersignError('invalid_policy', name || 'policy', problem, 'Split it into layers.');
  }
  const text = source.replace(/^\ufeff/, '');
  checkSyntax(text, name);
  return {
    value: parse(text, [], SYNTAX),
    locating(build) {
      try {
        return build();
      } catch (error) {
        if (!(error instanceof PolicyError)) throw error;
        const offset = offsetOf(parseTree(text, [], SYNTAX) as Node, error.keys);
        const { place, problem, fix } = error;
        throw new PolicyFileError(name, text.slice(0, offset), {
          ...(error.keys.length > 0 && { place }),
          problem,
          fix,
        });
      }
    },
  };
}

/** A word from a closed set, such as a verdict, as people type it: in any letter case. Leaves other values alone. */
export function asKeyword(value: unknown): unknown {
  return typeof value === 'string' ? value.trim().toLowerCase() : value;
}
