// Finds secrets with no name before them: those next to a credential's id, and those that come before their name.
import { looksSecret } from './cells.js';
import { isGenerated, isPlaceholder, isScrambled } from './judge.js';
import { AT_LINE_END, COLOUR, COLOUR_CODE, LINE_BREAK, NEXT_LINE, QUOTE, sticky } from './layout.js';
import { classOf, isSecretValue, NAME_ANCHORS } from './names.js';
import { endOf, type Finding, matchAt, type Rule } from './rule.js';

/** Ids that are issued with a secret: by AWS, Alibaba, Tencent, Google, DigitalOcean, Scaleway, Twilio and Razorpay. */
const ID_PREFIXES = [
  ...'AKIA ASIA LTAI AKID GOOG DO00 SCW rzp_live_ rzp_test_'.split(' '),
  ...[...'0123456789abcdef'].flatMap((digit) => [`AC${digit}`, `SK${digit}`]),
];
const ID_SHAPE = String.raw`(?:(?:AKIA|ASIA|GOOG|DO00|SCW)[A-Z\d]{16,60}|(?:LTAI|AKID|rzp_(?:live|test)_)[A-Za-z\d]{12,32}|(?:AC|SK)[\da-f]{32})(?![A-Za-z\d])`;
const ID_NAME =
  '(?:(?:client|key|app|application|token|secret)[ _-]?id|account[ _-]?sid|key[ _-]?name|(?:access|consumer)[ _-]?key)';
const IS_ID = new RegExp(`^${ID_SHAPE}`);
const IS_ID_NAME = new RegExp(`${ID_NAME}$`, 'i');

/** Whether a field's name says that it holds the id of a credential. */
export const isIdName = (name: unknown): boolean => typeof name === 'string' && IS_ID_NAME.test(name);

/** Whether a value has the shape of a credential's id. */
export const isId = (value: unknown): boolean => typeof value === 'string' && IS_ID.test(value);

/** Labels under which a generated value is something else. */
export const HARMLESS_LABEL =
  /(?:ids?|arn|name|hash|sha\d*|md5|digest|tag|nonce|state|challenge|ur[il]|path|print|sum|version|cursor|ref|reference|slug|handle|data|content|body|marker|commit|serial|tenant|user|issuer|audience|sub|by|bucket|next\w*|page\w*|pub\w*|cert\w*|x5[ct]|cipher\w*)$|^.$/i;
const SECRET_LABEL = /^(?:value|key|sk)$|sec(?:ret)?|private|shared|material|hmac|signing/i;

/** Whether a value near a credential's id is that credential's secret. */
export function isSecretBesideId(label: string | undefined, value: string): boolean {
  if (value.length < 20 || value.length > 200 || !isGenerated(value) || isPlaceholder(value) || isId(value))
    return false;
  if (/:|^[\w-]+(?:\.[a-z]{2,20}){1,5}$/.test(value) || (label !== undefined && HARMLESS_LABEL.test(label)))
    return false;
  if (label !== undefined && SECRET_LABEL.test(label)) return true;
  return isScrambled(value) || (label === undefined && /^[\da-f]{32,}$/.test(value));
}

const SHAPED_ID = sticky(String.raw`(?<![A-Z\d])${ID_SHAPE}`);
const NAMED_ID = sticky(
  String.raw`(?<=${ID_NAME})${QUOTE}?(?: {0,20}[:=|] {0,20}| )${QUOTE}?(?=[\w.-]{0,40}\d)([\w.-]{4,100})`,
  'i',
);
/** The rest of the id's line, and three more. */
const NEARBY = sticky(
  String.raw`(?:(?:(?!${LINE_BREAK})[^\n]){0,240}${LINE_BREAK}){0,3}(?:(?!${LINE_BREAK})[^\n]){0,240}`,
);
const WORDS = new RegExp(
  String.raw`${NEXT_LINE}|${COLOUR_CODE}|\\+t|([\w+/~][\w+/.~-]*(?:=+(?![\w"'\\]))?)(${QUOTE}? {0,20}[:=])?|[}\]]`,
  'g',
);
const UNFINISHED_NEARBY = /(?:[^\n]{0,400}\n){0,3}[^\n]{0,1200}$/y;
/** Without a label, a secret must be within this many words of its id. */
const MAX_WORDS_BETWEEN = 4;

