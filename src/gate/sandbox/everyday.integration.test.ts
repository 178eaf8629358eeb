import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createGate, definePolicy } from 'countersign';
import { nodeWorkspace } from 'countersign/node';
import { describe, expect, test } from 'vitest';
import { setUp } from '../../system/sandbox/sandbox.fixture.js';
import { ok, shell } from '../gate.fixture.js';

const script = (text) => `echo ${btoa(text)} | base64 -d | sh`;

function project(mode, { files = {}, init = '', prepare = 'true', rules = [] } = {}) {
  const world = setUp({ 'src/a': 'a\n', 'lib/b': 'b\n', '.gitignore': '.trees\nstamp\n', ...files });
  const { root, home, sandbox } = world;
  world.bare(`git init -q ${init}; git add -A; git commit -qm first; ${prepare}`);
  const gate = createGate({ policy: definePolicy({ root, home, rules }), workspace: nodeWorkspace(root), sandbox });
  const chat = gate.conversation({ mode });
  const timeOf = (path) => statSync(join(root, path)).mtimeMs;
  return { ...world, gate, timeOf, run: (command) => chat.run(shell(command)) };
}

describe('the time of a file whose bytes stay the same', () => {
  const prepare = 'touch -d @1000 stamp src/a lib/b';

  test('is kept, so that make finds its target up to date, and a touched source newer', async () => {
    const files = { Makefile: 'stamp: src/a\n\ttouch stamp\n' };
    const { run } = project('accept-edits', { files, prepare: 'touch -d @1000 stamp' });
    const codes = [];
    for (const command of ['make -q', 'make', 'make -q', 'touch src/a', 'make -q'])
      codes.push(ok(await run(command)).value.exitCode);
    expect(codes).toEqual([1, 0, 0, 0, 1]);
  });

  test.each(['plan', 'work'])('stays as it was in %s', async (mode) => {
    const { run, timeOf } = project(mode, { prepare });
    ok(await run(script('touch stamp src/a')));
    expect([timeOf('stamp'), timeOf('src/a')]).toEqual([1e6, 1e6]);
  });

  test('lands with approved changes, unless a rule guards the file or someone has saved it since', async () => {
    const { run, gate, root, timeOf } = project('work', { prepare, rules: [{ verdict: 'deny', write: 'lib' }] });
    const { proposal } = await run(script('touch -d @2000 stamp src/a lib/b; echo new > new'));
    expect(timeOf('stamp')).toBe(1e6);
    writeFileSync(join(root, 'src/a'), 'mine\n');
    const saved = timeOf('src/a');
    ok(await gate.approve(proposal.id, { digest: proposal.digest, by: 'reviewer' }));
    ok(await gate.apply(proposal.id));
    expect(['stamp', 'src/a', 'lib/b'].map(timeOf)).toEqual([2e6, saved, 1e6]);
  });
});

describe('a worktree in the project', () => {
  const ADD = 'git worktree add -q .trees/fix -b fix';

  test('is added and removed unasked in accept-edits', async () => {
    const { run, bare, root } = project('accept-edits');
    ok(await run(ADD));
    expect(bare('git -C .trees/fix status -sb')).toBe('## fix\n');
    ok(await run('git worktree remove .trees/fix'));
    expect(['.trees/fix', '.git/worktrees'].filter((path) => existsSync(join(root, path)))).toEqual([]);
  });

  test.each([
    'echo ../../../lib > .git/worktrees/fix/commondir',
    'echo /elsewhere/.git > .git/worktrees/fix/gitdir',
    'echo "[core]" > .git/worktrees/fix/config.worktree',
    'echo "gitdir: ../../lib" > .trees/fix/.git',
  ])('asks if it could decide what git runs: %s', async (change) => {
    expect(await project('accept-edits').run(script(`${ADD}; ${change}`))).toMatchObject({ code: 'pending' });
  });

  test("asks if only git's records of it are removed", async () => {
    const { run } = project('accept-edits', { prepare: ADD });
    expect(await run(script('rm -r .git/worktrees/fix'))).toMatchObject({ code: 'pending' });
  });
});

