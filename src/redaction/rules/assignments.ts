import { isExpression, isGenerated, isJumble, isPlaceholder, isScrambled, SAMPLE } from './judge.js';
import { AT_LINE_END, COLOUR, COMMENTS, ESCAPE, NEXT_CONTENT, QUOTE, sticky } from './layout.js';
import { isSecretValue, NAME_ANCHORS, type Written } from './names.js';
import { awaitsLineBelow, type Name, nameAt, type Place, placeOf, startsLine } from './places.js';
import { endOf, type Finding, matchAt, type Rule } from './rule.js';
import { readsAsWords } from './words.js';

const OPENING = sticky(String.raw`(?:[bru@]|b?r#?)?(${QUOTE})(?:\1\1)?`);
const SCHEMES = 'bearer|basic|token|bot|api-?key|key|ssws|splunk|negotiate|ntlm|oauth|dpop|digest';
const SCHEME = sticky(`(?:${SCHEMES}) +(?![ })])`, 'i');
/** After `Authorization`, any word can be a scheme. */
const ANY_SCHEME = /[A-Z][A-Za-z-]{1,20}\d? (?=\[redacted:|(?=[\w+/=.:~-]{16})[\w+/=.:~-]{0,40}\d)/y;

// How far a value runs. None of these can fail, so none backtracks.
const IN_QUOTES: Readonly<Record<string, RegExp>> = {
  '"': /(?:[^"\\\r\n]+|\\.)*/y,
  "'": /(?:[^'\\\r\n]+|\\.|'')*/y,
  '`': /[^`\r\n]*/y,
  '\\"': /(?:[^"\\\r\n]+|\\\\(?:\\.|[^"\\\r\n])|\\[^"\\\r\n])*/y,
};
const IN_OTHER_QUOTES = /(?:(?!\\{1,7}["'`]|&quot;)[^\r\n"])*/y;
const IN_QUERY = /[^\s&#"'`<>\\)\x1b]*/y;
const IN_BRACKETS = /[^\]]*/y;
const IN_ELEMENT = /(?:(?!\]\]>|<\/)[^\r\n])*/y;
const IN_CONNECTION_STRING = sticky(String.raw`(?:(?!\\{1,7}[nr"']|${ESCAPE})[^\s;"'\x60])*`);
const TO_LINE_END = sticky(
  String.raw`(?:[\w:=;]+|(?!${AT_LINE_END}|\\{1,7}["'])(?:[^\r\n"'\x60]|(?<==)"[^\s"]{1,999}"))*`,
);
const WORD_ENDS = String.raw`\\{1,7}[nr"']|\\u0000|${ESCAPE}|["'\x60](?![A-Za-z\d])|<\/`;
/** In a line of settings, a value ends only at whitespace or at what is clearly the next setting. */
const IN_SETTING = sticky(String.raw`(?:\w+|(?!${WORD_ENDS}|[,;&](?:[A-Z]?[a-z]{3}|[A-Z_]{4})[\w.]{0,40}=)[^\s\0])*`);
/** Elsewhere it also ends at the punctuation that leads to the next field. */
const BARE = sticky(
  String.raw`(?:[\w=]+|(?!${WORD_ENDS}|[,;&][\w.-]{1,40}[=:]|[,;]\\?["']|[,;)}]{1,8}(?::?[\s"']|\\n|${ESCAPE}|$))[^\s\0])*`,
);

/** A line that starts as a row of CSV does. There a comma ends the cell, and so the value. */
const IN_ROW = sticky(String.raw`(?<=(?:^|\n|\\n)(?:[\w.@+-]{0,64}|[\d:TZ.+-]{10,32}),(?! )[^\n={]{0,400})`);
const IN_CELL = sticky(String.raw`(?:(?!${WORD_ENDS}|&\w{1,40}=)[^\s\0,])*`);

const ALONE = sticky(`${AT_LINE_END}|"[,}]`);
const CALL_END = sticky(String.raw`${QUOTE} ?\)`);
const PHRASE = sticky(`[a-z]+(?: [a-z]+){2,23}${AT_LINE_END}`);
const IN_A_QUERY = /(?<=[?&]|&amp;|%3F|%26)/y;
/** A command that sets a variable with no sign between name and value. */
const DECLARED = /(?<=(?:ENV|setenv|setx|set -[gxU]{1,3}|config(?:ure)? set) )/y;
const AFTER_LOGIN = /(?<=\blogin \S{1,72}\s{1,40})/y;
/** Prose has `login and password` too, but with no machine before it. */
const IN_NETRC = /(?<=machine \S{1,80} login \S{1,80} )/y;
/** A plain word after a name, where it is no type or field and leads to no value. */
const SENTENCE = sticky(
  String.raw`\x60? (?:is )?(?!(?:is|to|or|for|provided|created|generated|issued|${SCHEMES})\b)[a-z]+(?:[,.]\s|\n| [^=:| ])`,
);
/** A flag whose argument is a setting, or a variable with a default. */
const IN_ARGUMENT = sticky(String.raw`(?<=\s--?[\w-]{1,20}[ =]${QUOTE}?|\$\{)`);
/** The quote closes the string that holds the name, as in `"password=" + password`. */
const BETWEEN_STRINGS = /^\s*[+,;)}\].]+(?:[\s\\\x1b]|$)|^[+,.)][\w$.()]+[+,.]$|^[;)]+[a-z}(]|^\+\(\w+[(.]/;
const IN_ITEM = String.raw`[\w+/=.~!@#$%^&*?-]`;
/** A further value under the same name: the next item or line, or the new value in a plan's `"old" -> "new"`. */
const NEXT_ITEM = sticky(
  `(?:${QUOTE}?,?${NEXT_CONTENT}(?:- )?|${QUOTE}(?:, ?| -> ))${QUOTE}?(${IN_ITEM}{10,})(?=${QUOTE}(?! ?:)|${AT_LINE_END})`,
);

/** A value as it was read. `text` is only as much of it as is judged. */
interface Value {
  readonly text: string;
  readonly start: number;
  readonly pattern: RegExp;
  readonly isQuoted: boolean;
  readonly hasScheme: boolean;
}

function isQuery(text: string, { separator, nameStart }: Place): boolean {
  return (separator === '=' || separator === '%3D') && endOf(IN_A_QUERY, text, nameStart) !== -1;
}

/** At the start of a line, a single dash is the sign of a diff. */
function isFlag(text: string, { name, nameStart }: Name): boolean {
  return name[0] === '-' && (text[nameStart - 1] === '\n' ? /^--[A-Za-z]/ : /^--?[A-Za-z]/).test(name);
}

function isVariable({ name, separator }: Place): boolean {
  return separator === '=' && /^[^a-z]+$|^(?:Password|Pwd)$/.test(name);
}

function isDeclared(text: string, { separator, nameStart }: Place): boolean {
  return separator === ' ' && endOf(DECLARED, text, nameStart) !== -1;
}

/** A password in a `.netrc` or in a server's configuration, which any word may follow. */
function isDirective(text: string, { name, nameClass, nameStart }: Name): boolean {
  if (nameClass !== 'password') return false;
  return (
    /^-?(?:requirepass|masterauth|auth_pass|bindpw|rootpw)$/.test(name) || endOf(AFTER_LOGIN, text, nameStart) !== -1
  );
}

/** Whether a name is only a word of a sentence. */
function isInSentence(text: string, name: Name): boolean {
  if (endOf(SENTENCE, text, name.nameEnd) === -1) return false;
  return !isFlag(text, name) && !isDirective(text, name) && endOf(DECLARED, text, name.nameStart) === -1;
}

function isInElement({ tie, separator }: Place): boolean {
  return tie === 'element' || (tie === 'labelled' && separator.endsWith('>'));
}

function isScrambledToLineEnd(text: string, at: number): boolean {
  const word = matchAt(IN_SETTING, text.slice(at, at + SAMPLE), 0)?.[0] ?? '';
  return !/[,;)}]$/.test(word) && endOf(ALONE, text, at + word.length) !== -1 && isScrambled(word);
}

