import { describes, isAlreadyRedacted, isGenerated, isPlaceholder, isScrambled, SAMPLE } from './judge.js';
import { readsAsWords, wordsOf } from './words.js';

/**
 * What a name says about its value. A `password` is chosen by a person, and may be any word. A `credential` is issued.
 * A `hint`, such as plain `key`, more often names something else.
 */
export type NameClass = 'password' | 'credential' | 'hint' | 'cookie';

/** How a value is written. In a `setting` (an env file, a flag, a field) it can only be data; in code it may be a name. */
export type Written = 'setting' | 'quoted' | 'bare';

/** The words in which a secret's name can end. */
export const NAME_ANCHORS =
  'pass pwd _pw bindpw rootpw secret key token auth credential cookie salt _pat psk mnemonic'.split(' ');

/** What may follow those words without changing their sense, as in `API_KEY_PROD`. */
export const NAME_SUFFIX = String.raw`\d{1,2}|value|prod|production|live|dev|staging|test|local|old|new|confirm|confirmation|b64|base64`;

const ANCHORED = new RegExp(NAME_ANCHORS.join('|'), 'i');
const SUFFIXED = new RegExp(`[_.-]?(?:${NAME_SUFFIX})$`, 'i');

const NOT_SECRET =
  /(?:^|_)(?:public|pub|publishable|site|foreign|sort|partition|cache|idempotency|storage|object|s3|row|gpg|socket|host|page|next|continuation|sync|cancel|cancellation|pagination|resume|has|is|use|no|show|disabled|max|min|num|old(?=_?pwd))_?(?:key|token|password|secret|pwd)s?$|(?:first|second|last|single|render)_pass$/;
const PASSWORD =
  /(?:pass(?:word|wd|phrase|code)|secret|secret_?key(?:_base)?|(?:^|_|store|key|require|db|ssh|smtp|mail|ftp|user|admin|root)pass|pwd|(?:_|bind|root)pw|psk|masterauth|(?:^|wallet_|seed_)mnemonic)s?$/;
const CREDENTIAL =
  /(?:(?:api|access|account|auth|app|application|private|signing|encryption|master|license|service|subscription|client|consumer|shared|admin|role|hmac|session|deploy|write|unseal|jwt|preshared)_?key(?:_data)?|(?:api|access|auth|refresh|session|bearer|id|bot|private|security|secret|csrf|xsrf|github|npm|vault)_?token|authorization|credential)s?$/;

/** The same few names come again and again, in source code and as keys. */
const classes = new Map<string, NameClass | undefined>();

/** Sorts a name by its last words, in any case style. */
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
  if (NOT_SECRET.test(joined) || name === 'PWD') return undefined;
  if (name === 'PASS' || /primary_?key$/.test(joined)) return 'hint';
  if (/(?:^|^set_|^http_|session_|auth_)cookie$/.test(joined)) return 'cookie';
  if (PASSWORD.test(joined)) return 'password';
  if (CREDENTIAL.test(joined) || /(?:[A-Z\d]_(?:KEY|AUTH|PAT|SALT|COOKIE)S?|TOKENS?)$|[_-]token$/.test(name))
    return 'credential';
  return /(?:^|_)(?:key|token|auth)s?$/.test(joined) ? 'hint' : undefined;
}

/** Names that can mean nothing but a secret. */
const UNMISTAKABLE =
  /(?:password|passwd|secret|(?:api|secret|private).?key|(?:access|auth|refresh).?token|authorization|cookie)$/i;

/** A path, an address, or a reference into a secret store. */
const LOCATION =
  /^(?:[a-z][\w+]*:\/\/|[au]rn:|[~.]{1,2}\/|\/(?:[a-z][a-z.-]+|Users)(?:\/|$)|[A-Z]:\\)|^[\w./-]+\.(?:json|pem|key|txt|ya?ml|[jt]s|p12)$/;
/** The path of a resource, such as `zones/us-central1-a`. */
const RESOURCE = /^[a-z][a-z.]{1,20}(?:\/[a-z]{2,12}(?:-[a-z]{1,12}\d?){0,4})+$/;
const HASH_OR_UUID = /^(?:[\da-f-]+|(?:sha\d+|md5)[:-].*)$/i;
/** What documentation and manifests put in quotes: `my-app-secret`, one letter repeated, a version. */
const EXAMPLE = /^(?:my|some)[_-]?(?:[a-z]+[_-])?(?:secret|password|key|token)$|^(.)\1+$|^[\^~]?\d+\.\d+\.\d+$/;
const PROSE =
  /\b(?:the|a|an|is|are|to|of|for|your|must|not|be|and|or|in|if|with|password|secret)\b|[:.?!]\s*$|[^ -~]|^[A-Z]|^ /;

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
  if (nameClass === 'hint') {
    if (value.length < 16 || !(/\d/.test(value) || (value.length >= 24 && isScrambled(value)))) return false;
    const isLoose = !/token|auth/i.test(name);
    return isGenerated(value) && !isLocation(value) && !(isLoose && (HASH_OR_UUID.test(value) || /[.:|]/.test(value)));
  }
  if (value.length < (nameClass === 'password' ? 4 : 8)) return false;
  if (written === 'quoted' && EXAMPLE.test(value)) return false;
  if (isPlaceholder(value) || isLocation(value) || describes(value, written === 'setting' ? '' : name)) return false;
  if (nameClass === 'cookie') return /(?:^|; ?)[\w.%-]+=(?!value\d?\b)[^\s;]{4}/.test(value) || isGenerated(value);
  if (/\s/.test(value)) return nameClass === 'password' && (written === 'setting' || !PROSE.test(value));
  if (nameClass === 'credential') {
    if (written !== 'setting' && /^[a-z]{1,11}$|\[[a-zA-Z]-[a-zA-Z]/.test(value)) return false;
    // No provider issues `access_token_123`.
    if (describes(value.replace(/[_-]?(?:123|456|789)+$/, ''), '')) return false;
    if (!readsAsWords(value) || (written === 'setting' && /^\w+:\w/.test(value))) return true;
    if (
      written !== 'bare' &&
      UNMISTAKABLE.test(name) &&
      /^[a-z]+(?:-[a-z]+){2,}$/.test(value) &&
      !mentionsSecret(value)
    )
      return true;
    // Other words under a credential's name are mostly a constant, such as the name of a header.
    return (
      written !== 'bare' &&
      (/\d{3}|^[a-z]{16,}$/.test(value) || (/^[a-z-]*secret[a-z-]*$/.test(value) && !/^x-/.test(value)))
    );
  }
  if (written === 'setting' || !readsAsWords(value) || /\d|[!@#$%^&*]./.test(value)) return true;
  // What is left reads as words. In quotes it is a password, unless it is a label or the name of something.
  if (written !== 'quoted' || value.length < 6 || value.startsWith(name)) return false;
  return /^[a-z_-]+$/.test(value) || (/^(?:[A-Z][a-z]{2,}){2,}$/.test(value) && !mentionsSecret(value));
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