test.each([
  { index: 'split', prepare: 'git update-index --split-index' },
  { index: 'sparse', prepare: 'git sparse-checkout set --sparse-index src' },
  { index: 'SHA-256', init: '--object-format=sha256', prepare: 'true' },
])('refreshing a $index index is no change, and staging a file is one', async ({ init, prepare }) => {
  const { run, root } = project('work', { init, prepare: `${prepare}; touch -d @1000 src/a` });
  const before = readFileSync(join(root, '.git/index'));
  expect(ok(await run('git status --short && git diff')).value).toMatchObject({ exitCode: 0, changes: [] });
  expect(readFileSync(join(root, '.git/index'))).toEqual(before);
  expect(await run(script('git update-index --chmod=+x src/a'))).toMatchObject({ code: 'pending' });
});

test('a folder that git removes with a branch is no recursive delete, while one that a program removes is', async () => {
  const prepare = 'git switch -qc side; mkdir more; echo m > more/m; git add -A; git commit -qm more';
  const { run, root } = project('accept-edits', { prepare });
  expect(await run(script('rm -r more'))).toMatchObject({ code: 'pending' });
  ok(await run('git switch main'));
  expect(existsSync(join(root, 'more'))).toBe(false);
});

test('a rebase that stops at a conflict asks only if it has a program left to run', async () => {
  const commit = (text) => `echo ${text} > src/a; git commit -qam ${text}`;
  const prepare = `git switch -qc side; ${commit('b')}; git switch -q main; ${commit('c')}`;
  const { run, bare } = project('accept-edits', { prepare });
  for (const flag of ['--exec true', '--strategy resolve'])
    expect(await run(script(`git rebase ${flag} side`))).toMatchObject({ code: 'pending' });
  expect(ok(await run('git rebase side')).value.exitCode).toBe(1);
  ok(await run('echo d > src/a && git add src/a && GIT_EDITOR=true git rebase --continue'));
  expect(bare('git log --format=%s')).toBe('c\nb\nfirst\n');
});

test('a cherry-pick of several commits that stops at a conflict asks only if it names a strategy', async () => {
  const commit = (text) => `echo ${text} > src/a; git commit -qam ${text}`;
  const prepare = `git switch -qc side; ${commit('b')}; ${commit('c')}; git switch -q main; ${commit('d')}`;
  const { run } = project('accept-edits', { prepare });
  expect(await run(script('git cherry-pick --strategy resolve ..side'))).toMatchObject({ code: 'pending' });
  expect(ok(await run('git cherry-pick side~ side')).value.exitCode).toBe(1);
  expect(
    ok(await run('echo b > src/a && git add src/a && GIT_EDITOR=true git cherry-pick --continue')).value.exitCode,
  ).toBe(0);
});

test("git follows the user's own attributes, which do not uncover a hidden file", async () => {
  const prepare = 'echo "* text diff" > ~/attributes; git config --global core.attributesFile "~/attributes"';
  const { run, bare } = project('accept-edits', { files: { '.env': 'hidden\n' }, prepare });
  expect(ok(await run(script('git show'))).value.stdout).toContain('Binary files /dev/null and b/.env differ');
  ok(await run(script('printf "a\\r\\n" > new; git add new')));
  expect(bare('git show :new')).toBe('a\n');
});

test("a rebase moves the branches on the way if the user's settings say so", async () => {
  const commit = (name) => `touch ${name}; git add ${name}; git commit -qm ${name}`;
  const history = `git switch -qc side; ${commit('b')}; git switch -q main; ${commit('c')}; git branch mid; ${commit('d')}`;
  const { run, bare } = project('accept-edits', { prepare: `git config --global rebase.updateRefs true; ${history}` });
  ok(await run('git rebase side'));
  expect(bare('git log --format=%s mid')).toBe('c\nb\nfirst\n');
});

test('an error that has nothing to do with the sandbox is not blamed on it', async () => {
  const { value } = ok(await project('plan').run('echo ModuleNotFoundError, FileNotFoundError >&2; false'));
  expect(value.blocked).toEqual([]);
});

test('the model is told when a program needs what lies outside the sandbox', async () => {
  const { run } = project('plan', { files: { docker: '#!/bin/sh\n[ "$1" = -v ] || echo No daemon >&2\n' } });
  const blockedIn = async (command) => ok(await run(command)).value.blocked;
  const message = expect.stringContaining('access: "unconfined"');
  expect(await blockedIn('./docker ps | head')).toMatchObject([{ target: 'docker', message }]);
  expect(await blockedIn('./docker -v')).toEqual([]);
  expect(await blockedIn('ps -e | head -1')).toMatchObject([{ target: 'ps', message }]);
});
