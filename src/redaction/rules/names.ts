import { describes, isAlreadyRedacted, isGenerated, isJumble, isPlaceholder, isScrambled, SAMPLE } from './judge.js';
import { readsAsWords, wordsOf } from './words.js';

/**
 * What a name says about its value. A `password` is chosen by a person, and may be any word. A `credential` is mostly
 * issued, though some people choose theirs. A `likely` name, such as `token`, also has harmless uses, and a `hint`, such
 * as plain `key`, more often names something else.
 */
export type NameClass = 'password' | 'credential' | 'likely' | 'hint' | 'cookie';

/** How a value is written. In a `setting` (an env file, a flag, a field) it can only be data; in code it may be a name. */
export type Written = 'setting' | 'quoted' | 'bare';

/** The words in which a secret's name can end. */
export const NAME_ANCHORS = 'pass pwd _pw bindpw rootpw secret key token auth cred cookie salt _pat psk mnemonic'.split(
  ' ',
);

/** Suffixes that do not change the meaning of those words, as in `API_KEY_PROD`. */
export const NAME_SUFFIX = String.raw`\d{1,2}|value|prod|production|live|dev|staging|test|local|old|new|confirm|confirmation|b64|base64|string|ident`;

const ANCHORED = new RegExp(NAME_ANCHORS.join('|'), 'i');
const SUFFIXED = new RegExp(`[_.-]?(?:${NAME_SUFFIX})$`, 'i');

/**
 * Keys and tokens that are only identifiers. These words do not make a password harmless, as `EMAIL_HOST_PASSWORD`
 * shows.
 */
const IDENTIFYING =
  /(?:^|_)(?:public(?:_key)?|pub|publishable|site|foreign|sort|partition|cache|idempotency|object|s3|row|gpg|socket|host|page|next|continuation|sync|cancel|cancellation|pagination|resume)_?(?:key|token)s?$/;
/** Switches, counts, folders, rounds of work, and the names under which a cluster keeps its secrets. */
const NOT_SECRET =
  /(?:^|_)(?:has|is|use|no|show|disabled|max|min|num|old(?=_?pwd))_?(?:key|token|password|secret|pwd)s?$|(?:first|second|last|single|render)_pass$|(?:existing|pull|tls)_secrets?$/;
const PASSWORD =
  /(?:pass(?:wor[dt]|wd|phrase|code)|secret|secret_?key(?:_base)?|(?:^|_|store|key|require|db|ssh|smtp|mail|ftp|user|admin|root)pass|pwd|(?:_|bind|root)pw|psk|masterauth|(?:^|wallet_|seed_)mnemonic)s?$/;
const CREDENTIAL =
  /(?:(?:api|access|account|auth|app|application|private|signing|encryption|master|license|service|subscription|client|consumer|shared|admin|role|hmac|session|deploy|write|unseal|routing|jwt|preshared)_?key(?:_data)?|(?:api|access|auth|refresh|session|bearer|id|bot|private|security|secret|csrf|xsrf|github|npm|vault)_?token|(?:^|_|proxy)authorization)s?$/;
/** The tokens of a parser, a language model or a design system. */
const LEXICAL =
  /(?:^|_)(?:[be]os|pad|unk|sep|cls|mask|stop|start|end|first|last|prev|previous|open|close|design)_token$/;
/**
 * A variable whose last word says what the secret is for, like `API_KEY_MAPS`. It excludes metadata about a secret,
 * like `API_KEY_ID`.
 */
const QUALIFIED =
  /(?:PASSWORD|SECRET|TOKEN|(?:API|SECRET|ACCESS|PRIVATE)_KEY)_(?!(?:ID|NAME|KEY|ARN|HASH|SHA\d*|FILE|PATH|TYPE|PREFIX|VERSION|ADDRESS|AUDIENCE|REGEXP?|RE|PATTERN|CHARS)$)[A-Z\d]+$/;

/** A cache, because the same few names recur in source code and as keys. */
const classes = new Map<string, NameClass | undefined>();

/** Classifies a name by its last words, in any case style. */
export function classOf(name: string): NameClass | undefined {
  if (name.length > 100) return undefined;
  if (!classes.has(name)) {
    if (!ANCHORED.test(name)) return undefined;
    if (classes.size >= 1000) classes.clear();
    // Copied, since a slice would keep the whole text that it came from in memory.
    classes.set([...name].join(''), classify(name));
  }
  return classes.get(name);
}