/** The first secret in the record that goes on after an id. */
function secretAfter(text: string, idEnd: number, id: string): Finding | undefined {
  let label: string | undefined;
  let between = 0;
  for (const found of (matchAt(NEARBY, text, idEnd)?.[0] ?? '').matchAll(WORDS)) {
    const [whole, word, sign] = found;
    if (whole === '}' || whole === ']') return undefined;
    if (word === undefined) continue;
    const value = word.replace(/\.$/, '');
    // In a list of ids, the next value has the same length and is only another id.
    const isLikeId = value.length === id.length && label === undefined && !isId(id);
    if (!isLikeId && (label !== undefined || between <= MAX_WORDS_BETWEEN) && isSecretBesideId(label, value)) {
      const start = idEnd + found.index;
      return { kind: 'secret-beside-id', start, end: start + value.length };
    }
    // A label may be several words. A URL or an ARN also has colons, but what follows them is not a new value.
    label = sign ? word : undefined;
    between += label && /^https?$|^arn$/.test(label) ? MAX_WORDS_BETWEEN : 1;
  }
  return undefined;
}

function idRule(
  anchors: readonly string[],
  read: (text: string, at: number, after: number) => [string, number] | undefined,
): Rule {
  return {
    anchors,
    byContext: true,
    waits(text, at, after) {
      const end = read(text, at, after)?.[1];
      return endOf(end === undefined ? /[^\n]{0,100}$/y : UNFINISHED_NEARBY, text, end ?? after) !== -1;
    },
    match(text, at, after) {
      const id = read(text, at, after);
      return id && secretAfter(text, id[1], id[0]);
    },
  };
}

const shapedIdRule = idRule(ID_PREFIXES, (text, at) => {
  const id = matchAt(SHAPED_ID, text, at)?.[0];
  return id === undefined ? undefined : [id, at + id.length];
});

const TYPED_ID = sticky(String.raw`(?<=(?<![a-z])id${QUOTE}? ?[:=] ?${QUOTE}?)[a-z]{2,5}[_-]\w{1,60}`, 'i');

/** An id that says what it is the id of, as in `"id": "key_4821"`. */
const typedIdRule = idRule(['key_', 'key-', 'tok_', 'tok-', 'ak_', 'cred_', 'token_'], (text, at) => {
  const id = matchAt(TYPED_ID, text, at)?.[0];
  return id === undefined ? undefined : [id, at + id.length];
});

/** The anchors are the ends of the names, because their starts are common words. */
const ID_NAME_ENDS = ['nt|id', 'ey|id', 'pp|id', 'on_id', 'en|id', 'et|id', 'nt|sid', 'ey|name', 'ss|key', 'er|key'];

const namedIdRule: Rule = {
  ...idRule(
    ID_NAME_ENDS.flatMap((end) => ['', '_', '-'].map((sign) => end.replace('|', sign))).concat(
      'nt id',
      'ey id',
      'pp id',
      'ss key',
    ),
    (text, _at, after) => {
      const [passed, id] = matchAt(NAMED_ID, text, after) ?? [];
      return passed && id ? [id, after + passed.length] : undefined;
    },
  ),
  ignoreCase: true,
};

const FIELD_GAP = `,?(?:${NEXT_LINE}| ?)`;
const VALUE_FIRST = sticky(
  String.raw`(?<=(?<![A-Za-z])[Vv]alue)${QUOTE}? ?[:=] ?(?:(${QUOTE})((?:(?!\1)[^\r\n]){4,400})\1|((?:(?!\\[rn]|\\u001b)[^\s"'\x1b]){4,400}))`,
);
const THEN_NAME = sticky(
  String.raw`(?:${FIELD_GAP}${QUOTE}?(?:[Tt]ype|id|class|sensitive|description)${QUOTE}? ?[:=] ?(?:${QUOTE}[^"'\\\n]{0,120}${QUOTE}|\w{1,12})){0,3}${FIELD_GAP}(?<!- )${QUOTE}?(?:[Nn]ame|[Kk]ey|type(?==${QUOTE}password))${QUOTE}? ?[:=] ?${QUOTE}?([\w/.-]{1,100})`,
);
/** Skips a value that already had a name before it, since it belongs to that name. */
const FIRST_IN_RECORD = sticky(
  String.raw`(?<!(?:[Nn]ame|[Kk]ey)${QUOTE}? ?[:=] ?${QUOTE}?[\w/.-]{1,100}${QUOTE}?${FIELD_GAP}${QUOTE}?[Vv]alue)`,
);

