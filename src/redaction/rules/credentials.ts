import { isGenerated, isPlaceholder, SAMPLE } from './judge.js';
import { isSecretValue } from './names.js';
import { endOf, matchAt, type Rule } from './rule.js';

const UNFINISHED_WORD = /\S{0,1024}$/y;
const UNFINISHED_LINE = /[^\n]{0,1024}$/y;
/** A password runs to the last `@` before the host, since people leave an `@`, a `#` or a `/` in it unescaped. */
const USER_AND_PASSWORD =
  /((?:\[redacted:[a-z\d-]{1,64}\]|[^\s:/?#"'<>[\]\\]){0,200}:)(?!\d{1,5}[/?#,]|\/\/)(@?[^\s"'`@]{1,600}(?:@[^\s"'`@/?,]{0,100})*?)@(?=[\w[$%{/.-])(?![^\s"'`/?,]{0,100}@)/y;
const USER_ONLY = /[\w-]{20,200}(?=(?::x-oauth-basic|:)?@)/y;

const urlRule: Rule = {
  anchors: ['://', ':\\/\\/'],
  byContext: true,
  waits: (text, _at, after) => endOf(UNFINISHED_WORD, text, after) !== -1,
  match(text, _at, after) {
    const token = matchAt(USER_ONLY, text, after)?.[0];
    if (token && isGenerated(token)) return { kind: 'url-credentials', start: after, end: after + token.length };
    const [, user, password] = matchAt(USER_AND_PASSWORD, text, after) ?? [];
    if (!user || !password || password.includes('://') || /^[$%{:]\S*\//.test(password)) return undefined;
    if (!isSecretValue('password', 'password', password, 'setting')) return undefined;
    return { kind: 'url-credentials', start: after + user.length, end: after + user.length + password.length };
  },
};

const SCHEME_VALUE = /[\w.~+/-]{16,}=*/y;

/** `Bearer` or `Basic` and its value, where the header's name is not beside it. */
const schemeRule: Rule = {
  anchors: ['bearer ', 'basic '],
  ignoreCase: true,
  byContext: true,
  waits: (text, _at, after) => endOf(UNFINISHED_WORD, text, after) !== -1,
  match(text, _at, after) {
    const value = matchAt(SCHEME_VALUE, text.slice(after, after + SAMPLE), 0)?.[0];
    if (!value || !isGenerated(value) || isPlaceholder(value)) return undefined;
    return { kind: 'authorization-header', start: after, end: endOf(SCHEME_VALUE, text, after) };
  },
};

/** A short flag means a password only to some programs. `flag` reads from the program's name to the value. */
function commandRule(programs: string, flag: RegExp): Rule {
  return {
    anchors: programs.split(','),
    byContext: true,
    waits: (text, _at, after) => endOf(UNFINISHED_LINE, text, after) !== -1,
    match(text, _at, after) {
      const start = endOf(flag, text, after);
      const value =
        start === -1
          ? undefined
          : matchAt(/(?<=')[^'\n]{1,200}|(?<=")[^"\n]{1,200}|[^\s"'`]{1,200}/y, text, start)?.[0];
      if (!value || value.startsWith('-') || !isSecretValue('password', 'password', value, 'setting')) return undefined;
      return { kind: 'secret-flag', start, end: start + value.length };
    },
  };
}

/** Passwords in URLs, values of authentication schemes, and the short flags of well-known programs. */
export function credentialRules(): Rule[] {
  return [
    urlRule,
    schemeRule,
    commandRule(
      'curl ',
      /[^\n|;]{0,400}?(?<=\s)(?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])["']?[^\s:"']{0,100}:["']?/y,
    ),
    commandRule('mysql ,mysqldump ,mysqladmin ,mariadb ', /[^\n|;]{0,400}?(?<=\s)-p["']?/y),
    commandRule('docker login ,podman login ,az login ,oc login ,mongosh ', /[^\n|;]{0,400}?(?<=\s)-p ["']?/y),
    commandRule('sshpass ', /-p ?["']?/y),
    commandRule('redis-cli ', /[^\n|;]{0,400}?(?<=\s)-a ["']?/y),
  ];
}
