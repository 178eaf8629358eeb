// Finds a value that is identified as a secret only by the words before it: a sentence, a prompt, or an unusual name.
import { assignmentRule } from './assignments.js';
import { looksSecret } from './cells.js';
import { isGenerated, isScrambled } from './judge.js';
import { COLOUR, COLOUR_CODE, NEXT_LINE, QUOTE, sticky } from './layout.js';
import { isSecretValue } from './names.js';
import { endOf, type Finding, matchAt, type Rule } from './rule.js';
import { wordsOf } from './words.js';

/**
 * Words for a secret that a person chooses, in several languages. A word whose start is common is shortened to its end.
 */
const CHOSEN_WORDS = 'pass pwd pw: pw= cred login kennwort aseña senha wachtwoord hasło пароль 密码: 密码： パスワード';
/** Words for a secret that a service issues. */
const ISSUED_WORDS = 'secret token key hmac pepper _seed gning ense_ ense= ery_code kup_code';

const SAYS_PASSWORD =
  /(?:^| )(?:pass(?:word|wort|wd|phrase|code|e)?|pwd|pre shared key|creds|credentials?|login|kennwort|contrase|senha|wachtwoord)(?: |$)|^(?:[a-z]{2,} )?pw$|[^ -~]/;
const SAYS_ISSUED =
  /(?:^| )(?:secret|token|apikey|\w+ key|key material|hmac|pepper|[th]?otp seed|signing|license|codes?)(?: |$)/;
/** With any of these words, the value is about a secret, or is another kind of key or token. */
const SAYS_OTHER =
  /(?:^| )(?:ids?|identifier|uuid|sid|arn|names?|hash\w*|sha|md|digest|checksum|\w*print|pub\w*|site|host|file|path|dir|ur[il]|commit|version|request|trace|prefix|accessor|page|next|cursor|continuation|sync|resume|pagination|cancel\w*|idempotency|cache|object|row|sort|partition|primary|foreign|gpg|socket|ssh|type|algorithm|policy|address|contract|mint|length|error|regexp?|pattern|chars|encrypted|example)(?: |$)/;

/** A word of a sentence, a remark in brackets, or whom the secret is for. */
const WORD = String.raw`(?:[A-Za-z][A-Za-z_'’-]{0,20}(?![A-Za-z])|\d{1,5}|\([^()\n]{1,80}\)|\[[\w*]{1,40}\]|'[^'\s]{1,80}'|[\w.-]{1,40}@[\w.-]{1,40})`;
const SIGN = String.raw`(?:(?:${QUOTE}|\*\*)? ?(?:=>|->|[:=：→–—]|-(?= ))(?:\*\*)?|(?<=[_.-]\w{3,12})${QUOTE},)`;
const USER = String.raw`[\w.@-]{2,40}(?::| ?/ ?)`;
const VALUE = String.raw`(?:(?!\\{1,7}[nrt"']|[;&]\w{1,40}=)[^\s"'\x60<>\x1b,])`;
const LEAD = String.raw`((?<=[:=：])|[\w-]{0,30}(?![\w-])(?:'s)?)((?:,? ${WORD}){0,9}?)`;
const TO_VALUE = sticky(
  String.raw`${LEAD}(?:(${SIGN})(?:${NEXT_LINE}{1,2}|[ \t]{0,20})| |(?<=[:=：]) ?)(?:\[?${QUOTE})?(${USER})??(?=${VALUE}{0,40}\d)(?![\w.@-]{2,40}[:=]\w|=)(${VALUE}{8,200})`,
);
const NAME_START = sticky(
  String.raw`(?<=(?:^|${COLOUR_CODE}|\\[nrt]|[^\w-])((?:(?:API|api|[Aa]ccess|[Ll]icense|[Pp]ublic|server|shared) )?[\w-]{0,60}?))`,
);
const NOT_FOR = / (?!for |f?o?r?$)/y;
const REPLACED_BY = / to ([\w+/=-]+)/y;
const WORD_BEFORE = /(?<=([A-Za-z]{0,20}) )/y;
const UNFINISHED = sticky(
  String.raw`${LEAD}(?:,? (?:\([^()\n]{0,80}|\S{0,82})?|[^\s\w]\S{0,24}|(?:${SIGN}(?:${COLOUR}\r?|${NEXT_LINE}{1,2}${COLOUR}\r?|[ \t]{0,20})| |(?<=[:=：]) ?)(?:[\w.@-]{2,40} (?:/ ?)?)?\S{0,260}(?: t?o?| to \S{0,200})?)?$`,
);

const [NEWLINE, ZERO, SEMICOLON, BRACE] = [10, 48, 59, 123];

/** Whether a digit follows in the same statement, or a value may follow below a colon. Few mentions pass this quick test. */
export function mayLeadToValue(text: string, after: number): boolean {
  for (let at = after; at < after + 230; at++) {
    if (at >= text.length) return true;
    const code = text.charCodeAt(at);
    if (code >= ZERO && code <= ZERO + 9) return true;
    if (code === SEMICOLON || code === BRACE) return false;
    if (code === NEWLINE) return text[at - (text[at - 1] === '\r' ? 2 : 1)] === ':';
  }
  return false;
}

