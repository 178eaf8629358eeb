import { expect, test } from 'vitest';
import { redact } from '../redactor.js';
import { isRemovedWhole, tokenSamples } from '../samples/planted.fixture.js';
import { ALNUM, BASE64, BASE64_URL, createRandom } from '../samples/random.fixture.js';
import { SHAPES, tokenOf } from '../samples/tokens.fixture.js';
import { FORMATS } from './formats.js';

const random = createRandom(1);
const samples = tokenSamples(1);

test('there are at least 100 kinds from other providers, and each has samples', () => {
  const kinds = new Set(FORMATS.map(([kind]) => kind));
  expect([...kinds].filter((kind) => !kind.startsWith('countersign-')).length).toBeGreaterThanOrEqual(100);
  expect(Object.keys(SHAPES).sort()).toEqual([...kinds, 'jwt'].sort());
});

test.each(Object.keys(SHAPES))('%s is removed whole and named', (kind) => {
  for (const sample of samples.filter(({ group }) => group === kind)) {
    const { text, findings } = redact(sample.text);
    expect(
      findings.map((finding) => finding.kind),
      sample.template,
    ).toEqual([kind]);
    expect(isRemovedWhole(sample, text), sample.template).toBe(true);
  }
});

test.each(FORMATS.filter(([, , , lead]) => !lead))(
  'the prefixes of %s are left alone without a body',
  (_, prefixes) => {
    const text = prefixes.replaceAll(/ |$/g, '... ');
    expect(redact(text).text).toBe(text);
  },
);

test.each(['x', 'a'.repeat(5000), random.text(ALNUM, 100), '7'])(
  'a token is found when glued to a word (%#)',
  (word) => {
    expect(redact(word + tokenOf('ghp_{a36}', random)).text).toBe(`${word}[redacted:github-token]`);
  },
);

test.each([BASE64, BASE64_URL])('encoded data is left alone (%#)', (alphabet) => {
  expect(redact(random.text(alphabet, 1_000_000)).findings).toEqual([]);
});
