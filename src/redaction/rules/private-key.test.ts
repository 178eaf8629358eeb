import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { redact } from '../redactor.js';

const HIDDEN = '[redacted:private-key]';
const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 });
const ec = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const ed25519 = generateKeyPairSync('ed25519');

describe.each([
  ['RSA', 'pkcs1', rsa],
  ['RSA', 'pkcs8', rsa],
  ['EC', 'sec1', ec],
  ['EC', 'pkcs8', ec],
  ['Ed25519', 'pkcs8', ed25519],
])('an %s key as %s', (_, type, { privateKey, publicKey }) => {
  const pem = privateKey.export({ type, format: 'pem' });
  const lines = pem.trimEnd().split('\n');

  test.each([
    ['whole', lines],
    ['without its end', lines.slice(0, -1)],
    ['without its beginning', lines.slice(1)],
    ['without either', lines.slice(1, -1)],
  ])('goes %s, and its lines stay', (_, part) => {
    expect(redact(`see:\n${part.join('\n')}\nand so on`).text).toBe(
      `see:\n${HIDDEN}${'\n'.repeat(part.length)}and so on`,
    );
  });

  test('goes when it is escaped or encoded', () => {
    expect(JSON.parse(redact(JSON.stringify({ pem })).text)).toEqual({ pem: `${HIDDEN}\n` });
    expect(redact(`data: ${btoa(pem)}`).text).toBe(`data: ${HIDDEN}`);
  });

  test('leaves only its public part as a JSON Web Key', () => {
    const shown = JSON.parse(redact(JSON.stringify(privateKey.export({ format: 'jwk' }))).text);
    const left = Object.fromEntries(Object.entries(shown).filter(([, value]) => value !== HIDDEN));
    expect(left).toEqual(publicKey.export({ format: 'jwk' }));
  });

  test('has a public key that is left alone', () => {
    expect(redact(publicKey.export({ type: 'spki', format: 'pem' })).findings).toEqual([]);
  });
});
