import { describe, expect, test } from 'vitest';
import { createRedactor, redact } from '../redactor.js';
import { buildRuleSet } from '../rule-set.js';
import { Scanner } from '../scanner.js';

const data = btoa('made up');
const HIDDEN = '[redacted:secret-assignment]';

test.each([
  'apiVersion: v1\ndata:\n  dsn: §\n  empty: ""\n  tls.crt: §\nkind: Secret\ntype: Opaque',
  'apiVersion: v1\ndata:\n  dsn: §\nimmutable: true\nkind: Secret',
  'kind: Secret\nmetadata:\n  name: app\ndata:\n  dsn: "§"\n  other: §\ntype: Opaque\n---\ndata:\n  mode: live',
  'kind: Secret\nmetadata:\n  labels:\n    shop.example/data: "true"\n# The data: see the wiki\ndata:\n  dsn: §',
  'kind: Secret\ndata:\n  a: §\ntype: Opaque\ndata:\n  b: §',
  '# apiVersion: v1\n# data:\n#   dsn: §\n# kind: Secret',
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

const TYPED = [
  'kind: Secret metadata: name: app data: a: «YWRh» b: «Ym9i» type: Opaque',
  'apiVersion: v1 data: a: «YWRh» kind: Secret',
  'kind: Secret\ndata:\na: «YWRh»\nb: «Ym9i»\ntype: Opaque\n',
  'kind: Secret\ndata:\n\ta: «YWRh»\n\tb: «Ym9i»\ntype: Opaque\n',
  'kind: Secret\nstringData:\n  app.yaml: |\n    «dsn: a b»\n\n      «more»\n  type: «git»\n  other: «plain»\ntype: Opaque\n',
  'kind: Secret\ndata: # encoded\n  # Note: ask the team\n  a: «YWRh»  # ada\n\n# Rotated\n  # old: «Ym9i»\n  b:   «Y2Fy» \n',
  `kind: "Secret"\nstringData:\n  a: "«two \\"words\\"\\nhere»"\n  'b': '«$ecret!x»'\n  c: «_under 9»\n  d:\n    «below»\n`,
  'kind: Secret\ndata:\n{{- if .on }}\n  a: {{ .Values.a | b64enc }}\n{{- end }}\n  b: >-\n    «YWRh»\n  c: $TOKEN\n  d: «Ym9i»\n',
  'items:\n  - kind: Secret\n    data:\n      a: «YWRh»\n    type: Opaque\n  - kind: ConfigMap\n    data:\n      mode: live\n',
  'kind: Secret\ndata:\ntype: Opaque\nstringData: { a: «ada», b: "«b o b»" }\n',
  ' kind: Secret\n data:\n-  a: «YWRh»\n+  a: «Ym9i»\n   b: «Y2Fy»\n type: Opaque\n',
  '{\n  "kind": "Secret",\n  "metadata": { "name": "app" },\n  "data": {\n    "a": "«YWRh»",\n    "type": "«Ym9i»"\n  },\n  "type": "Opaque"\n}',
  '{"kind":"Secret","metadata":{"ownerReferences":[{"kind":"App","name":"a"}]},"stringData":{"a":"«a \\"b\\"»","c":"«d»"},"type":"Opaque"}',
];
const SAVED = {
  'as it is': (text) => text,
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with line numbers': (text) => text.replace(/^(?=.|\n)/gm, '    12\t'),
  'as a JSON string': (text) => JSON.stringify(text.replace('\\n', '')),
};

describe.each(Object.entries(SAVED))('a manifest as people type it, %s', (_, save) => {
  test.each(TYPED)('hides the values, and only those, in %j', (template) => {
    const [text, expected] = ['$1', HIDDEN].map((value) => save(template).replace(/«(.*?)»/g, value));
    expect(redact(text).text).toBe(expected);
    expect(redact(expected).findings).toEqual([]);
    const scanner = new Scanner(buildRuleSet({}));
    expect([...text].map((letter) => scanner.push(letter, false)).join('') + scanner.push('', true)).toBe(expected);
  });
});
