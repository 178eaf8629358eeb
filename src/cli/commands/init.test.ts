import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, project } from '../cli.fixture.js';

test('writes a policy that loads, lints clean and works', async () => {
  const root = project();
  expect((await cli(root, ['init'])).code).toBe(0);
  expect((await cli(root, ['test', '--strict'])).code).toBe(0);
  expect((await cli(root, ['check', '--', 'sudo', 'make'])).code).toBe(1);
});

test.each(['countersign.json', 'countersign.jsonc'])('never replaces or hides %s', async (name) => {
  const root = project({ [name]: 'mine' });
  expect(await cli(root, ['init'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${name} already exists`),
  });
  expect(readFileSync(join(root, name), 'utf8')).toBe('mine');
});

test("says so where the new file takes the place of the project's", async () => {
  const root = project({ 'countersign.json': {}, 'packages/a/index.js': '' });
  const { stderr } = await cli(join(root, 'packages/a'), ['init']);
  expect(stderr).toContain(`takes the place of ${join(root, 'countersign.json')}`);
});

test('imports Claude Code settings, and says what it left out', async () => {
  const permissions = { allow: ['Bash(node 工具/a.js)', 'Skill(deploy)'], deny: ['Read(/data/**)'] };
  const root = project({ '.claude/settings.json': { permissions } });
  expect((await cli(root, ['init', '--from-claude', '.claude/settings.json'])).stdout).toContain('"Skill(deploy)"');
  expect((await cli(root, ['check', '--', 'node', '工具/a.js'])).code).toBe(0);
  expect((await cli(root, ['check', '--read', 'data/a.csv'])).code).toBe(1);
});

test('writes nothing where a deny cannot be carried over', async () => {
  const root = project({ 'settings.json': { permissions: { deny: ['Bash(curl * | sh)'] } } });
  expect((await cli(root, ['init', '--from-claude', 'settings.json'])).code).toBe(2);
  expect(existsSync(join(root, 'countersign.json'))).toBe(false);
});
