import { expect, test } from 'vitest';
import { createRedactor, redact } from '../redactor.js';

const data = btoa('made up');
const HIDDEN = '[redacted:secret-assignment]';

test.each([
  'apiVersion: v1\ndata:\n  dsn: §\n  empty: ""\n  tls.crt: §\nkind: Secret\ntype: Opaque',
  'apiVersion: v1\ndata:\n  dsn: §\nimmutable: true\nkind: Secret',
  'kind: Secret\nmetadata:\n  name: app\ndata:\n  dsn: "§"\n  other: §\ntype: Opaque\n---\ndata:\n  mode: live',
  'kind: Secret\nmetadata:\n  labels:\n    shop.example/data: "true"\n# The data: see the wiki\ndata:\n  dsn: §',
  'kind: Secret\ndata:\n  a: §\ntype: Opaque\ndata:\n  b: §',
  '{"apiVersion":"v1","data":{"a":"§","b":"§"},"kind":"Secret"}',
  'app.yaml:1:apiVersion: v1\napp.yaml:2:data:\napp.yaml:3:  dsn: §\napp.yaml:4:kind: Secret',
])('hides the values, and only those, in %j', (template) => {
  const manifest = template.replaceAll('§', data);
  expect(redact(manifest).text).toBe(template.replaceAll('§', HIDDEN));
  const other = manifest.replace('Secret', 'ConfigMap');
  expect(redact(other).text).toBe(other);
});

test('hides the entries of a parsed Secret', () => {
  expect(createRedactor().value({ kind: 'Secret', data: { dsn: data }, type: 'Opaque' }).value).toEqual({
    kind: 'Secret',
    data: { dsn: '[redacted:secret-field]' },
    type: 'Opaque',
  });
});

test('a value that is not base64 is hidden whole, and so are those after it', () => {
  const hidden = '[redacted:secret-assignment]';
  expect(redact('kind: Secret\ndata:\n  a: not-encoded\n  b: YWRh\n').text).toBe(
    `kind: Secret\ndata:\n  a: ${hidden}\n  b: ${hidden}\n`,
  );
});

test('hides stringData under any name, also beside data', () => {
  const text = 'kind: Secret\nstringData:\n  dsn: hExG62Fbi2SA\ndata:\n  other: aGVsbG8=\ntype: Opaque\n';
  expect(redact(text).text).toBe(text.replace(/hExG62Fbi2SA|aGVsbG8=/g, '[redacted:secret-assignment]'));
});
