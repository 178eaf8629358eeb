import { expect, test } from 'vitest';
import { tempFolder } from '../host.fixture.js';
import { packageApp } from '../story/stand-ins.js';
import { buildApp } from './build.js';
import { checkRelease } from './check.js';

test('test automation is in a development build, and not in a release', async () => {
  const [development, release] = await Promise.all([true, false].map((development) => buildApp({ development })));
  const check = (code) => checkRelease(packageApp(tempFolder(), { 'main.js': code }));
  expect([await check(development), await check(release)]).toEqual([['main.js holds test automation.'], []]);
  expect(release).not.toContain('OPENORC_APPROVE_ALL');
});
