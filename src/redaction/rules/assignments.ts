import { isGenerated, readsAsWords, SAMPLE } from './judge.js';
import { classOf, isSecretValue, NAME_ANCHORS, type NameClass, type Written } from './names.js';
import { endOf, type Finding, matchAt, type Rule } from './rule.js';

/** The rest of a name after its anchor. Most anchors fail here. `sig` and `session` count only in a query. */
const NAME_END =
  /(?<![^?&;-](?:sig|session))(?:word|wd|phrase|code|orization|nature|[_-]base|-data)?s?(?:[_.-]?(?:\d{1,2}|value|prod|production|dev|staging|test|b64|base64))?(?![\w-])/iy;
const NAME_START = /(?<=([\w.-]{0,80}))/y;
const COLOUR = String.raw`(?:\x1b\[[\d;]{0,20}m){0,3}`;
/** Everything between a name and its value. */
const SEPARATOR = new RegExp(
  [
    // A name and a value that are themselves labelled, as in Kubernetes, XML settings and HAR files.
    String.raw`\\?["']?,?(?<=["',A-Z])\s{1,40}["']?value\\?["']?[:=] ?|","value":`,
    // An assignment, with or without a type: `"a": `, `a = `, `a: string = `, `['a'] => `.
    String.raw`(?:\\{0,3}["']\]?|\*\*|\x60)?${COLOUR}[ \t]{0,40}(?:(?::[ ]?|[ ])[&\w]{3,12} =|:=|=>|\?=|=(?![=~]|>)|:(?![:=])(?:\*\*(?= ))?|%3D)${COLOUR}[ \t]{0,40}${COLOUR}(?:(?:[|>][-+]?)?\r?\n[ \t]{1,40}(?=["']|[\w+/=-]{16}))?`,
    // A pair of arguments, a setter, a default, an XML element, and a blank.
    String.raw`["'], ?(?=["'])|\((?=["'])| (?:\|\||\?\?) (?=["'])|>| is:? |[ \t]{1,40}`,
  ].join('|'),
  'y',
);
/** An operator, a call or a very short name. Most places in source code end here, before the name is looked at. */
const NO_VALUE = /[=!&|?<>+*/:{-]{1,3} |[\w$]{0,3}[,;)]\s|[a-z][A-Za-z]{3,40}\(\)|this\./y;
const OPENING = /(?:[bru@]|b?r#?)?(\\{0,3}["'`]|&quot;)(?:""|'')?/y;
const SCHEME = /(?:Bearer|Basic|Token|Bot|Api-?Key|Key|SSWS|Splunk|Negotiate|NTLM|OAuth|DPoP|Digest) +/iy;
const IN_QUOTES: Record<string, RegExp> = {
  '"': /(?:[^"\\\r\n]|\\.)*/y,
  "'": /(?:[^'\\\r\n]|\\.|'')*/y,
  '`': /[^`\r\n]*/y,
};
const IN_ESCAPED_QUOTES = /(?:(?!\\+["'`]|&quot;)[^\r\n"])*/y;
const IN_QUERY = /[^\s&#"'`<>\\)]*/y;
const IN_ELEMENT = /[^\s<]*/y;
const IN_CONNECTION_STRING = /[^\s;"'`]*/y;
const TO_LINE_END = /(?:(?! +#|\\[nr]|[ \t]+(?:[\r\n]|$))[^\r\n"'`])*/y;
/** A bare value ends at a blank, a closing quote, or the punctuation that leads to the next field. */
const BARE =
  /(?:(?![,;&][\w.-]{1,40}[=:]|\\[nr"']|["'`](?![A-Za-z\d])|<\/|[,;]["']|[,;)}]{1,8}(?:[\s"']|\\n|$))[^\s\x1b])*/y;
const LINE_START = /(?<=(?:^|\n|\\n)[ \t\d:|+>#-]{0,24}(?:export |set |ENV )?)/y;
/** What could still grow into a separator, which may span one line end. */
const UNFINISHED_SEPARATOR =
  /(?:[^\w\n]{0,100}(?:\w{1,12}[^\w\n]{0,4})?|[^\n]{0,40}\x1b[^\n]{0,160}|(?:[^\n]{0,60}[:=|>+-][ \t]{0,40}|\\?["']?,?(?=\s{1,42}["']?(?:v|$))(?<=["',A-Z]))\s{1,42}[^\n]{0,16})$/y;
const UNFINISHED_NAME = /[\w.-]{0,24}$/y;
const ENDS_NAME = /[\s"'`\\*:=?%(>,\x1b]/y;
const UNFINISHED_LINE = /[^\n]{0,512}$/y;

interface Place {
  readonly name: string;
  readonly nameStart: number;
  readonly nameClass: NameClass;
  readonly separator: string;
  readonly isQuery: boolean;
  readonly followsColon: boolean;
  /** Where the value or its opening quote is. */
  readonly at: number;
}

/** Reads the name around an anchor and what parts it from a value. */
function placeOf(text: string, at: number, after: number): Place | undefined {
  const nameEnd = endOf(NAME_END, text, after);
  const valueAt = nameEnd === -1 ? -1 : endOf(SEPARATOR, text, nameEnd);
  if (valueAt === -1 || endOf(NO_VALUE, text, valueAt) !== -1) return undefined;
  const nameStart = at - (matchAt(NAME_START, text, at)?.[1]?.length ?? 0);
  const name = text.slice(nameStart, nameEnd);
  const separator = text.slice(nameEnd, valueAt);
  const isQuery =
    /^(?:=|%3D)$/.test(separator) && /[?&]$|&amp;$/.test(text.slice(Math.max(0, nameStart - 5), nameStart));
  const isSigned = isQuery && /^(?:key|token|auth|sig|(?:.*-)?signature|session)$/i.test(name);
  const nameClass = isSigned ? 'credential' : classOf(name);
  return (
    nameClass && {
      name,
      nameStart,
      nameClass,
      separator,
      isQuery,
      followsColon: text[nameStart - 1] === ':',
      at: valueAt,
    }
  );
}

/** The pattern that reads a value without quotes. */
function barePattern(text: string, place: Place, startsLine: boolean): RegExp {
  if (place.isQuery) return IN_QUERY;
  if (place.separator === '>') return IN_ELEMENT;
  if (place.nameClass === 'cookie') return TO_LINE_END;
  if (text[place.nameStart - 1] === ';' && /^[A-Z]/.test(place.name)) return IN_CONNECTION_STRING;
  const phrase = /[a-z]+(?: [a-z]+){2,8}(?:\r?\n|$)/y;
  return startsLine && place.nameClass === 'password' && endOf(phrase, text, place.at) !== -1 ? TO_LINE_END : BARE;
}

/** Whether a value without quotes is an expression. Generated characters can take that form, but do not read as words. */
function isExpression(value: string): boolean {
  if (/^\(\[|^[a-z][\w$]*\.[a-z]{3}[A-Za-z]*\(/.test(value)) return true;
  if (/^[^"'`/]*[\w)][!@%^][A-Za-z\d]/.test(value)) return false;
  if (
    /^\/[\w-]*[\^[(\\]|^\w{1,3}[=!]==?\w|^[[{(][\w\s"'{[(.]*\W*$|^(?:![\w(]|[[{(])[^@#%^]*[.(:,=]|^\d{1,3}[,;:)}]/.test(
      value,
    )
  )
    return true;
  const head = /^[!&*+~@(-]{0,3}([A-Za-z_$][\w$]*)(?:\??\.#?[A-Za-z_$]|->|::|[([<,;)}?]|\|\||&&|=[^=])/.exec(
    value,
  )?.[1];
  if (head === undefined) return /^[!&*@][a-z][A-Za-z_]*$/.test(value) && readsAsWords(value);
  return head.length < 4
    ? !isGenerated(value) || /^\w+\.\w+\./.test(value)
    : readsAsWords(head) || /^[a-z_$]+\d?$|^[A-Z\d_]+$/.test(head);
}

/** How a value without quotes counts, or `undefined` where it is code or prose. */
function howWritten(place: Place, value: string, following: string, startsLine: boolean): Written | undefined {
  const { name, separator } = place;
  if (place.nameClass === 'cookie' && separator.includes(':')) return 'setting';
  // One part of a resource's name, as in `arn:aws:secretsmanager:region:account:secret:name`.
  if (separator === ':' && place.followsColon) return undefined;
  if (separator === '>') return following.startsWith('</') ? 'setting' : undefined;
  if (isExpression(value) && !value.startsWith('[redacted:')) return undefined;
  if (name.startsWith('-') || place.isQuery || (separator === '=' && /^[^a-z]+$|^(?:Password|Pwd)$/.test(name))) {
    const isHelpText = separator.trim() === '' && (separator.length > 1 || /^[A-Z_]+$|^[a-z]{0,7}$/.test(value));
    return isHelpText || (/^[A-Z]+_[A-Z_]+$/.test(value) && readsAsWords(value)) ? undefined : 'setting';
  }
  if (/^\d{1,5}$|^0x[\da-f]{1,8}$|^[\^~<>=]*\d+\.\d+\./i.test(value)) return undefined;
  const isIdentifier = /^[A-Za-z_$][\w$]*$/.test(value);
  const isGeneratedLike = isGenerated(value) && /\d.*\d.*\d/.test(value);
  if (isIdentifier && !isGeneratedLike) {
    if (/^[,;)}]|^ [=|&?+]/.test(following) && (separator !== '=' || !/\d/.test(value) || value.length < 6))
      return undefined;
    if (/pass|secret|token|key/i.test(value) && /[a-z][A-Z]|_/.test(value)) return undefined;
  }
  const isAlone = !/^[ \t]*[^\s#]/.test(following) && !/pass|pw/i.test(value.slice(-8));
  if (separator === '=' && isAlone && /^[a-z]+$/.test(value)) return 'quoted';
  return startsLine && isAlone && /^[a-z -]+$/.test(value) ? 'quoted' : 'bare';
}

/** Whether a name and a value with only a blank, a comma or a bracket between them belong together. */
function belongTogether(text: string, place: Place, value: string, isQuoted: boolean): boolean {
  const { name, separator } = place;
  if (/[:=>%]/.test(separator) && !separator.startsWith(' is')) return true;
  if (name.startsWith('-')) return !value.startsWith('-');
  if (place.nameClass === 'hint' && name !== 'token') return false;
  if (isGenerated(value) && /\d/.test(value) && !/[./:]/.test(value)) return true;
  if (place.nameClass !== 'password') return false;
  if (/^PASSWORD$|^[A-Z_]+_PASSWORD$/.test(name) && isQuoted && !separator.includes(',')) return true;
  const before = text.slice(Math.max(0, place.nameStart - 80), place.nameStart);
  if (/(?:\blogin \S+\s+|\bENV )$/.test(before) || name === 'requirepass') return true;
  return (
    /password$/i.test(name) &&
    value.length >= 6 &&
    /[A-Za-z]\d/.test(value) &&
    !/[/(]/.test(value) &&
    /is|\(/.test(separator)
  );
}

function kindOf({ name, nameClass, isQuery }: Place): string {
  if (/authorization$/i.test(name)) return 'authorization-header';
  if (nameClass === 'cookie') return 'cookie';
  if (isQuery) return 'url-parameter';
  return name.startsWith('-') ? 'secret-flag' : 'secret-assignment';
}

function readValue(text: string, place: Place): Finding | undefined {
  const opening = matchAt(OPENING, text, place.at);
  let start = place.at + (opening?.[0].length ?? 0);
  const afterScheme = place.nameClass === 'password' ? -1 : endOf(SCHEME, text, start);
  if (afterScheme !== -1) start = afterScheme;
  const startsLine = !opening && endOf(LINE_START, text, place.nameStart) !== -1;
  const pattern = opening
    ? (IN_QUOTES[opening[1] as string] ?? IN_ESCAPED_QUOTES)
    : barePattern(text, place, startsLine);
  const window = text.slice(start, start + SAMPLE);
  const value = window.slice(0, endOf(pattern, window, 0));
  if (value.length < 4 || !belongTogether(text, place, value, opening !== null)) return undefined;

  let written: Written | undefined = 'setting';
  if (opening) {
    // The quote closes the string that holds the name, as in `"password=" + password`.
    if (/^\s*[+,;)}\].]+(?:\s|$)|^[+,.)][\w$.()]+[+,.]$|^[;)]+[a-z}(]/.test(value)) return undefined;
    if (!place.name.startsWith('-') && (place.separator !== '=' || /[a-z]/.test(place.name))) written = 'quoted';
  } else if (afterScheme === -1) {
    written = howWritten(
      place,
      value,
      window.slice(value.length, value.length + 8).split('\n')[0] as string,
      startsLine,
    );
  }
  if (!written || !isSecretValue(place.name, place.nameClass, value, written)) return undefined;
  // A Set-Cookie header's attributes are no secret.
  const rest = /^set.?cookie$/i.test(place.name) ? IN_CONNECTION_STRING : pattern;
  const end = endOf(rest, text, start);
  return end > start ? { kind: kindOf(place), start, end } : undefined;
}

/** A value after a secret's name: in env, JSON, YAML, TOML, INI, XML and source code, and in headers, queries and flags. */
export const assignmentRule: Rule = {
  anchors: NAME_ANCHORS,
  ignoreCase: true,
  byContext: true,
  match(text, at, after) {
    const place = placeOf(text, at, after);
    return place && readValue(text, place);
  },
  waits(text, at, after) {
    if (endOf(UNFINISHED_NAME, text, after) !== -1) return true;
    const nameEnd = endOf(NAME_END, text, after);
    if (nameEnd === -1 || endOf(ENDS_NAME, text, nameEnd) === -1) return false;
    if (endOf(UNFINISHED_SEPARATOR, text, nameEnd) !== -1) return true;
    const place = placeOf(text, at, after);
    if (!place) return false;
    // In a sentence, only the next word can be the value.
    if (
      place.nameClass !== 'cookie' &&
      /^ (?:is )?$/.test(place.separator) &&
      endOf(/(?!bearer|basic|token|bot|key|api|digest|oauth)[a-z]+[,.]? [a-z]/y, text, place.at) !== -1 &&
      !readValue(text, place)
    )
      return false;
    return endOf(UNFINISHED_LINE, text, Math.max(place.at, readValue(text, place)?.end ?? 0)) !== -1;
  },
};
