import { expect, test } from 'vitest';
import { redact } from '../redactor.js';
import { buildRuleSet } from '../rule-set.js';
import { Scanner } from '../scanner.js';

const KEY = 'k7Qx2mVd9TzR4bWn8LcY';

test.each([
  ['name,api_key\nshop,§\n', 'secret-column'],
  ['id,note,password\r\n1,"two\nlines, too","§"\r\n', 'secret-column'],
  [' name | api_key \n------+---------\n shop | §\n(1 row)\n', 'secret-column'],
  ["INSERT INTO t (a, token, b) VALUES ('x, y', '§', 'z');", 'secret-column'],
  ['DB_PASSWORD,§,§\n', 'secret-column'],
  ['1,https://example.com/?token=§,2024,ok\n', 'url-parameter'],
  ['1,failed with password=§,2024,ok\n', 'secret-assignment'],
])('hides the cell alone in %j', (template, kind) => {
  expect(redact(template.replaceAll('§', KEY)).text).toBe(template.replaceAll('§', `[redacted:${kind}]`));
});

test.each([
  ['name,api_key\n', `shop,${KEY}\n`],
  ['INSERT INTO apps (name, api_key) VALUES ', `('shop','${KEY}'),`],
])('reads every row under %j, and a stream holds back no more than one', (header, row) => {
  const text = header + row.repeat(4000);
  const expected = text.replaceAll(KEY, '[redacted:secret-column]');
  expect(redact(text).text).toBe(expected);
  const scanner = new Scanner(buildRuleSet({}));
  let output = '';
  for (let at = 0; at < text.length; at += 999) output += scanner.push(text.slice(at, at + 999), false);
  expect(scanner.held).toBeLessThan(600);
  expect(output + scanner.push('', true)).toBe(expected);
});

test('a later header takes the place of an earlier one', () => {
  const text = `name,token\nci,${KEY}\n\npassword,name\nsunflower,ada\n`;
  expect(redact(text).text).toBe(text.replace(new RegExp(`${KEY}|sunflower`, 'g'), '[redacted:secret-column]'));
});
