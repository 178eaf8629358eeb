// Tables whose rows stand in brackets: SQL's INSERT, and lists of rows in JSON or Python.
import { isColumnName, isSecretCell } from './cells.js';
import { COLOUR, COLOUR_CODE, LINE_BREAK, LINE_NUMBER, NEXT_LINE, QUOTE, sticky } from './layout.js';
import { classOf, NAME_ANCHORS } from './names.js';
import { CONTEXT, endOf, matchAt, type Rule, type Table } from './rule.js';
import { tabSeparatedTable } from './tables.js';

/** One item of a tuple: where it starts, and the first string in it. */
interface Item {
  readonly start: number;
  string?: { readonly text: string; readonly start: number };
}

/** A string may be cut off by the end of the text. */
const TOKEN = sticky(
  [
    String.raw`'(?:[^'\\]+|''|\\[^]?)*(?:'|$)`,
    String.raw`"(?:[^"\\]+|\\[^]?)*(?:"|$)`,
    String.raw`\\"(?:[^\\]+|\\\\(?:\\[^]?)?|\\(?!")[^]?)*(?:\\"|$)`,
    COLOUR_CODE,
    String.raw`[^'"\\\x1b,()[\]{}]+|[^]`,
  ].join('|'),
);

const MAX_NESTING = 30;

