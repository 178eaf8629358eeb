import { expect, test } from 'vitest';
import { redact } from '../redactor.js';
import { buildRuleSet } from '../rule-set.js';
import { Scanner } from '../scanner.js';

const KEY = 'k7Qx2mVd9TzR4bWn8LcY';
const rules = buildRuleSet({});

function streamed(text) {
  const scanner = new Scanner(rules);
  return [...text].map((character) => scanner.push(character, false)).join('') + scanner.push('', true);
}

test.each([
  '<table><tr><th>App</th><th>API key</th><th>Made</th></tr>\n<tr><td>a</td><td><code>§</code></td><td>May</td></tr></table>',
  '<tr>\n  <th>Password</th>\n  <th>User</th>\n</tr>\n<tr>\n  <td class="x">\n    §\n  </td>\n  <td>ops</td>\n</tr>\n',
  '<tr><th scope="row">Password</th>\n  <td>§</td></tr>',
  '<dt>Client secret</dt><dd>§</dd>',
  '<strong>Your API token:</strong> <span class="mono">§</span>',
  '<input value="§" type="password">',
  '│ (index) │ signingKey │\n│ 0       │ § │\n',
  'AWS Secret Access Key [None]: §\n',
  'rotated signing secret from § to §\n',
  'here is the key for the partner API: §\n',
  '{"apiKey":{"id":"k_81","plaintext":"§"}}',
  '3) "secret"\n4) "§"\n',
  '<label>Signing secret</label>\n<input readonly value="§">',
  '<li>Stream key: <code>§</code></li>',
  '{"apiKey":{"S":"§"}}',
  'string ClientSecret { get; set; } = "§";',
  'PASSWORD kibana_system = §\n',
  'Created API key "a". It will not be shown again:\n\n    §\n',
  'encrypt = "§§"\n',
  `CREATE TABLE apps (id int, token text);\n-- ${'a long comment '.repeat(60)}\nINSERT INTO apps VALUES (1,'§');`,
])('hides the secret alone in %j, also in a stream', (template) => {
  const text = template.replaceAll('§', KEY);
  expect(redact(text).text.replace(/\[redacted:[a-z-]+\]/g, '§')).toBe(template.replace('§§', '§'));
  expect(streamed(text)).toBe(redact(text).text);
});

test.each(['Ort3³21! (password)', 'Pä55wört1! is the password', 'a:b(9Xk2Lq # admin token'])(
  'a stream holds back the whole word that a later remark may call a secret: %s',
  (text) => expect(streamed(text)).toBe(redact(text).text),
);

test.each([
  'flask\nonepassword\nrequests==2.31.0\n',
  'supersecret\nnode:20-alpine3.19\n',
  '<tr><td>password</td><td>string</td></tr><tr><td>nickname</td><td>string</td></tr>',
  '<tr><th>User</th><th>Password</th></tr><tr><td>ops</td><td><a href="/4">Change</a></td></tr>',
  `<table><tr><th>Token</th></tr></table><table><tr><td>${KEY}</td></tr></table>`,
])('leaves %j alone', (text) => {
  expect(redact(text).text).toBe(text);
});
