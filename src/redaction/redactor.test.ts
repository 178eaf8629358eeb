import { expect, test } from 'vitest';
import { createRedactor, findMarkers, redact } from './index.js';
import { ALNUM, createRandom } from './samples/random.fixture.js';

const random = createRandom(1);
const token = `ghp_${random.text(ALNUM, 36)}`;

test('a finding has a kind and a position, and no value', () => {
  expect(redact(`GITHUB_TOKEN=${token}`)).toEqual({
    text: 'GITHUB_TOKEN=[redacted:github-token]',
    findings: [{ kind: 'github-token', start: 13, end: 53 }],
  });
});

test.each(['// secretlint-disable\n', '# gitleaks:allow ', '[redacted:', '[redacted:jwt]', '\ufeff', '\0'])(
  '%j switches nothing off',
  (lead) => {
    expect(redact(lead + token).text).toBe(`${lead}[redacted:github-token]`);
  },
);

test('a mentioned secret is hidden although an assignment follows it', () => {
  const hidden = '[redacted:secret-assignment]';
  expect(redact('Password 9Kqtr7ng =Iuzl').text).toBe(`Password ${hidden} =${hidden}`);
});

test.each([' ', 'é', '😀'])('a token is found at every distance into a text of %j', (filler) => {
  for (const length of [0, 1, 2, 3, 1020, 2040].flatMap((base) =>
    Array.from({ length: 12 }, (_, more) => base + more),
  )) {
    const lead = filler.repeat(length);
    expect(redact(lead + token).text).toBe(`${lead}[redacted:github-token]`);
    expect(redact(`${lead}hf_${token.slice(4)}`).text).toBe(`${lead}[redacted:huggingface-token]`);
  }
});

test('finds exact values in their encodings, and host rules', () => {
  const value = 'own "value"/é+1';
  const fromEnv = random.text(ALNUM, 12);
  const { text } = createRedactor({
    values: [value],
    env: { A_SECRET: fromEnv, HOME: '/home/ada', PWD: '/home/ada' },
    rules: [{ kind: 'pin', pattern: /pin (?<secret>\d+)/ }],
  });
  const encoded = ['', 'a', 'ab'].map((lead) => Buffer.from(lead + value).toString('base64'));
  for (const form of [value, encodeURIComponent(value), JSON.stringify(value), fromEnv, ...encoded]) {
    expect(findMarkers(text(form).text)).toEqual(['[redacted:known-secret]']);
  }
  expect(text(`/home/ada pin 1234 ${token}`).text).toBe('/home/ada pin [redacted:pin] [redacted:github-token]');
});

test("one redactor's values do not reach another", () => {
  expect(createRedactor({ values: ['ghp_ours'] }).text(`ghp_ours ${token}`).findings).toHaveLength(2);
  expect(createRedactor({ values: ['another'] }).text('ghp_ours').findings).toEqual([]);
  expect(redact('ghp_ours another').findings).toEqual([]);
});

test.each([
  [{ values: ['abc'] }, /values\[0\]/],
  [{ values: 'a long value' }, /values/],
  [{ rules: [{ kind: 'No!', pattern: /a/ }] }, /rules\[0\]\.kind/],
  [{ rules: [{ kind: 'a', pattern: 'a' }] }, /rules\[0\]\.pattern/],
  [{ value: [] }, /this option is not known/],
])('refuses the options %j', (options, message) => {
  expect(() => createRedactor(options)).toThrow(message);
});

test('streams', async () => {
  const chunks = [];
  for await (const chunk of ReadableStream.from(`a ${token} b`).pipeThrough(createRedactor().stream()))
    chunks.push(chunk);
  expect(chunks.join('')).toBe('a [redacted:github-token] b');
});
