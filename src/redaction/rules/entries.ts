// Reads the values of a map in YAML or JSON, as it stands in a text that may be cut off, numbered or escaped.
import { isAlreadyRedacted } from './judge.js';
import { COLOUR, ESCAPE, LINE_BREAK, LINE_NUMBER, NEXT_LINE, QUOTE, sticky } from './layout.js';
import { endOf, type Finding, matchAt } from './rule.js';

/** A value with its key, which is empty for a line of a block. */
interface Entry extends Finding {
  readonly key: string;
}

/** The values under a heading such as `data`, and where they end. */
export interface Entries {
  readonly secrets: Entry[];
  readonly end: number;
}

/** A value that a template or a shell fills in. */
const FILLED_IN = /^(?:\{\{.*\}\}|\$\{\w+\}|\$[A-Z_]+|\$\(.*\))$/;

function secretAt(start: number, value: string, key = ''): Entry[] {
  if (value === '' || FILLED_IN.test(value) || isAlreadyRedacted(value)) return [];
  return [{ kind: 'secret-assignment', start, end: start + value.length, key }];
}

const KEY = String.raw`${QUOTE}?([\w.-]{1,253})${QUOTE}? {0,40}[:=]`;
const OPENING_BRACE = / ?\{/y;
/** A value in quotes may be cut off by the end of its line. */
const IN_BRACES = sticky(
  String.raw`(,?(?:${NEXT_LINE}| ){0,4}${KEY} {0,40})(?:(${QUOTE})(.*?)(?:(?<!\\)\3|$)|(\[redacted:[\w-]{1,64}\]|[^\s,{}\\]*))`,
  'm',
);

/** Reads JSON, or YAML or code that is written like it. */
function readInBraces(text: string, from: number): Entries {
  const secrets: Entry[] = [];
  for (let end = from; ; ) {
    const [whole, lead = '', key = '', quote = '', quoted, bare = ''] = matchAt(IN_BRACES, text, end) ?? [];
    if (!whole) return { secrets, end };
    secrets.push(...secretAt(end + lead.length + quote.length, quoted ?? bare, key));
    end += whole.length;
  }
}

/** The sign of a diff counts as a column, since a line that has not changed has a space there. */
const INDENT = `${COLOUR}${LINE_NUMBER}?([+>-]?)${COLOUR}( {0,80})`;
const HEADING_INDENT = sticky(String.raw`(?<=(?:^|${LINE_BREAK})${COLOUR}${LINE_NUMBER}?([ +>-]{0,80}?)${COLOUR}\w+:)`);
const AFTER_HEADING = sticky(String.raw`(?: +#(?:(?!${LINE_BREAK}).){0,400}| *)${COLOUR}(?=(\\)|[\r\n])`);
const PLAIN_LINE = sticky(String.raw`(\r?\n${INDENT})(.*)`);
const ESCAPED_LINE = sticky(String.raw`(${LINE_BREAK}${INDENT})((?:[^\\"\r\n]|(?!\\{1,4}[rn])\\+.?)*)`);
/** A line that may have any indent: an empty one, a comment, or a step of a template. */
const BETWEEN_ENTRIES = sticky(String.raw`$|#(?! *kind:)|\{\{|${ESCAPE}`);
/** An entry's key, also in a comment, and its value: the start of a block, or one with or without quotes. */
const ENTRY = sticky(
  String.raw`((?:# *)?${KEY}[ \t]+)(?:[|>][\d+-]{0,2}(?!\S)|(${QUOTE})(.*?)(?:(?<!\\)\3(?!\S)|$)|(.*?)(?: #|$))`,
);
const COLOUR_AT_END = new RegExp(`${COLOUR}$`);

/** Reads the lines of YAML that are indented further than their heading. */
function readIndented(text: string, from: number): Entries {
  const secrets: Entry[] = [];
  const [passed, backslash] = matchAt(AFTER_HEADING, text, from) ?? [];
  if (passed === undefined) return { secrets, end: from };
  const headingColumn = matchAt(HEADING_INDENT, text, from)?.[1]?.length ?? 0;
  let keyColumn = Number.POSITIVE_INFINITY;
  for (let end = from + passed.length; ; ) {
    const [whole, margin = '', sign = '', blanks = '', rest = ''] =
      matchAt(backslash ? ESCAPED_LINE : PLAIN_LINE, text, end) ?? [];
    const column = sign.length + blanks.length;
    const line = rest.replace(COLOUR_AT_END, '').trimEnd();
    const isBetween = endOf(BETWEEN_ENTRIES, line, 0) !== -1;
    if (!whole || (column <= headingColumn && !isBetween)) return { secrets, end };
    const start = end + margin.length;
    if (column > keyColumn && line[0] !== '#') secrets.push(...secretAt(start, line));
    else {
      const [, lead = '', key = '', quote = '', quoted, bare = ''] = matchAt(ENTRY, line, 0) ?? [];
      // In a comment, a colon may also lead to a sentence.
      if (line[0] !== '#' || !bare.trimEnd().includes(' '))
        secrets.push(...secretAt(start + lead.length + quote.length, quoted ?? bare.trimEnd(), key));
      if (!isBetween) keyColumn = column;
    }
    end += whole.length;
  }
}

/** Reads the map whose heading ends, with its sign, at `from`. Each value counts as a secret. */
export function readEntries(text: string, from: number): Entries {
  const inBraces = endOf(OPENING_BRACE, text, from);
  return inBraces === -1 ? readIndented(text, from) : readInBraces(text, inBraces);
}

/** The text before the next place where a rule starts anew, so that nothing is read twice. */
export function upTo(start: RegExp, text: string, from: number): string {
  return text.slice(0, matchAt(start, text, from)?.index);
}

const FEW_LINES = /(?:[^\n]{0,512}\n){0,3}[^\n]{0,512}$/y;

/** Whether so few lines follow that more entries, or the next field, may still arrive in a stream. */
export const mayGoOn = (text: string, { end }: Entries): boolean => endOf(FEW_LINES, text, end) !== -1;
