import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { tempFolder } from '../host.fixture.js';
import { packageApp } from '../story/stand-ins.js';
import { checkRelease } from './check.js';

const app = { 'main.js': 'start()' };

test.each([
  ['01001100', []],
  ['11001100', ['The fuse RunAsNode must be off.']],
  ['00001100', ['The fuse EnableCookieEncryption must be on.']],
  ['01101100', ['The fuse EnableNodeOptionsEnvironmentVariable must be off.']],
  ['01011100', ['The fuse EnableNodeCliInspectArguments must be off.']],
  ['01000100', ['The fuse EnableEmbeddedAsarIntegrityValidation must be on.']],
  ['01001000', ['The fuse OnlyLoadAppFromAsar must be on.']],
])('reads the six fuses from %s', async (fuses, problems) => {
  expect(await checkRelease(packageApp(tempFolder(), app, fuses))).toEqual(problems);
});

test('finds a wrong archive hash, and a changed file under a right one', async () => {
  const [release, other] = [packageApp(tempFolder(), app), packageApp(tempFolder(), { 'main.js': 'other()' })];
  expect(await checkRelease({ ...release, archive: other.archive })).toEqual([expect.stringContaining('not the one')]);
  writeFileSync(release.archive, readFileSync(release.archive, 'latin1').replace('start()', 'other()'), 'latin1');
  expect(await checkRelease(release)).toEqual(["main.js is not what the archive's header says."]);
});

test('finds native code in the archive, by name or by content', async () => {
  const release = packageApp(tempFolder(), { ...app, 'pty.node': '', helper: '\x7fELF' });
  expect(await checkRelease(release)).toEqual(
    ['pty.node', 'helper'].map((name) => `${name} is native code inside the archive.`),
  );
});

test('files that cannot be read fail the check', async () => {
  const { binary, archive, archiveHash } = packageApp(tempFolder(), app);
  expect(await checkRelease({ binary: archive, archive: binary, archiveHash })).toHaveLength(2);
});
