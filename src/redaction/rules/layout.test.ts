import { describe, expect, test } from 'vitest';
import { createRedactor, redact } from '../redactor.js';
import { buildRuleSet } from '../rule-set.js';
import { Scanner } from '../scanner.js';

const KEY = 'k7Qx2mVd9TzR4bWn8LcY';
const withoutKinds = (text) => text.replace(/\[redacted:[\w-]+\]/g, '§');

function byLetter(text) {
  const scanner = new Scanner(buildRuleSet({}));
  return [...text].map((letter) => scanner.push(letter, false)).join('') + scanner.push('', true);
}

const TYPED = [
  'password: !!str §',
  '密码：§ build2027',
  'password:  # main\n  # rotated in May\n  §\nport: 80',
  'const password =\n  // for staging\n  "§";',
  'password = """\n§\n"""',
  'api_keys:\n  - §\n  - $SECOND_KEY_2\n',
  'password = <<EOT\n§\nEOT',
  'DB_PASSWORD=\\\n§\n',
  'DB_PASSWORD\u00a0=\u00a0§',
  'ENV DB_PASSWORD \\\n  §\n',
  'mysql -u root \\\n  --password \\\n  §\n',
  'docker login -u ada -p \\\n  §\n',
  'curl \\\n  --user \\\n  ada:§\n',
  'define( "DB_PASSWORD" , "§" );',
  'source.setPassword( "§" );',
  'secrets = {\n  stripe = "§"\n  mail   = "§"\n}',
  "const apiKeys = {\n  live: '§',\n  test: settings.key2024,\n};",
  '<password>\n  §\n</password>',
  '<property name="password">\n  <value>§</value>\n</property>',
  'env:\n  - name: DB_PASSWORD  # main\n    # rotated\n    value: §\n',
  'api_keys:\n  - §  # ci\n  # the old one\n  - §\nport: 80',
  'secrets:\n  stripe: §\n\n  # Mail\n  mail: "§"\n  name: shop-7f9c8d2b1a4e\n  mode: strict\nbuild: k7Qx2mVd9TzR4bWn8Lcz',
  '{"api_keys": {"live": "§", "id": "k7Qx2mVd9TzR4bWn8Lcz", "test": "§"}}',
  "insert into users (name, password) -- new\nvalues\n  ('a', '§'), -- first\n-- second\n  ('b', '§');",
];

describe.each([
  ['as it is', (text) => text],
  ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['as a JSON string', (text) => JSON.stringify(text)],
])('a text as people type it, %s', (_, save) => {
  test.each(TYPED)('loses its secrets, and nothing else: %j', (template) => {
    const text = save(template).replaceAll('§', KEY);
    expect(withoutKinds(redact(text).text)).toBe(save(template));
    expect(byLetter(text)).toBe(redact(text).text);
  });
});

test.each([
  'secrets:\n  db_password:\n    file: ./db_password.txt\n',
  'secrets:\n  npm: ${{ secrets.NPM_TOKEN }}\n',
  `keys:\n  build: ${KEY}\n`,
  `<secret>\n  <id>${KEY}</id>\n</secret>`,
  'password:\n  # see the wiki\n  required\n',
  'run --password \\\n  --verbose',
])('leaves %j alone', (text) => {
  expect(redact(text).text).toBe(text);
});

test('a field called `value` that follows does not shield the value of a flag', () => {
  const text = `--password id:"${KEY}"\nvalue:`;
  expect(redact(text).findings).toHaveLength(1);
  expect(byLetter(text)).toBe(redact(text).text);
});

test('hides every password of a list, whatever signs it has', () => {
  expect(withoutKinds(redact('passwords:\n  - Tr0ub4dor&3x\n  - c0rr3ct!H0rs#\n').text)).toBe(
    'passwords:\n  - §\n  - §\n',
  );
});

test('hides the secrets of a parsed map, also if the same object was harmless elsewhere', () => {
  const map = { live: KEY, id: KEY, mode: 'strict' };
  const { apiKeys } = createRedactor().value({ builds: map, apiKeys: map }).value;
  expect(apiKeys).toEqual({ ...map, live: '[redacted:secret-field]' });
});

test('a stream and the whole both hide a password with a thousand @ signs', () => {
  const text = `https://ada:FL7r${'@'.repeat(1030)}7 `;
  expect(redact(text).text).toBe('https://ada:[redacted:url-credentials]@7 ');
  expect(byLetter(text)).toBe(redact(text).text);
});