/** The pattern that reads a value without quotes. */
function barePattern(text: string, place: Place): RegExp {
  if (place.nameClass !== 'cookie' && endOf(IN_ROW, text, place.nameStart) !== -1) return IN_CELL;
  if (isQuery(text, place)) return IN_QUERY;
  if (isInElement(place)) return IN_ELEMENT;
  if (place.separator === ':[') return IN_BRACKETS;
  if (place.nameClass === 'cookie') return TO_LINE_END;
  if (text[place.nameStart - 1] === ';') return IN_CONNECTION_STRING;
  if (place.nameClass !== 'password') return BARE;
  if (place.separator.endsWith(' ') && isScrambledToLineEnd(text, place.at)) return IN_SETTING;
  if (!startsLine(text, place)) return BARE;
  if (endOf(PHRASE, text, place.at) !== -1) return TO_LINE_END;
  return place.separator === '=' ? IN_SETTING : BARE;
}

function readValue(text: string, place: Place): Value {
  const opening = matchAt(OPENING, text, place.at);
  const afterQuote = place.at + (opening?.[0].length ?? 0);
  let afterScheme = place.nameClass === 'password' ? -1 : endOf(SCHEME, text, afterQuote);
  if (afterScheme === -1 && /ization$/i.test(place.name)) afterScheme = endOf(ANY_SCHEME, text, afterQuote);
  const start = Math.max(afterQuote, afterScheme);
  const pattern = opening ? (IN_QUOTES[opening[1] as string] ?? IN_OTHER_QUOTES) : barePattern(text, place);
  const window = text.slice(start, start + SAMPLE);
  const sample = window.slice(0, endOf(pattern, window, 0));
  return { text: sample, start, pattern, isQuoted: opening !== null, hasScheme: afterScheme !== -1 };
}

