import { isGenerated, isPlaceholder } from './judge.js';
import { ESCAPE, QUOTE, sticky } from './layout.js';
import { isSecretValue } from './names.js';
import { endOf, matchAt, type Rule } from './rule.js';

/** A kind, its anchors with commas between them, and a pattern from an anchor's end to the value. */
type Phrase = readonly [kind: string, anchors: string, toValue: string];

/** The words of a command up to one of its flags. */
const flag = (source: string): string => String.raw`[^\n|;]{0,400}?(?<=\s)${source}`;

/** Where a password stands, although no name says so. A short flag means one only to some programs. */
const PASSWORDS: readonly Phrase[] = [
  ['secret-flag', 'curl ', flag(String.raw`(?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])${QUOTE}?(?:\[redacted:[\w-]{1,64}\]|[^\s:"'[]{0,100}):`)],
  ['secret-flag', 'mysql ,mysqldump ,mysqladmin ,mariadb ', flag('-p')],
  ['secret-flag', 'docker login ,podman login ,az login ,oc login ,mongosh ,mongodump ,mongorestore ', flag('-p ')],
  ['secret-flag', 'sshpass ', '-p ?'],
  ['secret-flag', 'redis-cli ', flag('-a ')],
  ['secret-flag', 'sqlcmd ,mosquitto_pub ,mosquitto_sub ', flag('-P ?')],
  ['secret-flag', 'ldapsearch ,ldapadd ,ldapmodify ', flag('-w ')],
  ['secret-flag', 'gh secret set ', flag('(?:-b|--body)[ =]')],
  ['secret-flag', 'echo ', String.raw`(?:-n )?(?=\S{1,200} \| [^\n|;]{0,200}(?:--password-stdin|--with-token|sudo -S))`],
  ['secret-assignment', 'IDENTIFIED ,identified ', `(?<=IDENTIFIED |(?:create|alter|grant) [^\\n]{0,200})(?:(?:WITH|with) \\w{1,40} )?(?:BY|by) (?=\\\\?["'])`],
  ['secret-assignment', 'auth=(,BasicAuth(', `${QUOTE}[^\\s"']{1,100}${QUOTE}, ?(?=${QUOTE})`],
  ['url-credentials', 'oracle:thin:', String.raw`\w{1,100}/(?=[^\s@]{1,200}@)`],
];

/** Where a generated value is a credential. An anchor is a name's end, since that is rarer in source than its start. */
const CREDENTIALS: readonly Phrase[] = [
  ['secret-flag', 'curl ', flag(String.raw`-u ?${QUOTE}?(?=[\w-]{16,200}:(?:[\s"'\\]|$))`)],
  ['cookie', 'curl ', flag(String.raw`-b ${QUOTE}?[\w.-]{1,40}=`)],
  ['cookie', 'id=,ID=', String.raw`(?<=(?:jsessionid|JSESSIONID|PHPSESSID|connect\.sid)=)`],
  ['url-parameter', 'ig=,de=,on=', '(?<=(?:[?&]|&amp;)(?:sig|code|session)=)'],
  ['url-parameter', 're=', `(?:(?<=[?&;_-][Ss]ignature=)|(?<=, ?Signature=))${QUOTE}?`],
  ['authorization-header', 'Digest username=', String.raw`[^\n]{0,400}?response=${QUOTE}`],
  ['secret-assignment', '.dockerconfigjson,.dockercfg', `${QUOTE}?: ${QUOTE}?`],
  // The private members of a JSON Web Key.
  [
    'private-key',
    ['d', 'p', 'q', 'k', 'dp', 'dq', 'qi'].flatMap((member) => [`"${member}":`, `"${member}\\":`]).join(),
    String.raw` ?${QUOTE}(?![\da-f-]+\\?"|[Mm][\d-][\dMLHVCSQTAZmlhvcsqtaz-]{40})(?=[\w-]{43,700}\\?")`,
  ],
];

const UNFINISHED_LINE = /[^\n]{0,1536}$/y;
const UNFINISHED_WORD = /\S{0,256}$/y;
const OPENING = sticky(QUOTE);
const IN_QUOTES = /(?:(?!\\{1,7}["'])[^"'\r\n]){1,200}/y;
const WORD = sticky(String.raw`(?:(?!\\{1,7}[nr"']|${ESCAPE}|@[\w.-]{1,80}:\d)[^\s"'\x60]){1,200}`);
const GENERATED = /[\w+/=.~%-]{16,}/y;

function passwordRule([kind, anchors, toValue]: Phrase): Rule {
  const lead = sticky(toValue);
  return {
    anchors: anchors.split(','),
    byContext: true,
    waits: (text, _at, after) => endOf(UNFINISHED_LINE, text, after) !== -1,
    match(text, _at, after) {
      const at = endOf(lead, text, after);
      if (at === -1) return undefined;
      const start = Math.max(at, endOf(OPENING, text, at));
      const value = matchAt(start > at ? IN_QUOTES : WORD, text, start)?.[0];
      if (!value || /^[-\s]/.test(value) || !isSecretValue('password', 'password', value, 'setting')) return undefined;
      return { kind, start, end: start + value.length };
    },
  };
}

function credentialRule([kind, anchors, toValue]: Phrase): Rule {
  const lead = sticky(toValue);
  // A pattern that starts by looking back has already told whether its anchor ends the right name.
  const looksBack = /^(?:\(\?:)?\(\?<=/.test(toValue);
  return {
    anchors: anchors.split(','),
    byContext: true,
    waits: (text, _at, after) =>
      looksBack
        ? endOf(lead, text, after) !== -1 && endOf(UNFINISHED_WORD, text, after) !== -1
        : endOf(UNFINISHED_LINE, text, after) !== -1,
    match(text, _at, after) {
      const start = endOf(lead, text, after);
      const value = start === -1 ? undefined : matchAt(GENERATED, text.slice(start, start + 200), 0)?.[0];
      if (!value || !isGenerated(value) || isPlaceholder(value)) return undefined;
      return { kind, start, end: endOf(GENERATED, text, start) };
    },
  };
}

/** The password in the `user:password@tcp(host)` of Go's MySQL driver. */
const dataSourceRule: Rule = {
  anchors: ['@tcp('],
  byContext: true,
  waits: () => false,
  match(text, at) {
    const value = matchAt(/(?<=\w:([\w~.!@#$%^&*+=/-]{4,80}))/y, text, at)?.[1];
    if (!value || !isSecretValue('password', 'password', value, 'setting')) return undefined;
    return { kind: 'url-credentials', start: at - value.length, end: at };
  },
};

/** Secrets that only the command, statement or format around them gives away. */
export function phraseRules(): Rule[] {
  return [...PASSWORDS.map(passwordRule), ...CREDENTIALS.map(credentialRule), dataSourceRule];
}