/** Reads from an opening bracket to the one that closes it. Returns `undefined` where the text ends first. */
function readTuple(text: string, at: number): { items: Item[]; end: number } | undefined {
  let item: Item = { start: at + 1 };
  const items = [item];
  for (let depth = 0, end = at; end < text.length && depth < MAX_NESTING; ) {
    const start = end;
    const token = matchAt(TOKEN, text, start)?.[0] as string;
    end += token.length;
    const quote = /^(?:\\"|["'])/.exec(token)?.[0].length;
    if (quote) item.string ??= { text: token.slice(quote, -quote), start: start + quote };
    else if ('([{'.includes(token)) depth++;
    else if (')]}'.includes(token) && --depth === 0) return { items, end };
    else if (token === ',' && depth === 1) {
      item = { start: end };
      items.push(item);
    }
  }
  return undefined;
}

const BLANKS = String.raw`(?:${LINE_BREAK}(?=-- )|${NEXT_LINE}|${COLOUR_CODE}|\s|\\t)*`;
/** Blanks, line breaks, margins and a few of SQL's comments. It never fails, and so never backtracks. */
const SPACE = `${BLANKS}(?:-- (?:(?!${LINE_BREAK}).){0,200}${BLANKS}){0,4}`;
const FIRST_WORD = sticky(String.raw`${SPACE}(?:${QUOTE}|\[)?(\w*)`);
const TO_NEXT_ROW = sticky(`${SPACE},?${SPACE}`);
const UNFINISHED_LINE = /[^\n]{0,512}$/y;
const REST_OF_LINE = sticky(String.raw`(?:(?!${LINE_BREAK})[^\n])*`);
const MAX_HEADER = 8192;

/** How to find a dump's rows after other statements, such as those between CREATE TABLE and its INSERT. */
interface Dump {
  readonly insert: RegExp;
  readonly maxLinesBetween: number;
}

function tupleTable(start: number, columns: readonly string[], isSure: boolean, dump?: Dump): Table {
  let linesBetween = 0;
  return {
    start,
    readRow(text, at, canGrow) {
      const opening = endOf(TO_NEXT_ROW, text, at);
      if (text[opening] === '(' || text[opening] === '[') {
        const row = readTuple(text, opening);
        if (!row) return canGrow ? 'wait' : undefined;
        if (row.items.length !== columns.length) return undefined;
        linesBetween = 0;
        const secrets = row.items.flatMap(({ string }, index) =>
          string && isSecretCell(columns[index] as string, string.text, isSure)
            ? { kind: 'secret-column', start: string.start, end: string.start + string.text.length }
            : [],
        );
        return { secrets, end: row.end, fits: true };
      }
      if (canGrow && endOf(UNFINISHED_LINE, text, opening) !== -1) return 'wait';
      if (!dump || opening === text.length || linesBetween > dump.maxLinesBetween) return undefined;
      const insert = endOf(dump.insert, text, opening);
      const end = insert === -1 ? endOf(REST_OF_LINE, text, opening) : insert;
      if (canGrow && end === text.length) return 'wait';
      linesBetween++;
      return { secrets: [], end, fits: false };
    },
  };
}

const TABLE_NAME = String.raw`[\w.\x60"\\[\]]{1,200}`;
const TO_COLUMNS = sticky(`(?:IF NOT EXISTS )?(${TABLE_NAME})${SPACE}`, 'i');
const TO_VALUES = sticky(String.raw`${SPACE}(?:(VALUES?)\b|(FROM stdin;${COLOUR}(${LINE_BREAK})))?`, 'i');
const AFTER_MARGIN = sticky(`(?<=${LINE_NUMBER}|[+>-])`);

function sqlHeaderAt(text: string, after: number) {
  const [passed = '', name = ''] = matchAt(TO_COLUMNS, text, after) ?? [];
  const opening = after + passed.length;
  const isOpen = text[opening] === '(';
  return {
    name,
    opening,
    isOpen,
    header: isOpen ? readTuple(text.slice(0, opening + MAX_HEADER), opening) : undefined,
  };
}

/** The values that SQL puts into a column with a secret's name. */
export const sqlRule: Rule = {
  // The anchors are the ends of `INSERT INTO` and `CREATE TABLE`, since many other words share their starts.
  anchors: ['nto ', 'te table ', 'copy '],
  ignoreCase: true,
  match: () => undefined,
  waits(text, _at, after) {
    const { opening, isOpen, header } = sqlHeaderAt(text, after);
    if (isOpen && !header) return text.length < opening + MAX_HEADER;
    return (
      endOf(
        header ? UNFINISHED_LINE : /\S{0,512}\s*$/y,
        text,
        header ? endOf(TO_NEXT_ROW, text, header.end) : opening,
      ) !== -1
    );
  },
  table(text, at, after) {
    const { name, header } = sqlHeaderAt(text, after);
    if (!header) return undefined;
    const words = header.items.map(({ start }) => matchAt(FIRST_WORD, text, start)?.[1] ?? '');
    if (!words.some((word) => classOf(word))) return undefined;
    if (/^te/i.test(text.slice(at, after))) {
      const columns = words.filter(
        (word) => !/^(?:PRIMARY|UNIQUE|KEY|INDEX|CONSTRAINT|FOREIGN|CHECK|FULLTEXT)$/.test(word),
      );
      const table = /(\w+)\W*$/.exec(name)?.[1];
      const insert = sticky(String.raw`INSERT INTO [\w.\x60"\\]{0,100}?\b${table}\W{1,4}VALUES`, 'i');
      return tupleTable(header.end, columns, true, { insert, maxLinesBetween: 20 });
    }
    const [passed = '', values, copy, lineBreak = ''] = matchAt(TO_VALUES, text, header.end) ?? [];
    const start = header.end + passed.length;
    if (values) return tupleTable(start, words, true);
    return copy
      ? tabSeparatedTable(start, words, lineBreak.startsWith('\\'), endOf(AFTER_MARGIN, text, at) !== -1)
      : undefined;
  },
};

/** A name in quotes, as an item of a list. */
const ITEM_END = sticky(String.raw`[\w ]{0,20}${QUOTE}(?:[,\])]|${NEXT_LINE}[\])])`);
/** The rest of a list of names, and the comma before the rows. */
const REST_OF_NAMES = sticky(
  String.raw`[\w ]{0,20}${QUOTE}(?:,(?:${NEXT_LINE}| )?${QUOTE}[^"'\\\n]{0,60}${QUOTE}){0,100},?${NEXT_LINE}?[\])],`,
);
const LIST_START = sticky(String.raw`(?<=([[(](?:${COLOUR_CODE}|[^[\](){}=]){0,${CONTEXT / 2}}?["'][\w ]{0,60}))`);
const TO_ROWS = sticky(String.raw`${SPACE},?${SPACE}(${QUOTE}(?:rows|data|values|results?)${QUOTE}: ?\[)?`);

function listHeaderAt(text: string, at: number, after: number) {
  const before = endOf(ITEM_END, text, after) === -1 ? undefined : matchAt(LIST_START, text, at)?.[1];
  if (before === undefined) return undefined;
  const opening = at - before.length;
  return { opening, header: readTuple(text.slice(0, opening + MAX_HEADER), opening) };
}

/** A list of rows whose first row names the columns. */
export const listRule: Rule = {
  anchors: NAME_ANCHORS,
  ignoreCase: true,
  match: () => undefined,
  waits(text, at, after) {
    const list = listHeaderAt(text, at, after);
    if (!list) return endOf(UNFINISHED_ITEM, text, after) !== -1;
    if (!list.header) return text.length < list.opening + MAX_HEADER;
    return endOf(UNFINISHED_LINE, text, endOf(TO_NEXT_ROW, text, endOf(TO_ROWS, text, list.header.end))) !== -1;
  },
  table(text, at, after) {
    const header = endOf(REST_OF_NAMES, text, after) === -1 ? undefined : listHeaderAt(text, at, after)?.header;
    if (!header) return undefined;
    const columns = header.items.flatMap(({ string }) => (string && isColumnName(string.text) ? string.text : []));
    if (columns.length < header.items.length || !columns.some((name) => classOf(name))) return undefined;
    const [passed = '', rows] = matchAt(TO_ROWS, text, header.end) ?? [];
    const next = text[endOf(TO_NEXT_ROW, text, header.end + passed.length)];
    if (next !== '[' && next !== '(') return undefined;
    // A list of pairs, such as `['password', …], ['user', …]`, has no header.
    const isSure = rows !== undefined || columns.length > 2 || !classOf(columns[0] as string);
    return tupleTable(header.end + passed.length, columns, isSure);
  },
};

const UNFINISHED_ITEM = sticky(
  String.raw`[\w ]{0,20}(?:\\{1,7}|${QUOTE}(?:[\\\x1b\r][^\n]{0,200})?(?:\n[^\n]{0,200})?)$`,
);
