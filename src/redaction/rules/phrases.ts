import { looksSecret } from './cells.js';
import { isGenerated, isPlaceholder } from './judge.js';
import { COLOUR, CONTINUATION, ESCAPE, QUOTE, sticky } from './layout.js';
import { isSecretValue } from './names.js';
import { endOf, matchAt, type Rule } from './rule.js';

/**
 * A kind, its anchors with commas between them, and a pattern from an anchor's end to the value. An anchor whose first
 * four characters are common is slow, so some are cut to their end, as `useradd` is to `seradd`.
 */
type Phrase = readonly [kind: string, anchors: string, toValue: string];

/** A line end after a backslash, which continues a command. */
const CONTINUED = String.raw`(?<=\\${COLOUR}\r?)\n`;

/** A flag of some programs. The search ends where one of them is named again, so that no text is read twice. */
function flag(kind: string, programs: string, toValue: string): Phrase {
  const names = programs.split(',').map((program) => `${program} `);
  return [kind, names.join(), String.raw`(?:(?!${names.join('|')})[^\n|;]|${CONTINUED}){0,400}?(?<=\s)${toValue}`];
}

/** The anchors of query parameters. The `;` ends an `&amp;`. */
const parameters = (...names: string[]): string =>
  names.flatMap((name) => [`?${name}=`, `&${name}=`, `;${name}=`]).join();

const USER = String.raw`[\w.@-]{1,100}:`;
const ARGUMENT = String.raw`(?:[^\s|>;\\]{1,200} )`;

/** Places where a password goes although no name says so. A short flag means a password only to some programs. */
const PASSWORDS: readonly Phrase[] = [
  flag(
    'secret-flag',
    'curl',
    String.raw`(?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])${CONTINUATION}?${QUOTE}?(?:\[redacted:[\w-]{1,64}\]|[^\s:"'[]{0,100}):`,
  ),
  flag('secret-flag', 'mysql,mysqldump,mysqladmin,mariadb,7z', '-p'),
  flag(
    'secret-flag',
    'docker login,podman login,helm registry login,twine upload,az login,oc login,mongosh,mongodump,mongorestore,cypher-shell,unlock-keychain,e-keychain',
    '-p ',
  ),
  // For any program: a user, followed by a value that cannot be a port, a path or a plain name.
  ['secret-flag', '-u ,-U ', String.raw`${ARGUMENT}-[pP] (?=${QUOTE}?[A-Za-z\d]{0,40}(?:[a-z][A-Z\d]|\d[A-Za-z]))`],
  ['secret-flag', 'sshpass ', '-p ?'],
  flag('secret-flag', 'redis-cli', '-a '),
  flag('secret-flag', 'sqlcmd,zip,mosquitto_pub,mosquitto_sub', '-P ?'),
  flag('secret-flag', 'ldapsearch,ldapadd,ldapmodify', '-w '),
  flag('secret-flag', 'ssl enc,nuget push', '-k '),
  flag('secret-flag', 'gh secret set', '(?:-b|--body)[ =]'),
  flag('secret-flag', 'keyvault secret set', '--value '),
  flag('secret-flag', 'wifi connect', 'password '),
  flag('secret-flag', 'smbclient', String.raw`-U ?${QUOTE}?[\w.\\/-]{1,100}%`),
  flag('secret-flag', 'ssh-keygen', '-[NP] '),
  flag('secret-flag', 'seradd,sermod', '-p '),
  flag('secret-flag', 'SecureString', '--value '),
  ['secret-flag', 'net user ', String.raw`${ARGUMENT}(?=\S{1,100} /add)`],
  ['secret-flag', 'SETUSER ', `${ARGUMENT}{1,4}>`],
  ['secret-flag', '::add-mask::', ''],
  // For HTTPie. Using its name, `http`, as the anchor would trigger the rule at every URL.
  ['secret-flag', '-a ', `(?<=https? -a )${QUOTE}?${USER}`],
  ['secret-flag', 'htpasswd ,mosquitto_passwd ', `-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} ${ARGUMENT}{1,2}(?![|>])`],
  ['secret-flag', 'rabbitmqctl ', `(?:add_user|change_password) ${ARGUMENT}`],
  ['secret-flag', 'r-secrets set ', ARGUMENT],
  ['secret-flag', 'g http-basic.', `${ARGUMENT}{2}`],
  ['secret-flag', 'mc alias set ', `${ARGUMENT}{3}`],
  ['secret-flag', '-SecureString ', `(?:-String )?(?=${QUOTE})`],
  [
    'secret-flag',
    'echo ',
    String.raw`(?:-n )?(?=\S{1,200} \| [^\n|;]{0,200}(?:--password-stdin|--with-token|sudo -S|secrets? (?:create|put|set|versions add) ))`,
  ],
  ['secret-flag', 'echo ', String.raw`${QUOTE}?${USER}(?=\S{1,200} ?\| ?(?:sudo )?chpasswd)`],
  [
    'secret-assignment',
    'IDENTIFIED ,identified ',
    `(?<=IDENTIFIED |(?:create|alter|grant) [^\\n]{0,200})(?:(?:WITH|with) \\w{1,40} )?(?:BY|by) (?=\\\\?["']|(?<=USER \\w{1,100} IDENTIFIED BY ))`,
  ],
  // Calls that end in a password, and calls whose second argument is a key.
  [
    'secret-assignment',
    'auth=(,BasicAuth(,DigestAuth(,login(,DriverManager.getConnection(,NetworkCredential(,PasswordCredentials(,PlainCredentials(,PSCredential(,WiFi.begin(,.withCredentials(',
    String.raw`(?:[^\s,()]{1,200}, ?){1,2}(?=${QUOTE}[^"'\n]{1,200}${QUOTE}\))`,
  ],
  [
    'secret-assignment',
    'jwt.sign(,jwt.verify(,jwt.encode(,jwt.decode(,Hmac(',
    String.raw`(?:\{[^{}\n]{0,200}\}|[^\s,(){]{1,100}), ?(?=${QUOTE})`,
  ],
  ['secret-assignment', 'mysqli_connect(,mysqli(,Sequelize(', String.raw`(?:[^\s,()]{1,200}, ?){2}(?=${QUOTE})`],
  ['secret-assignment', 'password is ,passphrase is ', `(?=${QUOTE})`],
  ['secret-assignment', 'snmp-server community ', ''],
  ['secret-assignment', 'radius-server ,tacacs-server ', `${ARGUMENT}{0,6}?key (?:\\d )?`],
  ['secret-assignment', ': PSK ,: EAP ,: XAUTH ', `(?=${QUOTE})`],
  // Kafka's and Bundler's names for a user with a password.
  ['secret-assignment', '.user.info=', USER],
  ['secret-assignment', 'BUNDLE_', String.raw`\w{1,60}__\w{1,20}[:=] ?${QUOTE}?${USER}`],
  // A line of `.pgpass`.
  ['url-credentials', ':5432:', String.raw`[\w*-]{1,64}:[\w*-]{1,64}:`],
  ['url-credentials', 'oracle:thin:,sqlplus ', String.raw`\w{1,100}/(?=[^\s@]{1,200}@)`],
];

