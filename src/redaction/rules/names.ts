import { describes, isAlreadyRedacted, isGenerated, isPlaceholder, readsAsWords, SAMPLE, wordsOf } from './judge.js';

/**
 * What a name says about its value. A `password` is chosen by a person, and may be any word. A `credential` is issued.
 * A `hint`, such as plain `key`, more often names something else.
 */
export type NameClass = 'password' | 'credential' | 'hint' | 'cookie';

/** How a value is written. In a `setting` (an env file, a flag, a field) it can only be data; in code it may be a name. */
export type Written = 'setting' | 'quoted' | 'bare';

/** The words in which a secret's name can end. */
export const NAME_ANCHORS = 'pass pwd _pw secret key token auth credential cookie sig session'.split(' ');

const NOT_SECRET =
  /(?:^|_)(?:public|pub|publishable|site|primary|foreign|sort|partition|cache|idempotency|storage|object|s3|row|gpg|socket|host|page|next|continuation|sync|cancel|cancellation|pagination|resume|has|is|use|no|show|disabled|max|min|num|old(?=_?pwd))_?(?:key|token|password|secret|pwd)s?$/;
const PASSWORD = /(?:pass(?:word|wd|phrase|code)|secret|secret_?key(?:_base)?|(?:^|_)pass|pwd|_pw)s?$/;
const CREDENTIAL =
  /(?:(?:api|access|account|auth|app|application|private|signing|encryption|master|license|service|subscription|client|consumer|shared|admin|role|hmac|session|deploy|write)_?key(?:_data)?|(?:api|access|auth|refresh|session|bearer|id|bot|private|security|secret|csrf|xsrf|github|npm|vault)_?token|authorization|credential)s?$/;

/** The same few names come again and again, in source code and as keys. */
const classes = new Map<string, NameClass | undefined>();

/** Sorts a name by its last words, in any case style. */
export function classOf(name: string): NameClass | undefined {
  if (name.length > 100) return undefined;
  if (!classes.has(name)) {
    if (classes.size >= 1000) classes.clear();
    // Copied, since a slice would keep the whole text that it came from in memory.
    classes.set([...name].join(''), classify(name));
  }
  return classes.get(name);
}

function classify(name: string): NameClass | undefined {
  if (!/pass|pw|secret|key|token|auth|credential|cookie/i.test(name)) return undefined;
  const words = wordsOf(name.replace(/[_.-]?(?:\d+|value|prod|production|dev|staging|test|b64|base64)$/i, ''));
  const joined = words.join('_').toLowerCase();
  if (NOT_SECRET.test(joined)) return undefined;
  if (/(?:^|^set_|^http_|session_|auth_)cookie$/.test(joined)) return 'cookie';
  if (PASSWORD.test(joined)) return 'password';
  if (CREDENTIAL.test(joined) || /(?:[A-Z\d]_(?:KEY|AUTH)|TOKEN)$|[_-]token$/.test(name)) return 'credential';
  return /(?:^|_)(?:key|token|auth)s?$/.test(joined) ? 'hint' : undefined;
}

/** A path, an address, or a reference into a secret store. */
const LOCATION =
  /^(?:[a-z][\w+]*:\/\/|[au]rn:|[~.]{1,2}\/|\/(?:[a-z][a-z.-]+|Users)(?:\/|$)|[A-Z]:\\)|^[\w./-]+\.(?:json|pem|key|txt|ya?ml|[jt]s|p12)$/;
const HASH_OR_UUID = /^(?:[\da-f-]+|(?:sha\d+|md5)[:-].*)$/i;
/** What documentation and manifests put in quotes: `my-app-secret`, one letter repeated, a version. */
const EXAMPLE = /^(?:my|some)[_-]?(?:[a-z]+[_-])?(?:secret|password|key|token)$|^(.)\1+$|^[\^~]?\d+\.\d+\.\d+$/;
const PROSE =
  /\b(?:the|a|an|is|are|to|of|for|your|must|not|be|and|or|in|if|with|password|secret)\b|[:.?!]\s*$|[^ -~]|^[A-Z]|^ /;

/** Whether the value that stands under a name is a secret. */
export function isSecretValue(name: string, nameClass: NameClass, whole: string, written: Written): boolean {
  const value = whole.slice(0, SAMPLE);
  if (value.includes('redacted') && isAlreadyRedacted(value)) return false;
  if (nameClass === 'hint') {
    if (value.length < 16 || !/\d/.test(value)) return false;
    const isLoose = !/token|auth/i.test(name);
    return (
      isGenerated(value) && !LOCATION.test(value) && !(isLoose && (HASH_OR_UUID.test(value) || /[.:|]/.test(value)))
    );
  }
  if (value.length < (nameClass === 'password' ? 4 : 8)) return false;
  if (written === 'quoted' && EXAMPLE.test(value)) return false;
  if (isPlaceholder(value) || LOCATION.test(value) || describes(value, written === 'setting' ? '' : name)) return false;
  if (nameClass === 'cookie') return /(?:^|; ?)[\w.%-]+=[^\s;]{4}/.test(value) || isGenerated(value);
  if (/\s/.test(value)) return nameClass === 'password' && (written === 'setting' || !PROSE.test(value));
  if (nameClass === 'credential') {
    if (!readsAsWords(value)) return true;
    // Words under a credential's name are mostly a constant, such as the name of a header.
    return (
      written !== 'bare' &&
      (/\d{3}|^[a-z]{16,}$/.test(value) || (/^[a-z-]*secret[a-z-]*$/.test(value) && !/^x-/.test(value)))
    );
  }
  if (written === 'setting' || !readsAsWords(value) || /\d|[!@#$%^&*]./.test(value)) return true;
  // What is left reads as a word. In quotes it is a password, unless it is cased like a label or a constant.
  return written === 'quoted' && value.length >= 6 && /^[a-z_-]+$/.test(value) && !value.startsWith(name);
}

/** Whether a field of structured data is a secret as a whole. */
export function isSecretField(name: string, value: string): boolean {
  // The shell's working folder.
  const nameClass = name === 'PWD' ? undefined : classOf(name);
  if (nameClass === undefined) return false;
  if (isSecretValue(name, nameClass, value, 'setting')) return true;
  // Data is not code, so under a name that can mean nothing else even a short or plain value counts.
  const isPlain =
    /(?:password|passwd|secret|api.?key|(?:access|auth|refresh).?token|private.?key|authorization|cookie)$/i;
  const sample = value.slice(0, SAMPLE);
  return isPlain.test(name) && !isAlreadyRedacted(sample) && !isPlaceholder(sample) && !describes(sample, name);
}