const nameAround = (text: string, at: number, end: number): string =>
  (matchAt(NAME_START, text, at)?.[1] ?? '') + text.slice(at, end);

/** A name or a phrase as lower-case words. Letters beyond ASCII are kept as one. */
const spelled = (text: string): string => `${wordsOf(text).join(' ').toLowerCase()}${/[^ -ÿ]/.test(text) ? ' §' : ''}`;

/** A call, a dotted name, a long identifier, or an address. */
const NOT_A_VALUE =
  /^[\w$.]+[([]|\]\[|^[\w-]+(?:\.[a-z]+)+$|^[a-z]{4,}\.[a-z]{3}|^[a-z]{3,}(?:[A-Z]\d{3}|[A-Z][a-z]{2,}){2,}$|@[\w-]+\.[a-z]/;
/** Base64 often ends in `pw=`, which is also the shortest of the names. */
const IN_BASE64 = /(?<=[A-Za-z\d+/])pw=/iy;

/** What stands between a mention and a value. */
interface Mention {
  /** The name or word itself, as it is written. */
  readonly name: string;
  readonly wordBefore: string;
  readonly wordsAfter: string;
  readonly hasSign: boolean;
  /** Whether a user's name leads to the value, as in `admin / …`. */
  readonly hasUser: boolean;
}

function isMentionedSecret({ name, wordBefore, wordsAfter, hasSign, hasUser }: Mention, value: string): boolean {
  if (SAYS_OTHER.test(spelled(`${wordBefore} ${name} ${wordsAfter.replace(/\(.*\)|'.*'|\S+@\S+/g, '')}`))) return false;
  const isPointedAt = hasSign || /^$| (?:is|are|was|from|to|\d)$/.test(wordsAfter);
  // A value that is further from the mention could be a path or a digest.
  const isRandom =
    isGenerated(value) &&
    (isPointedAt ? isScrambled(value) || /^[\da-f]{32,64}$/.test(value) : isScrambled(value) && !value.includes('/'));
  const words = spelled(name);
  // Plain `key` counts only as in `the key for the partner API: …`.
  if (name === 'key' && wordsAfter.startsWith(' for ')) return hasSign && isRandom && isScrambled(value);
  // Routers write `enable secret 0 …`, where the digit says that it is not hashed.
  if (!SAYS_PASSWORD.test(words) && wordsAfter !== ' 0') return isRandom && SAYS_ISSUED.test(words);
  // `login` may lead to a user's name alone, and `pass` to the name of a test.
  if (!hasUser && (words.endsWith('login') || /^pass(?:e|ed|es)?$/i.test(name + wordsAfter))) return false;
  return isRandom || (isPointedAt && !isGenerated(value));
}

/**
 * Finds a secret that follows a mention of one. The value must also look like a secret, since the mention is weak
 * evidence.
 */
export const mentionRule: Rule = {
  anchors: `${CHOSEN_WORDS} ${ISSUED_WORDS}`.split(' '),
  ignoreCase: true,
  byContext: true,
  waits(text, at, after) {
    // Plain `key` is mostly something else, and would hold back much of a sentence.
    const isPlainKey = endOf(NOT_FOR, text, after) !== -1 && /^key$/i.test(nameAround(text, at, after));
    return !isPlainKey && endOf(UNFINISHED, text, after) !== -1;
  },
  match(text, at, after) {
    if (!mayLeadToValue(text, after)) return undefined;
    const [passed, nameEnd = '', wordsAfter = '', sign, user, word] = matchAt(TO_VALUE, text, after) ?? [];
    const value = word?.replace(/[.,;:)\]}]+$/, '');
    if (!passed || !word || !value || !looksSecret(value) || NOT_A_VALUE.test(value)) return undefined;

    const name = nameAround(text, at, after + nameEnd.length);
    const nameStart = after + nameEnd.length - name.length;
    // A query's parameters are judged by their names alone.
    if (/[?&]/.test(text[nameStart - 1] ?? '') || endOf(IN_BASE64, text, at) !== -1) return undefined;
    const wordBefore = matchAt(WORD_BEFORE, text, nameStart)?.[1] ?? '';
    const mention = { name, wordBefore, wordsAfter, hasSign: sign !== undefined, hasUser: user !== undefined };
    if (!isMentionedSecret(mention, value) || !isSecretValue('password', 'password', value, 'quoted')) return undefined;
    const start = after + passed.length - word.length;
    // If the rule for plain assignments finds this value too, it knows better where the value ends.
    const assigned = [assignmentRule.match(text, at, after) ?? []].flat();
    if (assigned.some((other) => other.start < start + value.length && other.end > start)) return undefined;
    const secretAt = (from: number): Finding => ({ kind: 'secret-assignment', start: from, end: from + value.length });
    // A log says `changed from … to …`.
    const next = matchAt(REPLACED_BY, text, start + value.length)?.[1];
    return (next?.length === value.length ? [start, start + value.length + ' to '.length] : [start]).map(secretAt);
  },
};