/** Places that also hold settings and names, so a value counts only if it looks like a secret. */
const LIKELY: readonly Phrase[] = [
  ['secret-flag', '-from-literal=', String.raw`(?<=create secret (?:[^\n]|${CONTINUED}){0,400})${QUOTE}?[\w.-]{1,80}=`],
  flag('secret-flag', 'vault kv put,secrets set', String.raw`[\w.-]{1,80}=`),
  ['secret-flag', 'AUTH ', String.raw`(?<=(?:^|[\n>"]|\\n) ?AUTH )(?:[a-z]{1,20} )?`],
  // A list of accounts.
  [
    'secret-assignment',
    'com:,org:,net:,.io:,om / ',
    String.raw`(?<=(?:(?<![\w./:@-])|(?<=:\d{1,7}:))(?!git@)[\w.+-]{1,64}@[\w.-]{1,64}(?::| / ))(?![^\s/]{0,80}/)`,
  ],
];

/** Places where any generated value is a credential. */
const CREDENTIALS: readonly Phrase[] = [
  flag('secret-flag', 'curl', String.raw`-u ?${QUOTE}?(?=[\w-]{16,200}:(?:[\s"'\\]|$))`),
  flag('cookie', 'curl', String.raw`-b ${QUOTE}?[\w.-]{1,40}=`),
  [
    'url-credentials',
    'infura.io/,alchemy.com/,quiknode.pro/,t-password/,password-reset/',
    String.raw`(?:(?:ws/)?v\d/)?`,
  ],
  [
    'url-credentials',
    'WEBHOOK,ebhook_url,ebhookUrl',
    String.raw`(?:_URL)?${QUOTE}? ?[:=] ?${QUOTE}?https://[^\s"'?]{1,200}/`,
  ],
  ['cookie', 'session=', String.raw`(?=[^\s;]{16,400}; (?:Path|HttpOnly|Secure|Expires|Max-Age))`],
  ['cookie', 'jsessionid=,JSESSIONID=,PHPSESSID=,.sid=', ''],
  ['url-parameter', parameters('sig', 'appid', 'code', 'session', 'signature', 'Signature'), ''],
  ['url-parameter', 'Amz-Signature=,amz-signature=,Goog-Signature=,goog-signature=,oauth_signature=', `${QUOTE}?`],
  ['authorization-header', 'AWS4-HMAC-SHA256 ', String.raw`[^\n]{1,600}?, ?Signature=`],
  ['authorization-header', 'Digest username=', String.raw`[^\n]{0,400}?response=${QUOTE}`],
  ['secret-assignment', '.dockerconfigjson,.dockercfg', `${QUOTE}?: ${QUOTE}?`],
  ['secret-flag', 'vault login ,sonar.login=,login(key=,Fernet(', `(?:b?${QUOTE})?`],
  // The gossip key of Consul and Nomad.
  [
    'secret-assignment',
    'ypt:,ypt":,ypt =',
    String.raw`(?<=\bencrypt.{1,2}) ?${QUOTE}?(?=[\w+/]{22,44}={0,2}\\?["'\s])`,
  ],
  // The password of a Vault role. Other stores give this name to a secret's own name, which is no UUID.
  ['secret-assignment', 'secret_id,SECRET_ID', String.raw`${QUOTE}?[ :=]{1,30}${QUOTE}?(?=[\da-f]{8}-)`],
  // The private members of a JSON Web Key.
  [
    'private-key',
    ['d', 'p', 'q', 'k', 'dp', 'dq', 'qi'].flatMap((member) => [`"${member}":`, `"${member}\\":`]).join(),
    String.raw` ?${QUOTE}(?![\da-f-]+\\?"|[Mm][\d-][\dMLHVCSQTAZmlhvcsqtaz-]{40})(?=[\w-]{43,700}\\?")`,
  ],
];