/** Whether a name and a value belong together when no `=` or `:` joins them. */
function belongTogether(text: string, place: Place, { text: value, isQuoted, start }: Value): boolean {
  const { name, nameClass, separator, tie } = place;
  if (tie === 'below') {
    const isWholeLine = isQuoted || endOf(ALONE, text, start + value.length) !== -1 || value.length === SAMPLE;
    return isWholeLine && value.length >= 8 && !/[\s:]/.test(value) && !readsAsWords(value);
  }
  if (tie !== 'beside') return true;
  // In a list, what follows a flag may be its help text.
  if (isFlag(text, place)) {
    const isProse = /^ (?:is|to) /.test(separator)
      ? /^[a-z]+$/.test(value)
      : /^(?:followed|argument|parameter)$/.test(value);
    return !isProse && !value.startsWith('-') && !(separator.includes(',') && value.includes(' '));
  }
  if (isDeclared(text, place)) return true;
  if (name === 'auth') return /^\w+:\w/.test(value);
  if (nameClass === 'cookie' || (nameClass === 'hint' && !/^(?:tokens|key)$/.test(name))) return false;
  if (isGenerated(value) && !/[.:]/.test(value) && (/\d/.test(value) || isScrambled(value))) {
    return name !== 'key' || /API $/i.test(text.slice(Math.max(0, place.nameStart - 4), place.nameStart));
  }
  if (nameClass !== 'password')
    return isQuoted && (isJumble(value) || /^\S*(?:\d[!@#$%^&*]|[!@#%^&*?][A-Za-z\d])\S*$/.test(value));
  if (
    isQuoted &&
    /^ +$/.test(separator) &&
    (/^(?:[A-Z_]+_)?PASSWORD$|_PASS$/.test(name) || (/^-?[a-z]/.test(name) && startsLine(text, place)))
  )
    return true;
  if (isDirective(text, place) || isJumble(value)) return true;
  if (value.length < 6 || /\s/.test(value)) return false;
  if (isScrambled(value) && (isQuoted || /^\w+$/.test(value) || separator.endsWith(': '))) return true;
  // The last argument of a call, as in `env('DB_PASSWORD', '…')`. In a list, the next string is only another name.
  const isArgument = separator.includes(',') && endOf(CALL_END, text, start + value.length) !== -1;
  const isChosen = /[A-Za-z][_!@#$%^&*-]?\d/.test(value) && !/[/(]/.test(value);
  return /password$/i.test(name) && isChosen && (isArgument || /is|\(/.test(separator));
}

/** How a value is written, or `undefined` if it is code or prose. */
function howWritten(text: string, place: Place, value: Value): Written | undefined {
  const isSetting = isFlag(text, place) || isVariable(place);
  if (value.isQuoted) {
    if (BETWEEN_STRINGS.test(value.text) || /^[a-z]{3,}\(.*\)$/.test(value.text)) return undefined;
    return isSetting ? 'setting' : 'quoted';
  }
  if (value.hasScheme || isDeclared(text, place) || (place.nameClass === 'cookie' && place.separator.includes(':')))
    return 'setting';
  const end = value.start + value.text.length;
  if (isInElement(place)) {
    if (!/^(?:<\/|\]\]>)/.test(text.slice(end, end + 3)) && value.text.length < SAMPLE) return undefined;
    return place.separator === '>' && !/[\s<]/.test(value.text) ? 'setting' : 'bare';
  }
  // One part of a resource's name, as in `arn:aws:secretsmanager:region:account:secret:name`.
  if (
    place.separator === ':' &&
    /[a-z\d]{8}:$|[a-z]:$/.test(text.slice(Math.max(0, place.nameStart - 9), place.nameStart))
  )
    return undefined;
  const isAlone = endOf(ALONE, text, end) !== -1;
  const isOwnWord = isSetting || (isAlone && (place.nameClass === 'password' || startsLine(text, place)));
  if (!(isOwnWord && isScrambled(value.text)) && isExpression(value.text)) return undefined;
  if (isSetting || isQuery(text, place)) return asSetting(place, value.text);
  return asWord(text, place, value.text, text.slice(end, end + 2), isAlone);
}

/** The value of a flag, a variable or a parameter is data, unless this is a help text. */
function asSetting({ separator }: Place, value: string): Written | undefined {
  const isHelpText = separator.trim() === '' && (separator.length > 1 || /^[A-Z_]+$|^[a-z]{0,7}$/.test(value));
  return isHelpText || (/^[A-Z]+_[A-Z_]+$/.test(value) && readsAsWords(value)) ? undefined : 'setting';
}

/** A word without quotes may be a number, a version or an identifier. Alone on a line of settings, it is data. */
function asWord(text: string, place: Place, value: string, following: string, isAlone: boolean): Written | undefined {
  if (/^\d{1,5}$|^0x[\da-f]{1,8}$|^[\^~<>=]*\d+\.\d+\./i.test(value)) return undefined;
  if (/^[A-Za-z_$][\w$]*$/.test(value) && !isScrambled(value) && !(isGenerated(value) && /\d.*\d.*\d/.test(value))) {
    const isInCode = /^[,;)}]|^ [=|&?+]/.test(following) && endOf(IN_ARGUMENT, text, place.nameStart) === -1;
    if (isInCode && (place.separator !== '=' || !/\d/.test(value) || value.length < 6)) return undefined;
    if (/pass|secret|token|key/i.test(value) && /[a-z][A-Z]|_/.test(value)) return undefined;
  }
  // Two capitalised words may be a type, as in `password: SecureString`.
  const isPlain = /^[a-z -]+$/.test(value) || /^(?:[A-Z][a-z]{2,}){3,}$/.test(value);
  return isPlain && !/pass|pw/.test(value.slice(-8)) && isData(text, place, following, isAlone) ? 'quoted' : 'bare';
}

/** Whether a plain word is data, because it is in a place where neither a variable name nor prose would be. */
function isData(text: string, place: Place, following: string, isAlone: boolean): boolean {
  const { name, nameClass, nameStart, separator, tie } = place;
  const isLast = isAlone || /^\\?["']/.test(following);
  if (endOf(IN_ARGUMENT, text, nameStart) !== -1 && !separator.includes(' ')) return true;
  if (endOf(IN_NETRC, text, nameStart) !== -1) return true;
  if (separator === '=') return isLast || /^ \w/.test(following);
  // This is how Python assigns, and settings files are seldom indented.
  if (nameClass !== 'password' && separator === ' = ' && text.startsWith('  ', nameStart - 2)) return false;
  // The name of a variable or a header can follow a log's prefix, but after a word it is part of a sentence.
  const isKey = /^[^a-z]+$|\w-\w/.test(name) && !/[a-z] /.test(text.slice(nameStart - 2, nameStart));
  return isLast && (tie === 'labelled' || isKey || startsLine(text, place));
}

function kindOf(text: string, place: Place): string {
  if (/authorization$/i.test(place.name)) return 'authorization-header';
  if (place.nameClass === 'cookie') return 'cookie';
  if (isQuery(text, place)) return 'url-parameter';
  return isFlag(text, place) ? 'secret-flag' : 'secret-assignment';
}

function isList({ tie, separator }: Place): boolean {
  return tie === 'below' || /\[ ?$/.test(separator);
}

/** The secrets at a place: one, or for a list or a block several. */
function secretsAt(text: string, place: Place): Finding[] {
  const value = readValue(text, place);
  if (value.text.length < 4 || !belongTogether(text, place, value)) return [];
  const written = howWritten(text, place, value);
  // The token of a README's badge is there to be published.
  if (text.endsWith('badge.svg?', place.nameStart)) return [];
  // In a query, even a plain `key` is mostly a credential.
  const nameClass = /^(?:key|auth)$/i.test(place.name) && isQuery(text, place) ? 'likely' : place.nameClass;
  if (!written || !isSecretValue(place.name, nameClass, value.text, written)) return [];

  const kind = kindOf(text, place);
  // A Set-Cookie header's attributes are no secret.
  let end = endOf(/^set.?cookie$/i.test(place.name) ? IN_CONNECTION_STRING : value.pattern, text, value.start);
  const secrets = end > value.start ? [{ kind, start: value.start, end }] : [];
  for (;;) {
    const [whole = '', item] = matchAt(NEXT_ITEM, text, end) ?? [];
    if (!item || !(isList(place) || whole.includes(' -> '))) return secrets;
    if (readsAsWords(item.slice(0, SAMPLE)) || isPlaceholder(item.slice(0, SAMPLE))) return secrets;
    end += whole.length;
    secrets.push({ kind, start: end - item.length, end });
  }
}

const UNFINISHED_NAME = /[\w.-]{0,32}$/y;
const UNFINISHED_LINE = /[^\n]{0,768}$/y;
const UNFINISHED_LIST = sticky(String.raw`${QUOTE}?,?${COMMENTS}${COLOUR}\r?\n(?:[^\n]{0,256}${IN_ITEM}*)$`);

/** A value after a secret's name: in env, JSON, YAML, TOML, INI, XML and source code, and in headers, queries and flags. */
export const assignmentRule: Rule = {
  anchors: NAME_ANCHORS,
  ignoreCase: true,
  byContext: true,
  match(text, at, after) {
    const name = nameAt(text, at, after);
    const place = name && !isInSentence(text, name) ? placeOf(text, name) : undefined;
    return place && secretsAt(text, place);
  },
  waits(text, at, after) {
    if (endOf(UNFINISHED_NAME, text, after) !== -1) return true;
    const name = nameAt(text, at, after);
    if (!name || isInSentence(text, name)) return false;
    if (awaitsLineBelow(text, name)) return true;
    const place = placeOf(text, name);
    const end = place && secretsAt(text, place).at(-1)?.end;
    if (place && end !== undefined && isList(place) && endOf(UNFINISHED_LIST, text, end) !== -1) return true;
    return endOf(UNFINISHED_LINE, text, end ?? place?.at ?? name.nameEnd) !== -1;
  },
};
