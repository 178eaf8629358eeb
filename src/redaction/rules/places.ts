import {
  BLANK,
  COLOUR,
  COLOUR_CODE,
  COMMENTS,
  CONTINUATION,
  LINE_BREAK,
  MARGIN,
  NEXT_CONTENT,
  NEXT_LINE,
  QUOTE,
  sticky,
} from './layout.js';
import { classOf, NAME_SUFFIX, type NameClass } from './names.js';
import { endOf, matchAt } from './rule.js';

/**
 * How a value is tied to its name. An `assigned` value follows a sign such as `=`, and one `below` follows it on the
 * next line. A `labelled` one is the `value` field next to a `name` field. One `beside` it is separated by only
 * whitespace, a comma or a bracket.
 */
export type Tie = 'assigned' | 'below' | 'labelled' | 'element' | 'beside';

/** A secret's name in a text. */
export interface Name {
  readonly name: string;
  readonly nameClass: NameClass;
  readonly nameStart: number;
  readonly nameEnd: number;
}

/** A name, and the position of its value. */
export interface Place extends Name {
  readonly tie: Tie;
  /** The text between the name and the value, without colour codes or the continuation of a line. */
  readonly separator: string;
  /** Where the value or its opening quote is. */
  readonly at: number;
}

/** The rest of a name after its anchor, in any case. */
export const REST_OF_NAME = String.raw`(?:wor[dt]|wd|phrase|code|orization|ential|[_-]?base|[_-]?data)?s?(?:[_.-]?(?:${NAME_SUFFIX}))?(?![\w-])`;
const NAME_END = sticky(REST_OF_NAME, 'i');
/** The rest of a variable's name that goes on after a secret's, as `API_KEY_MAPS` does. */
const QUALIFIER = /(?:WORD)?_[A-Z\d]{2,16}(?![\w-])/y;
/** A name's start. The letter of an escape such as `\n`, and the end of a colour code, are no part of it. */
const NAME_START = sticky(String.raw`(?<=(?:${COLOUR_CODE}|\\[nrt]|%[\dA-F]{2}|^|[^\w.-])([\w.-]{0,80}?))`);

const SPACE = `${COLOUR}${BLANK}{0,40}${COLOUR}`;
const CLOSING = String.raw`(?:${QUOTE}\]?|\](?= =>)|\*\*|\[\d{0,4}\]| \d(?=:)| \{ get;[ a-z;]{0,16}\})?`;
const TYPED = String.raw`(?:: ?| )[&\w]{3,12}(?:\?|[[<]\w{3,12}[\]>]| \| \w{4,9})? =(?![=>])`;
const SIGN = String.raw`(?:${TYPED}|:=|=>|\?=|<-(?= )|=(?![=~>])|:-(?=\w)|:(?![:=])(?:\*\*(?= ))?|%3[Dd]|：)`;
const YAML_ANCHOR_OR_TYPE = String.raw`(?:(?:&|!!)\w{1,40} )?`;
/** What may end a line whose value follows below: the start of a block, a list, a long string or a here-document. */
const OPENS_BLOCK = String.raw`(?:[|>][-+]?|[[(\\]|${QUOTE}{3}|<<[-~]?'?[A-Z]{2,20}'?)?`;
/** The end of a tag that is only the name. */
const OPENS_ELEMENT = String.raw`(?<=<[\w:.-]{1,80})>`;
const ENDS_LABEL = `(?:</(?:key|name)>|${QUOTE}>)`;
/** A bracket or a conversion around a literal, such as `[]byte(` or `Some(`. A brace is one only as JSX writes it. */
const WRAPPER = String.raw`(?:[\w.:[\]]{0,30}\(|\[ ?|(?<==)\{)(?=${QUOTE})`;
const ASSIGNS = `${CLOSING}${SPACE}${SIGN}${SPACE}`;
const TO_NEXT_FIELD = `(?:${NEXT_LINE}|${BLANK}{0,8})`;
/** From a name to a later field of the same record, or of the record under it. A few fields may describe it first. */
const TO_LATER_FIELD = String.raw`${QUOTE}?(?:,|:? ?\{)?(?:${TO_NEXT_FIELD}${QUOTE}?(?:[Tt]ype|id|sensitive|description)${QUOTE}? {0,8}[:=] ?(?:${QUOTE}[^"'\\\n]{0,120}${QUOTE}|\w{1,12}),?){0,3}`;
/** The rest of a sentence that announces a value, as in `the password to log in with:`. */
const ANNOUNCES = String.raw`(?: (?:for|to) [^\r\n:=]{1,80}|[ .,][^\r\n:=]{1,80} (?:again|once)\)?):`;
const AFTER_FLAG = String.raw`(?<=--[\w-]{1,40})`;
/** The end of an item in a numbered reply of `redis-cli`. */
const AFTER_ITEM = String.raw`(?<=\d\) ${QUOTE}[\w:.-]{1,80})${QUOTE}`;

/** What leads from a name that is itself the value of a field to the field with its value. */
const TO_LABELLED = sticky(
  [
    // Kubernetes, HAR files, XML attributes, Terraform and parameter stores; then property lists and multipart forms.
    `${TO_LATER_FIELD}(?:${NEXT_CONTENT}|${BLANK}{0,8})(?:--value |${QUOTE}?(?:(?:Parameter|android:)?[Vv]alue|default|content|plaintext|S(?=${QUOTE}))${QUOTE}? {0,8}[:=] ?)`,
    `${ENDS_LABEL}${TO_NEXT_FIELD}<(?:string|value)>`,
    `${QUOTE}${NEXT_LINE}{2}(?=[^\\s\\\\])`,
  ].join('|'),
);

