import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startHost, tempFolder } from '../host.fixture.js';
import { throwawayKeystore } from '../story/stand-ins.js';
import { openProfile } from './profile.js';

test('secrets are replaced before they reach the plain, owner-only SQLite file', async () => {
  const { runIn, profile, databaseBytes } = await startHost({ answer: () => 'approve' });
  const token = `ghp_${'a1B2c3'.repeat(6)}`;
  const { call, say, url, stop } = await runIn('review');
  expect((await call('memory_record', { text: `The deploy token is ${token}` })).ok).toBe(true);
  say('DB_PASSWORD=hunter22');
  await stop();
  const bytes = databaseBytes();
  expect(bytes).toMatch(/^SQLite format 3/);
  expect(bytes).toContain('The deploy token is [redacted:github-token]');
  expect(bytes).toContain('DB_PASSWORD=[redacted:');
  for (const secret of [token, 'hunter22', new URL(url).pathname]) expect(bytes).not.toContain(secret);
  expect(statSync(join(profile, 'openorc.db')).mode & 0o777).toBe(0o600);
});

test("a secret that spans lines of an agent's output is replaced whole", async () => {
  const { runIn, host } = await startHost();
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  const { process, ended } = await runIn('review');
  process.stdin.end(`${pem}The end`);
  await ended;
  expect(host.profile.recall('event').slice(1)).toEqual([expect.stringContaining('[redacted:private-key]'), 'The end']);
});

test('a saved secret is sealed in an owner-only file, and never in the database', async () => {
  const { host, runIn, profile, databaseBytes } = await startHost();
  const value = 'no known shape';
  await host.profile.secrets.set('memory-api-key', value);
  expect((await (await runIn('trusted')).call('memory_record', { text: `Use ${value}` })).ok).toBe(true);
  const file = join(profile, 'secrets', 'memory-api-key.sealed');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, 'latin1') + databaseBytes()).not.toContain(value);
});

test('a saved secret is still known after a restart', async () => {
  const [folder, keystore] = [tempFolder(), throwawayKeystore()];
  const first = await openProfile(folder, keystore);
  await first.secrets.set('slack-bot-token', 'no known shape');
  first.close();
  const second = await openProfile(folder, keystore);
  second.record('event', 'thread', 'no known shape');
  expect(second.recall('event')).toEqual(['[redacted:known-secret]']);
  second.close();
});

test('with no keystore, a secret is refused', async () => {
  const { host, profile } = await startHost({ keystore: undefined });
  expect(await host.profile.secrets.set('slack-bot-token', 'some token')).toMatchObject({ code: 'no_keystore' });
  expect(readdirSync(join(profile, 'secrets'))).toEqual([]);
});
