import { expect, test } from 'vitest';
import { redact } from '../redactor.js';
import { isRemovedWhole, ordinarySamples, plantedSamples } from '../samples/planted.fixture.js';
import { ALNUM, createRandom } from '../samples/random.fixture.js';

const key = `${createRandom(1).text(ALNUM, 24)}7`;
const HIDDEN = '[redacted:secret-assignment]';

const planted = [1, 2].flatMap(plantedSamples);
const missed = planted.filter((sample) => !isRemovedWhole(sample, redact(sample.text).text));

test('removes 99% of planted secrets whole', () => {
  expect(missed.length / planted.length).toBeLessThan(0.01);
});

test('no place loses its secret more than by chance, except a session id', () => {
  const often = missed.filter(({ template }) => missed.filter((other) => other.template === template).length > 3);
  // A model must be able to pass a session's id back to the tool that gave it.
  expect(new Set(often.map(({ template }) => template))).toEqual(new Set(['{"sessionId":"«key»"}']));
});

test('leaves every look-alike alone', () => {
  expect(ordinarySamples(1).filter(({ text }) => redact(text).text !== text)).toEqual([]);
});

test.each([
  ['SHOP_SERVICE_KEY=zz-0000-made-up-1111', `SHOP_SERVICE_KEY=${HIDDEN}`],
  ['POSTGRES_PASSWORD=postgres', `POSTGRES_PASSWORD=${HIDDEN}`],
  ['password=supersecret', `password=${HIDDEN}`],
  ['password=ab(c)D3f!g', `password=${HIDDEN}`],
  [`password=[redacted:jwt]${key}`, `password=${HIDDEN}`],
  [`{"password":"${key}","user":"ada"}`, `{"password":"${HIDDEN}","user":"ada"}`],
  [`Server=a;Password=${key};Db=b`, `Server=a;Password=${HIDDEN};Db=b`],
  [`user=ada&password=${key}&remember=1`, 'user=ada&password=[redacted:url-parameter]&remember=1'],
  [`api_keys:\n  - ${key}\n  - ${key}\nport: 80`, `api_keys:\n  - ${HIDDEN}\n  - ${HIDDEN}\nport: 80`],
  [`\x1b[32mtoken=${key}\x1b[0m`, `\x1b[32mtoken=${HIDDEN}\x1b[0m`],
  [`<password>${key}</password>`, `<password>${HIDDEN}</password>`],
  [`run --token ${key} -v`, 'run --token [redacted:secret-flag] -v'],
  [`curl -u ada:${key} example.com`, 'curl -u ada:[redacted:secret-flag] example.com'],
  [`/a?token=${key}&b=1`, '/a?token=[redacted:url-parameter]&b=1'],
  [`Authorization: Basic ${key}`, 'Authorization: Basic [redacted:authorization-header]'],
  ['Authorization: HMac-Sig [redacted:jwt]', 'Authorization: HMac-Sig [redacted:jwt]'],
  [`Set-Cookie: sid=${key}; Path=/`, 'Set-Cookie: [redacted:cookie]; Path=/'],
  ['redis://:p@ss9w@host/0', 'redis://:[redacted:url-credentials]@host/0'],
])('hides only the value (%#)', (text, expected) => {
  expect(redact(text).text).toBe(expected);
});

test.each([
  'X-Auth-Token: §',
  "curl -H 'x-api-key: §' example.com",
  'token: §',
  'token = "§"',
  '{"accessToken":"§"}',
  'ENV NPM_TOKEN §',
  'export DEPLOY_TOKEN=§',
  'run --token §',
  '/a?token=§',
])('a weak value is hidden in %s', (template) => {
  for (const weak of ['Summer2024!', 'abcdefghij', 'copperlantern', 'abc123', '73914628', 'p4ssw0rd'])
    expect(redact(template.replace('§', weak)).text.replace(/\[redacted:[\w-]+\]/, '§'), weak).toBe(template);
});

test.each([
  'api_key',
  'secret',
  'secretKey',
  'client-secret',
  'accessToken',
  'AUTH_TOKEN',
  'refresh_token',
  'privateKey',
  'password',
  'passwd',
])('%s is a secret name after any prefix, however the value is quoted', (name) => {
  for (const prefix of ['', 'my_', 'shop.', 'my'])
    for (const quote of ['', '"', "'", '\\"'])
      for (const sign of ['=', ': '])
        expect(redact(prefix + name + sign + quote + key + quote).text).toBe(
          prefix + name + sign + quote + HIDDEN + quote,
        );
});

test.each([
  'dataSource.setPassword("«»");',
  'props.put("ssl.key.password", "«»");',
  "'password' => env('DB_PASSWORD', '«»'),",
  'new mysqli("localhost", "shop", "«»", "shop");',
  'dotnet user-secrets set "Jwt:Key" "«»"',
  'poetry config http-basic.corp ci «»',
  'echo -n "«»" | gcloud secrets create db --data-file=-',
  'printf x; echo «» | docker secret create db -',
  'az keyvault secret set --vault-name kv --name db --value "«»"',
  'security unlock-keychain -p «» build.keychain',
  'nmcli dev wifi connect office password «»',
])('hides a chosen password in %s', (template) => {
  for (const password of ['maple1987', 'blueFinch_77x', 'Harbor#41'])
    expect(redact(template.replace('«»', password)).text.replace(/\[redacted:[\w-]+\]/, '«»')).toBe(template);
});

test.each([
  "'password' => 'hashed',",
  "'password' => 'required|string|min:8|confirmed',",
  "const hidden = ['password', 'address1', 'line_2'];",
  'Pass --token to authenticate, or --password followed by your password.',
  'const refreshToken = toStr2(body.refresh_token);',
  'const refreshToken = "rt_example_" + randomBytes(20).toString("hex");',
  '"password": "8文字以上のパスワードを入力してください"',
  '"pass": "<title> elementet er udfyldt"',
  `"pass": "'alt'-attributet finns"`,
])('leaves %s alone', (text) => expect(redact(text).text).toBe(text));

test.each([
  '"pass": "§qwpe ufnd kslr mzbt§"',
  '"password": "§cavallo batteria graffetta corretta§"',
  '"password": "§我的超级密码是2024§"',
  'password: §Sunflower88这是你的新密码§',
])('still hides %s', (template) => {
  expect(redact(template.replaceAll('§', '')).text).toBe(template.replace(/§.*§/, '[redacted:secret-assignment]'));
});

test("hides a token that stands as a URL's user, whatever its password holds", () => {
  expect(redact(`https://${key}:aB3/x9Kq@example.com/a`).text).not.toContain(key);
});
