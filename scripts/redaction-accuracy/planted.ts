/** A text with one secret, which lies from `start` to `end`. */
export interface Planted {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

const DIGITS = '0123456789';
const UPPER = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';
const ALNUM = UPPER + UPPER.toLowerCase() + DIGITS;
const ALPHABETS: Record<string, string> = {
  a: ALNUM,
  u: `${ALNUM}_-`,
  b: `${ALNUM}+/`,
  p: `${ALNUM}!@#$%^&*`,
  h: `${DIGITS}abcdef`,
  U: `${UPPER}234567`,
  d: DIGITS,
};

// `{a36}` stands for 36 characters of alphabet `a`, and `§` for the secret's place.
const TOKENS = [
  ...'ghp_{a36} github_pat_{a22}_{a59} glpat-{u20} sk-ant-api03-{u93}AA sk-proj-{u156} AKIA{U16} AIza{u35}'.split(' '),
  ...'xoxb-{d12}-{d13}-{a24} sk_live_{a24} npm_{a36} hf_{a34} SG.{u22}.{u43} dapi{h32} csr_{u43}'.split(' '),
  ...'eyJ{u33}.eyJ{u80}.{u43} {d10}:AA{u33} {h32}-us{d2} hvs.{u95} dckr_pat_{u27} glc_{b80}'.split(' '),
  '-----BEGIN PRIVATE KEY-----\n{b64}\n{b64}\n{b24}\n-----END PRIVATE KEY-----',
  '-----BEGIN EC PRIVATE KEY-----\\n{b64}\\n{b64}\\n{b8}\\n-----END EC PRIVATE KEY-----',
];
const ANYWHERE = ['§', 'it failed with §.', '{"out":"a\\n§\\n"}', '\x1b[32m§\x1b[0m', "f('§')", '| § |', 'A=§\r\n'];
const KEYS = ['{a32}', '{h32}', '{u43}', '{b40}', '{h8}-{h4}-{h4}-{h4}-{h12}'];
const KEY_PLACES = [
  ...['SERVICE_API_KEY=§\n', '{"access_token":"§"}', '  client_secret: §\n', 'const apiKey = "§";', 'Bearer §'],
  ...['curl -H "Authorization: Token §" x', 'X-Api-Key: §\r\n', 'Cookie: a=b; sid=§\r\n', 'run --token § -v'],
  ...['https://x.test/?a=1&token=§&b=2', 'aws_secret_access_key = §\n', '{\\"apiKey\\":\\"§\\"}', 'token: str = "§"'],
];
const PASSWORDS = ['{p16}', '{a12}', 'Summer{d4}!', 'hunter{d2}'];
const PASSWORD_PLACES = [
  ...['DB_PASSWORD=§\n', "export PGPASSWORD='§'", '"password": "§",', 'password: §\n', 'password = §\n'],
  ...['postgres://app:§@db.test/x', 'mysql -u root -p§ app', 'x --password=§ y', '<password>§</password>'],
  ...['Server=x;Password=§;Db=y', 'curl -u ada:§ https://x.test', '- name: DB_PASSWORD\n  value: "§"\n'],
];

/** Makes secrets from a seed, so that none is stored, and puts each into a place where such secrets turn up. */
export function plantSecrets(seed: number, count: number): Planted[] {
  let state = seed;
  const pick = <T>(items: ArrayLike<T>): T => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((state / 2 ** 32) * items.length)] as T;
  };
  const groups = [
    [TOKENS, ANYWHERE],
    [KEYS, KEY_PLACES],
    [PASSWORDS, PASSWORD_PLACES],
  ] as const;
  return Array.from({ length: count }, () => {
    const [shapes, places] = pick(groups);
    const secret = pick(shapes).replace(/\{(\w)(\d+)\}/g, (_, alphabet: string, length: string) =>
      Array.from({ length: Number(length) }, () => pick(ALPHABETS[alphabet] as string)).join(''),
    );
    const place = pick(places);
    const start = place.indexOf('§');
    return { text: place.replace('§', () => secret), start, end: start + secret.length };
  });
}
