import { expect, test } from 'vitest';
import { cli, project } from '../cli.fixture.js';

const files = {
  'a.json': { rules: [{ verdict: 'deny', read: '**/*.sqlite' }] },
  'b.json': { rules: [{ verdict: 'deny', read: 'db/*.sqlite' }] },
  'c.json': { rules: [{ verdict: 'deny', read: '**/*.sqlite' }], modes: { review: { base: 'plan' } } },
};
const diff = (...args) => cli(project(files), ['diff', ...args]);

test('fails on a widening, and shows its witness', async () => {
  const { code, stdout } = await diff('a.json', 'b.json');
  expect(code).toBe(1);
  expect(stdout).toMatch(/WIDER +read example.sqlite\n +deny -> allow in work mode/);
});

test('passes a tightening', async () => {
  expect(await diff('b.json', 'a.json')).toMatchObject({ code: 0, stdout: 'Nothing is wider.\n' });
});

test('fails where it cannot tell, unless the file could not loosen anything', async () => {
  const { code, json } = await diff('a.json', 'c.json', '--json');
  expect([code, json()]).toEqual([1, { widens: true, widenings: [], uncertain: [expect.stringContaining('review')] }]);
  expect((await diff('a.json', 'c.json', '--untrusted')).code).toBe(0);
});

test.each([[['a.json']], [['a.json', 'none.json']]])('%j is an error', async (args) => {
  expect((await diff(...args)).code).toBe(2);
});