function classify(name: string): NameClass | undefined {
  const joined = wordsOf(name.replace(SUFFIXED, '')).join('_').toLowerCase();
  // `PWD` is the shell's working folder, and `PASS` alone is a test's result.
  if (IDENTIFYING.test(joined) || NOT_SECRET.test(joined) || name === 'PWD') return undefined;
  if (name === 'PASS' || /(?:primary|storage)_?key$/.test(joined)) return 'hint';
  if (/(?:^|^set_|^http_|session_|auth_)cookie$/.test(joined)) return 'cookie';
  if (PASSWORD.test(joined)) return 'password';
  if (LEXICAL.test(joined)) return 'hint';
  if (CREDENTIAL.test(joined) || name.endsWith('TOKEN') || /^x_.*_token$/.test(joined)) return 'credential';
  if (/(?:^|_)(?:token|creds|credentials?)$/.test(joined) || /[A-Z\d]_(?:KEY|AUTH|PAT|SALT|COOKIE|TOKEN)S?$/.test(name))
    return 'likely';
  return /(?:^|_)(?:key|token|auth)s?$/.test(joined) || QUALIFIED.test(name) ? 'hint' : undefined;
}

/** Names that can mean nothing but a secret. */
const UNMISTAKABLE =
  /(?:password|passwd|secret|(?:api|secret|private).?key|(?:access|auth|refresh).?token|authorization|cookie)$/i;

/** A path, an address, or a reference into a secret store. */
const LOCATION =
  /^(?:[a-z][\w+]*:\/\/|[au]rn:|[~.]{1,2}\/|\/(?:[a-z][a-z.-]+|Users)(?:\/|$)|[A-Z]:\\)|^[\w./-]+\.(?:json|pem|key|txt|ya?ml|[jt]s|p12)$/;