/** What else can stand between a name and its value. The first that fits counts. */
const SEPARATORS: readonly (readonly [Tie, string])[] = [
  ['below', `${ASSIGNS}${OPENS_BLOCK}${NEXT_CONTENT}(?:- |string\\(\\d{1,4}\\) )?`],
  ['below', `${OPENS_ELEMENT}${NEXT_LINE}(?! *<)`],
  ['below', String.raw`${AFTER_ITEM}${NEXT_LINE}\d{1,5}\) `],
  ['below', `${ANNOUNCES}${NEXT_LINE}{1,2}`],
  ['beside', `${ASSIGNS}${WRAPPER}`],
  // Go's way to print a header, and a command's arguments as a list.
  ['assigned', String.raw`:\[(?=[\w+/=.~-]{16,200}\])`],
  ['beside', `${AFTER_FLAG}(?:${QUOTE},${NEXT_LINE}(?=${QUOTE})|${QUOTE}?${NEXT_LINE}- )`],
  ['assigned', `${ASSIGNS}(?:<code>|${YAML_ANCHOR_OR_TYPE})`],
  ['element', String.raw`(?:${QUOTE}|(?: [\w:]{1,20}=${QUOTE}[^"'<>\n]{0,120}${QUOTE}){1,2})?>(?:<!\[CDATA\[)?`],
  ['beside', String.raw`(?:${QUOTE} ?, ?|\( ?| (?:\|\||\?\?|or|[=!]==?) )(?=${QUOTE})`],
  ['beside', String.raw` (?:is )?(?:provided|created|generated|issued|for|FOR)\b[^\r\n:=]{0,60}[:=] `],
  ['beside', ` (?:is:?|to) |${BLANK}{1,40}(?:[|│] {1,40}|${CONTINUATION})?`],
];
const SEPARATOR = sticky(SEPARATORS.map(([, source]) => `(${source})`).join('|'));

/** What ends a name that is given no value. */
const NO_VALUE = /["'`]?(?:[);}]|\.\s)|[./]|(?<=[Kk]ey|[Tt]oken),/y;
/** What stands before a name that is itself the value of a field. */
const LABEL = sticky(`(?<=(?:name|key|variable)${QUOTE}?[:=> ] {0,4}${QUOTE}?(?:/[\\w/-]{0,80})?)`, 'i');
const OPENS_RECORD = sticky(String.raw`${QUOTE}?: ?\{`);
const LINE_START = sticky(`(?<=(?:^|${LINE_BREAK}|\\0|["'])${MARGIN}(?:- |export |set |ENV )?)`);
const INVISIBLE = new RegExp(`${COLOUR_CODE}|(?<= )${CONTINUATION}`, 'g');

/** Reads the name that holds the anchor from `at` to `after`, if it is a secret's. */
export function nameAt(text: string, at: number, after: number): Name | undefined {
  let nameEnd = endOf(NAME_END, text, after);
  if (nameEnd === -1 && (text[after] === '_' || text[after] === 'W')) nameEnd = endOf(QUALIFIER, text, after);
  if (nameEnd === -1 || endOf(NO_VALUE, text, nameEnd) !== -1) return undefined;
  const nameStart = at - (matchAt(NAME_START, text, at)?.[1]?.length ?? 0);
  const name = text.slice(nameStart, nameEnd);
  const nameClass = classOf(name);
  return nameClass && { name, nameClass, nameStart, nameEnd };
}

/** Finds where a name's value stands. */
export function placeOf(text: string, found: Name): Place | undefined {
  const labelled = isLabelled(text, found) ? matchAt(TO_LABELLED, text, found.nameEnd) : null;
  const groups = labelled ?? matchAt(SEPARATOR, text, found.nameEnd);
  if (!groups) return undefined;
  const [whole] = groups;
  const tie = labelled ? 'labelled' : (SEPARATORS[groups.indexOf(whole, 1) - 1] as [Tie, string])[0];
  const { name, nameClass, nameStart, nameEnd } = found;
  const separator = whole.length < 3 ? whole : whole.replace(INVISIBLE, '');
  return { name, nameClass, nameStart, nameEnd, tie, separator, at: nameEnd + whole.length };
}

/** Whether a name is the first thing on its line, or in its string. */
export function startsLine(text: string, { nameStart }: Name): boolean {
  return endOf(LINE_START, text, nameStart) !== -1;
}

function isLabelled(text: string, { nameStart, nameEnd }: Name): boolean {
  return endOf(LABEL, text, nameStart) !== -1 || endOf(OPENS_RECORD, text, nameEnd) !== -1;
}

const LAST_LINE = String.raw`${COMMENTS}${COLOUR}${LINE_BREAK}[^\n]{0,512}$`;
const OPEN_ASSIGNMENT = sticky(
  `(?:${ASSIGNS}${OPENS_BLOCK}|${OPENS_ELEMENT}|${BLANK}{1,40}\\\\|${ANNOUNCES}${NEXT_LINE}?|${AFTER_FLAG}${QUOTE}?,?|${AFTER_ITEM})${LAST_LINE}`,
);
const OPEN_LABEL = sticky(`(?:${TO_LATER_FIELD}|${ENDS_LABEL})${NEXT_LINE}?${LAST_LINE}`);

/** Whether the text ends in a later line than the name's, which may yet hold its value. */
export function awaitsLineBelow(text: string, found: Name): boolean {
  if (endOf(OPEN_ASSIGNMENT, text, found.nameEnd) !== -1) return true;
  return endOf(OPEN_LABEL, text, found.nameEnd) !== -1 && isLabelled(text, found);
}
