import { createGate, definePolicy } from 'countersign';
import { nodeWorkspace } from 'countersign/node';
import { describe, expect, test } from 'vitest';
import { setUp, writeFiles } from '../../system/sandbox/sandbox.fixture.js';
import { approving, ok, shell } from '../gate.fixture.js';

/** A repository after `history`, a hook in the home folder that refuses, and a person who approves everything. */
function project(history) {
  const world = setUp({ 'a.txt': 'a\n' });
  const { root, home, sandbox, bare } = world;
  writeFiles(home, { 'hooks/pre-commit': '#!/bin/sh\necho Found a secret >&2; exit 1\n', 'hooks/.env': 'KEY=1\n' });
  bare(`git init -q; git add -A; git commit -qm first; ${history}`);
  const asked = [];
  const approver = (request) => {
    asked.push(request.review);
    return approving(request);
  };
  const gate = createGate({ policy: definePolicy({ root, home }), workspace: nodeWorkspace(root), sandbox, approver });
  const confined = async (command, more) =>
    ok(await gate.conversation({ mode: 'auto' }).run(shell(command, more))).value;
  return { ...world, asked, confined };
}

test('a user who signs commits gets no unsigned one, and the model is told how to sign', async () => {
  const { confined, bare } = project('git config --global commit.gpgsign true');
  const { exitCode, blocked } = await confined('git commit --allow-empty -m second');
  expect([exitCode, bare('git log --format=%s')]).toEqual([128, 'first\n']);
  expect(blocked).toContainEqual(expect.objectContaining({ message: expect.stringContaining('"unconfined"') }));
});

describe('a worktree outside the project', () => {
  const add = (path) => `git worktree add -q ${path}; touch -d @1000 .git/worktrees/*/*;`;

  test.each([
    ['git worktree prune', add('../tree')],
    ['git gc', add('~/tree')],
    ['git worktree prune', `${add('../trees/tree')} mv ../trees ../moved; ln -s moved ../trees`],
  ])('survives `%s` (%#)', async (command, history) => {
    const { confined, bare, asked } = project(history);
    const before = bare('git worktree list');
    expect(await confined(`${command} && git worktree list`)).toMatchObject({ exitCode: 0, stdout: before });
    expect([bare('git worktree list'), asked]).toEqual([before, []]);
  });

  test('survives where writes are not held back, and shows nothing of its files', async () => {
    const { run, bare } = project(add('../tree'));
    expect((await run('git worktree prune; cat ../tree/a.txt ../tree/.git', { writes: 'direct' })).stdout).toBe('');
    expect(bare('git -C ../tree status -sb')).toBe('## tree\n');
  });

  test('is pruned if it is really gone', async () => {
    const { confined, bare } = project(`${add('../tree')} mv ../tree ../moved`);
    await confined('git worktree prune');
    expect(bare('git worktree list')).not.toContain('[tree]');
  });

  test.each(['remove ../tree', 'move ../tree ../moved', 'repair'])(
    'is left whole by `git worktree %s`',
    async (step) => {
      const { confined, bare } = project(add('../tree'));
      const { blocked } = await confined(`git worktree ${step}`);
      expect(blocked).toMatchObject([{ message: expect.stringContaining('access: "unconfined"') }]);
      expect(bare('git -C ../tree status -sb')).toBe('## tree\n');
    },
  );
});

describe('a hook outside the project', () => {
  const COMMIT = 'git commit --allow-empty -m second';
  const refused = { exitCode: 1, stderr: 'Found a secret\n' };

  test.each([
    'git config --global core.hooksPath "~/hooks"',
    'mkdir ~/linked; ln -s ../hooks/pre-commit ~/linked; git config --global core.hooksPath ~/linked',
    'mkdir own; cp ~/hooks/pre-commit own; git config --global core.hooksPath own',
  ])("runs if the user's own settings name it: %s", async (history) => {
    const { confined, run, asked } = project(history);
    expect(await confined(COMMIT)).toMatchObject(refused);
    expect([(await run('cat ~/hooks/.env')).stdout, asked]).toEqual(['', []]);
  });

  test.each([
    'ln -s ~/hooks/pre-commit .git/hooks',
    'ln -s hooks ~/linked; ln -s ~/linked/pre-commit ~/scan; ln -s ~/scan .git/hooks/pre-commit',
    'mv .git/hooks .git/old; ln -s ~/hooks .git/hooks',
    'git config core.hooksPath "~/hooks"',
  ])('stops git, and says how to run it, if the project names it: %s', async (history) => {
    const { confined, bare, home } = project(history);
    const access = { read: [`${home}/hooks/pre-commit`] };
    const stderr = expect.stringContaining(`access: ${JSON.stringify(access)}`);
    expect(await confined(COMMIT)).toMatchObject({ exitCode: 1, stderr, blocked: [] });
    expect(await confined(COMMIT, { access })).toMatchObject(refused);
    expect(bare('git log --format=%s')).toBe('first\n');
  });

  test('does not run if the user has turned hooks off', async () => {
    const { confined } = project('cp ~/hooks/pre-commit .git/hooks; git config --global core.hooksPath /dev/null');
    expect(await confined(`${COMMIT} >/dev/null`)).toMatchObject({ exitCode: 0, stderr: '' });
  });

  test('does not fail a step that is already done', async () => {
    const { confined } = project('ln -s ~/hooks/pre-commit .git/hooks/post-checkout');
    const stderr = expect.stringContaining('did not run');
    expect(await confined('git switch -c other')).toMatchObject({ exitCode: 0, stderr });
  });
});