/** The path of a resource, such as `zones/us-central1-a`, or an account on a blockchain. */
const RESOURCE = /^[a-z][a-z.]{1,20}(?:\/[a-z]{2,12}(?:-[a-z]{1,12}\d?){0,4})+$|^0x[\dA-Fa-f]{40}$/;
const HASH_OR_UUID = /^[\da-f-]+$|^(?:sha\d+|md5)[:-]|[a-z]{4}-(?:\w{1,8}-){0,3}[\da-f]{32,}$/i;
/** A word with a number and perhaps a sign, which is how people make up a password. */
export const CHOSEN = /[A-Za-z]{3}(?<!sha|aes)(?:\d{3}|\d+[!@#$%^&*]|[!@#$%^&*]\d)/i;
/** A word for a state, such as `unavailable` or `revoked`, which a log gives in place of the value. */
export const STATE = /^[a-z]{3,11}(?:[ai]ble|ed|ing)$/;
/** What documentation and manifests put in quotes: `my-app-secret`, one letter repeated, a version. */
const EXAMPLE =
  /^(?:my|some)[_-]?(?:[a-z]+[_-])?(?:secret|password|key|token)$|^(.)\1+$|^[\^~]?\d{1,3}\.\d+(?:\.\d+)?$/;
/** What a framework is told about a field: a cast, or rules such as `required|min:8`. */
const FIELD_RULE =
  /^(?:hashed|encrypted|confirmed|nullable|(?:required|nullable|sometimes|string)(?:\|[a-z_]+(?::[\w,]+)?)+)$/;
/** Signs of a sentence: English words, and in any language its first letter, its last sign, a quoted word or a tag. */
const PROSE =
  /\b(?:the|a|an|is|are|to|of|for|your|must|not|be|and|or|in|if|with|password|secret)\b|[:.?!]\s*$|[^ -~]|^[A-Z]|^ |(?:^| )(?:'[\w-]+'|<[a-z]+>)[ -]/;
/** A sentence in Thai, Japanese or Chinese, which are written without spaces. */
const UNSPACED_PROSE = /^(?!.*\d\d).*[\u0e01-\u0e4e\u3041-\u30ff\u4e00-\u9fff]{6}/;

function isLocation(value: string): boolean {
  // Base64 data can start as a path does.
  return RESOURCE.test(value) || (LOCATION.test(value) && !(/^[A-Za-z\d+/]{32,}=*$/.test(value) && isScrambled(value)));
}

/** Whether the value that stands under a name is a secret. */
export function isSecretValue(name: string, nameClass: NameClass, whole: string, written: Written): boolean {
  const value = whole.slice(0, SAMPLE);
  if (value.includes('redacted') && isAlreadyRedacted(value)) return false;
  // A wallet's recovery phrase. In an assembler the word means something else.
  if (/mnemonics?$/i.test(name)) return /^[a-z]+(?: [a-z]+){11}/.test(value);
  if (nameClass === 'hint') return isHintedSecret(name, value);
  const isShortEnough = nameClass === 'password' || (nameClass === 'credential' && written === 'setting');
  if (value.length < (isShortEnough ? 4 : 6)) return false;
  if (written === 'quoted' && (EXAMPLE.test(value) || FIELD_RULE.test(value) || UNSPACED_PROSE.test(value)))
    return false;
  if (isPlaceholder(value) || isLocation(value) || describes(value, written === 'setting' ? '' : name)) return false;
  if (nameClass === 'cookie') return /(?:^|; ?)[\w.%-]+=(?!value\d?\b)[^\s;]{4}/.test(value) || isGenerated(value);
  if (/\s/.test(value))
    return isJumble(value) || (nameClass === 'password' && (written === 'setting' || !PROSE.test(value)));
  if (nameClass !== 'password') return isCredential(name, nameClass === 'credential', value, written);
  if (written === 'setting' || !readsAsWords(value) || /\d|[!@#$%^&*]./.test(value)) return true;
  // What is left reads as words. In quotes it is a password, unless it is a label or the name of something.
  if (written !== 'quoted' || value.length < 6 || value.startsWith(name)) return false;
  return /^[a-z_-]+$/.test(value) || (/^(?:[A-Z][a-z]{2,}){2,}$/.test(value) && !mentionsSecret(value));
}

function isHintedSecret(name: string, value: string): boolean {
  const password = /auth/i.test(name) ? /^[\w.@-]+:([^\s/:]{6,})$/.exec(value)?.[1] : undefined;
  if (password && isSecretValue('password', 'password', password, 'bare')) return true;
  if (name.includes('PASSWORD') && CHOSEN.test(value) && isSecretValue(name, 'password', value, 'bare')) return true;
  if (value.length < 16 || !(/\d/.test(value) || (value.length >= 24 && isScrambled(value)))) return false;
  const isLoose = !/token|auth/i.test(name) && !QUALIFIED.test(name);
  return isGenerated(value) && !isLocation(value) && !(isLoose && (HASH_OR_UUID.test(value) || /[.:|]/.test(value)));
}

/**
 * The more certain the name is, and the more clearly the value is data, the less the value has to look like a secret.
 */
function isCredential(name: string, isSure: boolean, value: string, written: Written): boolean {
  // Nobody issues or chooses `access_token_123` or `key123`.
  if (describes(value.replace(/(?:[_-]|(?<=key|token))(?:123|456|789)+$/, ''), '')) return false;
  if (/^[\d_.]+$|^(?:0x|#)[\da-f]{1,8}$/i.test(value) && !(isSure && written === 'setting' && /^\d+$/.test(value)))
    return /^\d{8,}$/.test(value) && /(?:key|token)$/i.test(name);
  if (written === 'setting' && (isSure ? /^\w[^(){}=]*\w$/ : /^\w+:\w/).test(value)) return true;
  // Patterns, dotted names and brackets are more often code.
  if (/\[[a-zA-Z]-[a-zA-Z]|^[a-z]+(?:\.[a-z-]+)+$/.test(value)) return false;
  if (!isSure && /[[(]/.test(value) && !isScrambled(value)) return false;
  if (STATE.test(value) || (written === 'bare' && /^[a-z]{1,11}$/.test(value))) return false;
  if (CHOSEN.test(value) || (value.length >= 8 && !readsAsWords(value))) return true;
  if (isSure && /[a-z][\d!@#$%&]/.test(value) && !describes(value.replace(/\d+$/, ''), name)) return true;
  if (written === 'bare' || /^x-/.test(value)) return false;
  if (/\d{3}|^[a-z-]*secret[a-z-]*$/.test(value)) return true;
  // Other words are mostly a constant, such as the name of a header or a kind of token.
  if (/(?:key|token|auth)s?\b|string|placeholder/.test(value)) return false;
  const isToken = /(?:token|auth)$/i.test(name);
  if (/^[a-z]+(?:-[a-z]+){2,}$/.test(value)) return isSure || (isToken && !PROSE.test(value));
  return /^[a-z]+$/.test(value) && value.length >= (isSure ? 8 : isToken ? 10 : 16);
}

function mentionsSecret(value: string): boolean {
  return ANCHORED.test(value) || /^x-|string|placeholder/i.test(value);
}

/** Whether a field of structured data is a secret as a whole. */
export function isSecretField(name: string, value: string): boolean {
  const nameClass = classOf(name);
  if (nameClass === undefined) return false;
  if (isSecretValue(name, nameClass, value, 'setting')) return true;
  // Data is not code, so under a name that can mean nothing else even a short or plain value counts.
  const sample = value.slice(0, SAMPLE);
  return UNMISTAKABLE.test(name) && !isAlreadyRedacted(sample) && !isPlaceholder(sample) && !describes(sample, name);
}
