import { readFileSync } from 'node:fs';
import npm from '@npmcli/redact';
import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { creator } from '@secretlint/secretlint-rule-preset-recommend';
import { createRedactor, redact } from 'countersign';
import { race, report } from '../measure.js';

const megabyteOf = (path) => readFileSync(new URL(`../../node_modules/${path}`, import.meta.url), 'utf8').slice(0, 1e6);
const line = (i) =>
  `2027-01-02T10:00:${String(i % 60).padStart(2, '0')}Z INFO GET /v1/orders/${i * 7919} status=200 duration=${i % 97}ms worker=${i % 8} region=eu-west-1 ok\n`;
const lines = Array.from({ length: 10_000 }, (_, i) => line(i));
const config = { rules: [{ id: '@secretlint/secretlint-rule-preset-recommend', rule: creator }] };
// Its profiler keeps every mark and searches them all, which would make each call slower than the last.
secretLintProfiler.mark = () => {};
const secretlint = (content) =>
  lintSource({ source: { content, filePath: 'a.txt', contentType: 'text' }, options: { config } });

// A first call compiles patterns, and would pass for a whole round.
for (const text of lines.slice(0, 200)) await Promise.all([redact(text), npm.redact(text), secretlint(text)]);

for (const [what, text, faster] of [
  ['100-byte message', lines[1234], 1],
  ["1 MB of TypeScript's compiler", megabyteOf('typescript/lib/_tsc.js'), 2],
  ['1 MB of documented declarations', megabyteOf('typescript/lib/lib.dom.d.ts'), 2],
  ["Node's declarations for `crypto`, full of secrets' names", megabyteOf('@types/node/crypto.d.ts'), 2],
  ['1 MB of logs', lines.join(''), 2],
]) {
  const times = await race(
    { ours: () => redact(text), npm: () => npm.redact(text), secretlint: () => secretlint(text) },
    { rounds: 9 },
  );
  report(what, times.ours, '@npmcli/redact', times.npm, { faster });
  report(what, times.ours, 'secretlint', times.secretlint, { faster });
}

const { value } = createRedactor();
const action = { kind: 'tool', name: 'search', input: { query: 'open orders', path: 'src/a.ts', tags: ['a', 'b'] } };
const copy = () => JSON.parse(JSON.stringify(action));
const rows = Array.from({ length: 90_000 }, (_, id) => ({ id, customer: { name: 'Ada' }, tags: ['new'], ship: {} }));
const many = await race({ value: () => value(rows), copy: () => JSON.parse(JSON.stringify(rows)) }, { rounds: 3 });
report('90,000 rows', many.value, 'copying them as JSON', many.copy);

const hot = await race({
  value: () => value(action),
  create: () => createRedactor({ values: ['a value of our own'] }),
  copy,
});
report('A small object', hot.value, 'copying it as JSON', hot.copy, { within: 2 });
report('Creating a redactor for one value', hot.create, 'copying a small object as JSON', hot.copy);

for (const unit of ['a', 'eyJ', 'token=', 'Cookie:', 'pwd=', '://a:', '-----BEGIN PRIVATE KEY-----\n']) {
  const [small, large] = [1e5, 1e6].map((size) => unit.repeat(size / unit.length));
  const times = await race({ small: () => redact(small), large: () => redact(large) }, { rounds: 3 });
  report(`1 MB of \`${unit.trim()}\``, times.large, 'ten times 100 KB', times.small * 10, { within: 2 });
}
