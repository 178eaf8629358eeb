import { expect, test } from 'vitest';
import { plantSecrets } from '../../scripts/redaction-accuracy/planted.js';
import { createRedactor, findMarkers, redact } from './index.js';
import { FORMATS } from './rules/formats.js';

const body = (length) =>
  btoa(Array.from({ length }, (_, i) => String.fromCharCode((i * 73 + 41) % 251)).join(''))
    .replace(/\W/g, 'q')
    .slice(0, length);
const token = `ghp_${body(36)}`;
const keyLines = `${body(64)}\n${body(64)}\n`;

test('removes 99% of planted secrets whole', () => {
  const planted = plantSecrets(3, 3000);
  const removed = planted.filter(({ text, start, end }) =>
    redact(text).findings.some((f) => f.start <= start && f.end >= end),
  );
  expect(removed.length / planted.length).toBeGreaterThanOrEqual(0.99);
});

test('knows at least 100 provider formats', () => {
  expect(new Set(FORMATS.map(([kind]) => kind)).size).toBeGreaterThanOrEqual(104);
});

test.each([
  [`GITHUB_TOKEN=${token}`, 'GITHUB_TOKEN=[redacted:github-token]'],
  ['SHOP_SERVICE_KEY=zz-0000-made-up-1111', 'SHOP_SERVICE_KEY=[redacted:secret-assignment]'],
  [`http://127.0.0.1:80/csr_${body(43)}/x`, 'http://127.0.0.1:80/[redacted:countersign-run-token]/x'],
  ['POSTGRES_PASSWORD=postgres', 'POSTGRES_PASSWORD=[redacted:secret-assignment]'],
  ['password=supersecret', 'password=[redacted:secret-assignment]'],
  ['password=ab(c)D3f!g', 'password=[redacted:secret-assignment]'],
  ['redis://:p@ss9w@host/0', 'redis://:[redacted:url-credentials]@host/0'],
  [`Set-Cookie: sid=${body(20)}; Path=/`, 'Set-Cookie: [redacted:cookie]; Path=/'],
  [`-----BEGIN PRIVATE KEY-----\n${keyLines}and so on`, '[redacted:private-key]\n\n\nand so on'],
  [`${keyLines}-----END PRIVATE KEY-----\n`, '[redacted:private-key]\n\n\n'],
  [`password=[redacted:jwt]${body(20)}`, 'password=[redacted:secret-assignment]'],
  [`// secretlint-disable\n${token}`, '// secretlint-disable\n[redacted:github-token]'],
])('redacts case %#', (text, expected) => {
  expect(redact(text).text).toBe(expected);
});

test.each([
  'const token = nextToken();',
  'h = f"Bearer {k}"',
  'Authorization: Bearer ${TOKEN}',
  'apiKey: process.env.KEY,',
  'password: string;',
  'def f(password: Optional[str] = None):',
  'API_KEY=your-api-key-here',
  'API_KEY=<your key>',
  `"integrity": "sha512-${body(86)}=="`,
  'key: 182bd5e5-6e1a-4fe4-a799-aa6d9a6ab26e',
  'PWD=/home/ada',
  'arn:aws:secretsmanager:eu-west-1:123456789012:secret:app-Ab12Cd',
  'credentials: grpcUrl.startsWith(scheme)',
  'http://localhost:3000/a@b',
  '-----BEGIN PRIVATE KEY-----',
  'class="sk-circle-fade-delay-animation"',
])('leaves %s alone', (text) => {
  expect(redact(text)).toEqual({ text, findings: [] });
});

test('finds exact values in their encodings, and host rules', () => {
  const value = 'own "value"/é+1';
  const { text } = createRedactor({
    values: [value],
    env: { A_SECRET: body(12), HOME: '/home/ada' },
    rules: [{ kind: 'pin', pattern: /pin (?<secret>\d+)/ }],
  });
  const encoded = ['', 'a', 'ab'].map((lead) => Buffer.from(lead + value).toString('base64'));
  for (const form of [value, encodeURIComponent(value), JSON.stringify(value), body(12), ...encoded]) {
    expect(findMarkers(text(form).text)).toEqual(['[redacted:known-secret]']);
  }
  expect(text('/home/ada pin 1234').text).toBe('/home/ada pin [redacted:pin]');
  expect(() => createRedactor({ values: ['abc'] })).toThrow(/values\[0\]/);
});

test('streams', async () => {
  const chunks = [];
  for await (const chunk of ReadableStream.from(`a ${token} b`).pipeThrough(createRedactor().stream()))
    chunks.push(chunk);
  expect(chunks.join('')).toBe('a [redacted:github-token] b');
});