/** A record that gives its `value` before its `name`. */
const valueFirstRule: Rule = {
  anchors: ['lue"', 'lue\\', "lue'", 'lue:', 'lue='],
  byContext: true,
  waits(text, at) {
    const end = endOf(VALUE_FIRST, text, at + 3);
    return endOf(end === -1 ? /[^\n]{0,420}$/y : UNFINISHED_RECORD, text, Math.max(at, end)) !== -1;
  },
  match(text, at) {
    const [passed, quote = '', quoted, bare] = matchAt(VALUE_FIRST, text, at + 3) ?? [];
    const value = quoted ?? bare;
    if (!passed || !value) return undefined;
    const end = at + 3 + passed.length - quote.length;
    const name = matchAt(THEN_NAME, text, end + quote.length)?.[1] ?? '';
    const nameClass = classOf(name);
    if (!nameClass || endOf(FIRST_IN_RECORD, text, at + 3) === -1) return undefined;
    const isSecret = isSecretValue(name, nameClass, value, 'quoted') && (quote !== '' || !/[,;(]/.test(value));
    return isSecret ? { kind: 'secret-assignment', start: end - value.length, end } : undefined;
  },
};

const UNFINISHED_RECORD = sticky(
  String.raw`[^\n]{0,800}(?:\n[^\n]{0,140}?(?:[Tt]ype|id|class|sensitive|description)[^\n]{0,160}){0,3}(?:\n[^\n]{0,300})?$`,
);

const WORD_START = String.raw`(?:^|[\s=:(]|${QUOTE}|\\[nt]|${COLOUR_CODE})`;
/** A stream holds back an unfinished word. So scripts that are written without spaces, from Thai on, are left out. */
const WORD = String.raw`[^\s"'\x60\\\x1b\u0e00-\uffff]`;
const UNFINISHED_WORD = sticky(`(?<=(${WORD}{0,200}))`);
/** What leads from a value to its name: `… is the password`, `… as your API key`, `… # admin token`, `… (password)`. */
const EXPLAINS = String.raw`(?:(?:is|as|for) (?:the|your|my|our) |(?:#|//|<-+|←|--) ?|\()`;
const EXPLAINED = sticky(
  String.raw`(?<=${WORD_START}(${WORD}{8,200}?)(${QUOTE}?[,;]? {1,20}${EXPLAINS}((?:(?<![\w-])[\w-]{1,16} ){0,3}(?<![\w-])[\w-]{0,40})))`,
);
const NAME_ENDS_REMARK = sticky(
  String.raw`(\w{0,8})(?!\w)(?:[.,)]|${AT_LINE_END}|${COLOUR}"| (?:for|to|of|and|when|on|in) )`,
);
const UNFINISHED_REMARK = sticky(
  String.raw`(?<=(${WORD}{8,200}(?:${QUOTE}|\\{1,7})?(?:[,;]? {1,20}(?:${EXPLAINS}[\w -]{0,110}|(?:is|as|for) [a-z]{0,4}|[a-z/<-]{0,3}))?))`,
);

/** Finds a value that the words after it call a secret. */
export const explainedRule: Rule = {
  anchors: NAME_ANCHORS,
  ignoreCase: true,
  byContext: true,
  waits: (text, at, after) => endOf(/[^\n]{0,24}$/y, text, after) !== -1 && endOf(EXPLAINED, text, at) !== -1,
  match(text, at, after) {
    const nameEnd = matchAt(NAME_ENDS_REMARK, text, after)?.[1];
    const [, word, gap = '', nameStart] = (nameEnd !== undefined && matchAt(EXPLAINED, text, at)) || [];
    if (word === undefined) return undefined;
    const name = nameStart + text.slice(at, after) + nameEnd;
    const nameClass = classOf(name);
    const value = word.replace(/[,;]$/, '');
    if (
      !nameClass ||
      !looksSecret(value) ||
      /^[\w.]+(?:[([]|->)/.test(value) ||
      !isSecretValue(name, nameClass, value, 'bare')
    )
      return undefined;
    const start = at - gap.length - word.length;
    return { kind: 'secret-assignment', start, end: start + value.length };
  },
};

/** The start of a word that the rest of its line may still call a secret, or `at` if there is none. */
export function startOfUnexplained(text: string, at: number): number {
  const held = matchAt(UNFINISHED_REMARK, text, at)?.[1];
  return held && /^\S*(?:\d|\S[A-Z]|[a-z]{16})/.test(held)
    ? at - held.length
    : at - (matchAt(UNFINISHED_WORD, text, at)?.[1]?.length ?? 0);
}

/** The rules for secrets that are recognised by what is next to them or after them. */
export const neighbourRules: readonly Rule[] = [shapedIdRule, typedIdRule, namedIdRule, valueFirstRule];
