// Tables with a row on each line: CSV and TSV, the output of database clients, Markdown, and columns aligned by spaces.
import { isColumnName, isSecretCell } from './cells.js';
import { isScrambled } from './judge.js';
import { COLOUR, COLOUR_CODE, LINE_BREAK, LINE_NUMBER, QUOTE, sticky } from './layout.js';
import { classOf, NAME_ANCHORS } from './names.js';
import { CONTEXT, endOf, type Finding, matchAt, type Rule, type Table } from './rule.js';

/** A cell without its quotes and padding. Its start counts from the start of its line. */
interface Cell {
  readonly text: string;
  readonly start: number;
}

/** How the lines of one table are written. */
interface Layout {
  /** Reads one cell and the separator after it. */
  readonly cell: RegExp;
  /** Reads one row and the line break after it. */
  readonly line: RegExp;
  /** Whether a number or the sign of a diff stands before each line. */
  readonly hasMargin: boolean;
}

function cellPattern(separator: string): RegExp {
  const quoted = String.raw`(\\{0,7}["'\x60]|\*\*)((?:\2\2|(?!\2)[^]){0,8000})\2(?=[ \0]*(?:${separator}|$))`;
  return sticky(String.raw`([ \0]*)(?:${quoted}|((?:(?!${separator})[^])*))[ \0]*?(${separator}|$)`);
}

const TAB = String.raw`\t|\\{1,4}t`;
const TAB_CELL = cellPattern(TAB);
const ALIGNED_CELL = cellPattern(String.raw` [ \t]+|\t+`);
const WORD_CELL = cellPattern(' +');
/** In the order in which they are tried on a header. */
const CELLS = [cellPattern(String.raw`(?<!\\)[|│┃║]`), cellPattern(','), cellPattern(';'), TAB_CELL, ALIGNED_CELL];