const UNFINISHED_LINE = sticky(String.raw`(?:[^\n]|${CONTINUED})*$`);
const OPENING = sticky(QUOTE);
const IN_QUOTES = /(?:(?!\\{1,7}["'])[^"'\r\n]){1,200}/y;
const WORD = sticky(String.raw`(?:(?!\\{1,7}[nr"']|${ESCAPE}|@[\w.-]{1,80}:\d)[^\s"'\x60]){1,200}`);
const GENERATED = /[\w+/=.~%-]{16,}/y;

/** More than any phrase and the judged part of its value can span. */
const LONGEST = 1536;

type Span = readonly [start: number, end: number];

function readPassword(text: string, at: number): Span | undefined {
  const start = Math.max(at, endOf(OPENING, text, at));
  const value = matchAt(start > at ? IN_QUOTES : WORD, text, start)?.[0];
  if (!value || /^[-\s]/.test(value) || !isSecretValue('password', 'password', value, 'setting')) return undefined;
  return [start, start + value.length];
}

function readLikely(text: string, at: number): Span | undefined {
  const span = readPassword(text, at);
  return span && looksSecret(text.slice(...span)) ? span : undefined;
}

function readCredential(text: string, at: number): Span | undefined {
  const value = matchAt(GENERATED, text.slice(at, at + 200), 0)?.[0];
  return value && isGenerated(value) && !isPlaceholder(value) ? [at, endOf(GENERATED, text, at)] : undefined;
}

function phraseRule([kind, anchors, toValue]: Phrase, read: typeof readPassword): Rule {
  const lead = sticky(`${toValue}(?:(?<= ) {0,20}${CONTINUATION}?)?`);
  return {
    anchors: anchors.split(','),
    byContext: true,
    waits: (text, _at, after) => text.length - after <= LONGEST && endOf(UNFINISHED_LINE, text, after) !== -1,
    match(text, _at, after) {
      const at = endOf(lead, text, after);
      const span = at === -1 ? undefined : read(text, at);
      return span && { kind, start: span[0], end: span[1] };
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

/** The rules for secrets that are recognised only by the command, statement or format around them. */
export function phraseRules(): Rule[] {
  return [
    ...PASSWORDS.map((phrase) => phraseRule(phrase, readPassword)),
    ...LIKELY.map((phrase) => phraseRule(phrase, readLikely)),
    ...CREDENTIALS.map((phrase) => phraseRule(phrase, readCredential)),
    dataSourceRule,
  ];
}
