import { describes, isGenerated, isPlaceholder, SAMPLE } from './judge.js';
import { isSecretValue } from './names.js';
import { endOf, type Finding, matchAt, type Rule } from './rule.js';

const UNFINISHED_WORD = /\S{0,1024}$/y;
/** A password runs to the last `@` before the host, since people leave an `@`, a `#` or a `/` in it unescaped. */
const USER_AND_PASSWORD =
  /((?:\[redacted:[a-z\d-]{1,64}\]|[^\s:/?#"'<>[\]\\]){0,200}:)(?!\d{1,5}[/?#,]|\/\/)(@?[^\s"'`@]{1,600}(?:@[^\s"'`@/?,]{0,100})*?)@(?=[\w[$%{/.-])(?![^\s"'`/?,]{0,100}@)/y;
/** Past its start, a password goes on for as long as more `@` signs may follow. */
const UNFINISHED_ADDRESS = /\S{0,1024}$|\S{1024}[^\s"'`/?,]*$/y;
const UP_TO_AT_SIGN = /[^\s"'`@]{0,810}/y;
const TOKEN_AS_USER = /[\w-]{1,200}(?=(?:(:x-oauth-basic)|:(?!\d{1,5}\/)[^\s"'`@]{0,600})?@)/y;
/** Another address, a port from a variable with a path after it, and what GitHub takes in place of a password. */
const NO_PASSWORD = /:\/\/|^[$%{:]\S*\/|^x-oauth-basic$/;

const urlRule: Rule = {
  anchors: ['://', ':\\/\\/', ':\\\\/\\\\/'],
  byContext: true,
  waits: (text, _at, after) => endOf(UNFINISHED_ADDRESS, text, after) !== -1,
  match(text, _at, after) {
    if (text[endOf(UP_TO_AT_SIGN, text, after)] !== '@') return undefined;
    const secrets: Finding[] = [];
    const [token, oauth] = matchAt(TOKEN_AS_USER, text, after) ?? [];
    if (token && ((token.length >= 20 && isGenerated(token)) || (oauth && !describes(token, ''))))
      secrets.push({ kind: 'url-credentials', start: after, end: after + token.length });
    const [, user, password] = matchAt(USER_AND_PASSWORD, text, after) ?? [];
    if (user && password && !NO_PASSWORD.test(password) && isSecretValue('password', 'password', password, 'setting'))
      secrets.push({ kind: 'url-credentials', start: after + user.length, end: after + user.length + password.length });
    return secrets;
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

/** Passwords in URLs, and the values of authentication schemes. */
export const credentialRules: readonly Rule[] = [urlRule, schemeRule];