/** A field of CSV in quotes may span lines. */
const PLAIN_LINE = /((?:(?<=^|[\n,;])"(?:[^"]|""){0,4000}(?:"(?=[\r\n,;]|$)|$)|[^\r\n])*)(\r*\n)?/y;
const ESCAPED_LINE = sticky(String.raw`((?:[^\\"\r\n]|(?!\\{1,4}[rn])\\+[^\r\n]?)*)(${LINE_BREAK})?`);
const NUMBER_OR_SIGN = sticky(`\\0*(?:${LINE_NUMBER}|[+>-](?![+-]{2}))?`);
const COLOURS = new RegExp(COLOUR_CODE, 'g');
/** A line such as `---+---`, which only draws the table. */
const BORDER = /^(?=[\s\0|+:=\u2500-\u257f-]*$).*?[=\u2500-\u257f-]{2}/;
/** A table has ended after this many lines in a row that do not fit it. */
const MAX_MISFITS = 3;

/** Blanks out colour codes, keeping every position. */
const withoutColours = (line: string): string => line.replace(COLOURS, (code) => '\0'.repeat(code.length));

function cellsOf(line: string, from: number, pattern: RegExp): Cell[] {
  const cells: Cell[] = [];
  for (let at = from; ; ) {
    const [whole = '', padding = '', quote = '', quoted, bare = '', separator] = matchAt(pattern, line, at) ?? [];
    let length = bare.length;
    while (bare[length - 1] === ' ' || bare[length - 1] === '\0') length--;
    cells.push({ text: quoted ?? bare.slice(0, length), start: at + padding.length + quote.length });
    if (!separator) return cells;
    at += whole.length;
  }
}

function secretIn({ text, start }: Cell, lineStart: number): Finding {
  return { kind: 'secret-column', start: lineStart + start, end: lineStart + start + text.length };
}

/** Reads the rows under a header whose cells start where they do within a line's content. */
function lineTable(start: number, header: readonly Cell[], layout: Layout, isFirm: boolean): Table {
  const secretColumns = [...header.entries()].filter(([, { text }]) => classOf(text));
  const isAligned = layout.cell === ALIGNED_CELL || layout.cell === WORD_CELL;
  let misfits = 0;
  return {
    start,
    readRow(text, at, canGrow) {
      const [whole = '', content = '', lineBreak] = matchAt(layout.line, text, at) ?? [];
      if (canGrow && !lineBreak && text.length - at - whole.length < 8) return 'wait';
      if (whole === '' || misfits >= MAX_MISFITS) return undefined;
      const end = at + whole.length;
      const line = withoutColours(content);
      const from = endOf(layout.hasMargin ? NUMBER_OR_SIGN : /\0*/y, line, 0);
      if (BORDER.test(line.slice(from))) return { secrets: [], end, fits: false };

      const cells = cellsOf(line, from, layout.cell);
      const hasAllCells = cells.length === header.length && (cells.length > 1 || /^\S+$/.test(cells[0]?.text ?? ''));
      const words = isAligned && !hasAllCells ? cellsOf(line, from, WORD_CELL) : undefined;
      const fits = hasAllCells && misfits === 0;
      const secrets = secretColumns.flatMap(([index, column]) => {
        // If a cell is empty or fills its whole width, only its position under the header shows which column it is in.
        const cell = words ? words.find((word) => isUnder(word, from, column)) : cells[index];
        const isSure = isFirm && fits && (!isAligned || (cell !== undefined && isUnder(cell, from, column)));
        return cell && isSecretCell(column.text, cell.text, isSure) ? secretIn(cell, at) : [];
      });
      misfits = hasAllCells || secrets.length > 0 || (words && cells.length > 1) ? 0 : misfits + 1;
      return { secrets, end, fits };
    },
  };
}

function isUnder({ text, start }: Cell, margin: number, column: Cell): boolean {
  return start - margin < column.start + column.text.length && start - margin + text.length > column.start;
}

/** The rows of PostgreSQL's `COPY … FROM stdin`. */
export function tabSeparatedTable(
  start: number,
  columns: readonly string[],
  isEscaped: boolean,
  hasMargin: boolean,
): Table {
  const header = columns.map((text) => ({ text, start: 0 }));
  return lineTable(start, header, { cell: TAB_CELL, line: isEscaped ? ESCAPED_LINE : PLAIN_LINE, hasMargin }, true);
}

/** The rest of a name, and the end of its cell. */
const CELL_END = String.raw`[\w-]{0,20}(?![\w-])(?: value| Value| \(\w{1,12}\))?(?:${QUOTE}|\*\*)?${COLOUR}(?: *[|│┃║]|[,;]|${TAB}| ?${LINE_BREAK}|  |(?<=[A-Z]) [A-Z]{2})`;
/** The rest of a line that holds only names. A line of code has brackets or signs, or ends in a comma. */
const REST_OF_HEADER = sticky(
  String.raw`(?=${CELL_END})(?![^\n\\(){=]{0,200}(?:[){=]|\w\())(?:${COLOUR_CODE}|\([\w %]{1,12}\)|\\{1,7}[t"]|[\w \t,;|"'\x60.#%/*?\x80-\uffff-]){0,1500}(${LINE_BREAK})`,
);
const BEFORE_PLAIN = sticky(String.raw`(?<=(?:^\ufeff?|\n)([^\n\ufeff]{0,${CONTEXT - 8}}))`);
const BEFORE_ESCAPED = sticky(String.raw`(?<=(?:^|\n|\\n|(?<!\\)")([^\n]{0,${CONTEXT - 8}}?))`);

/** One line of a comment, of a list or of a union of types. */
const IN_CODE = /^\s+\* |^\s.*[,;]$|^\s*\| [^|]*$|^[^,;]*[,;]$/;

function tableAt(text: string, at: number, after: number): Table | undefined {
  const [rest, lineBreak] = matchAt(REST_OF_HEADER, text, after) ?? [];
  if (!rest || !lineBreak) return undefined;
  const isEscaped = lineBreak.startsWith('\\');
  const before = matchAt(isEscaped ? BEFORE_ESCAPED : BEFORE_PLAIN, text, at)?.[1];
  if (before === undefined) return undefined;
  const end = after + rest.length;
  const line = withoutColours(text.slice(at - before.length, end - lineBreak.length));
  const from = endOf(NUMBER_OR_SIGN, line, 0);
  // In a diff, the header may be a line that has not changed.
  const hasMargin = /[^\0]/.test(line.slice(0, from)) || line[from] === ' ';
  if (IN_CODE.test(line.slice(from))) return undefined;
  const patterns = [...CELLS, ...(/[a-z]/.test(line.slice(from)) ? [] : [WORD_CELL]), ALIGNED_CELL];
  for (const [index, cell] of patterns.entries()) {
    const cells = cellsOf(line, from, cell).map(({ text, start }) => ({ text: text.replace(/ \(\w+\)$/, ''), start }));
    // The last try takes a header of one column.
    if (cells.length === 1 && index < patterns.length - 1) continue;
    if (!cells.every(({ text }) => isColumnName(text)) || !cells.some(({ text }) => classOf(text))) continue;
    const header = cells.map(({ text, start }) => ({ text, start: start - from }));
    // Code and prose have a space after a comma, and a single column has no others to confirm that it is a table.
    const isFirm =
      cells.filter(({ text }) => text).length > 1 && cell !== WORD_CELL && !/^\s.*[,;] |[,;] .*[,;.]$/.test(line);
    return lineTable(end, header, { cell, line: isEscaped ? ESCAPED_LINE : PLAIN_LINE, hasMargin }, isFirm);
  }
  return undefined;
}

/** A name's cell ends, and another follows that is not the next word of a list in code. */
const TO_NEXT_CELL = sticky(
  String.raw`([\w-]{0,20})(?![\w-])(?:${QUOTE}|\*\*)?( *[|│┃║](?![|=])|[,;](?=\S)|${TAB}|  )`,
);
const NAME_CELL = sticky(
  String.raw`(?<=(?:^|\n|\\[nt]|[,;|│┃║\t]|  |${COLOUR_CODE}|\d:|(?<![^\n])[+-]|: ?") ?(?:${QUOTE}|\*\*)?((?:[A-Za-z]{1,12} ){0,2}[\w/.-]{0,80}?))`,
);
const REST_OF_ROW = sticky(String.raw`((?:(?!${LINE_BREAK})[^\r\n]){0,400})(?=${LINE_BREAK}|$)`);

/** In a table of settings, a row holds a secret's name, and its value in a later cell, or one value for each environment. */
function valuesInRow(text: string, at: number, after: number): Finding[] | undefined {
  const [passed, nameEnd = '', separator = ''] = matchAt(TO_NEXT_CELL, text, after) ?? [];
  const nameStart = passed && matchAt(NAME_CELL, text, at)?.[1];
  if (!passed || nameStart === undefined) return undefined;
  const name = nameStart + text.slice(at, after) + nameEnd;
  const nameClass = classOf(name);
  const row = nameClass && nameClass !== 'hint' && matchAt(REST_OF_ROW, text, after + passed.length)?.[1];
  const pattern = row && CELLS.find((cell) => matchAt(cell, `a${separator}b`, 0)?.[5]);
  if (!row || !pattern || /\w\(|[{=]\s|\);?$/.test(row)) return undefined;
  // Later cells are checked only if the name is not a plain word (which could be a way to sign in), and their value
  // must not look like a digest.
  const cells = cellsOf(withoutColours(row), 0, pattern).slice(0, /\w[_/.-]\w|[a-z][A-Z]/.test(name) ? 5 : 1);
  return cells
    .filter(({ text }, index) => isSecretCell(name, text, false) && (index === 0 || isScrambled(text)))
    .map((cell) => secretIn(cell, after + passed.length));
}

const UNFINISHED = sticky(
  String.raw`(?:(?=${CELL_END})[^\n]{0,2048}|[\w-]{0,20}(?:[\\"'\x60*\x1b][^\s]{0,40})?(?: [A-Z]?| [Vv(]\S{0,20} ?|\r| \r| \\{1,4}r?\\{0,4})?)$`,
);

/** The cells under a secret's name, and beside one. */
export const tableRule: Rule = {
  anchors: NAME_ANCHORS,
  ignoreCase: true,
  byContext: true,
  waits: (text, _at, after) => endOf(UNFINISHED, text, after) !== -1,
  match: valuesInRow,
  table: tableAt,
};
