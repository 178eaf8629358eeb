import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createGate, definePolicy } from 'countersign';
import { nodeWorkspace } from 'countersign/node';
import { describe, expect, test } from 'vitest';
import { setUp } from '../../system/sandbox/sandbox.fixture.js';
import { approving, ok, shell } from '../gate.fixture.js';

/** A repository after `history`, and a person who approves everything. */
function project(history, { mode = 'auto', rules = [], ...options } = {}) {
  const world = setUp({ 'a.txt': 'a\n', 'data/notes': 'notes\n', '.gitignore': '.env\n*.log\nignored.db\n' });
  const { root, home, base, sandbox, bare } = world;
  bare(`git init -q; git add -A; git commit -qm first; ${history}`);
  const asked = [];
  const gate = createGate({
    policy: definePolicy({ root, home, rules: [{ verdict: 'deny', read: ['**/*.db', 'private'] }, ...rules] }),
    workspace: nodeWorkspace(root),
    sandbox,
    approver: (request) => {
      asked.push(request.review);
      return approving(request);
    },
    ...options,
  });
  return {
    gate,
    bare,
    asked,
    run: (command) => gate.conversation({ mode }).run(shell(command)),
    state: () => bare('git status -sb; git stash list; git ls-files -v; grep -r . --exclude-dir=.git | sort'),
    heldOnDisk: () => readdirSync(join(base, 'state', 'held')),
  };
}

const write = (path, text) => `mkdir -p "$(dirname ${path})"; echo ${text} > ${path};`;
const commit = (path, text) => `${write(path, text)} git add -f ${path}; git commit -qm ${text};`;
const onOther = (steps) => `git switch -qc other; ${steps} git switch -q main;`;
const stashed = (path) => `${commit(path, 'base')} ${write(path, 'stashed')} git stash -qm saved;`;
const forked = (path) => commit(path, 'base') + onOther(commit(path, 'theirs'));
const withoutData = onOther('git rm -rq data; git commit -qm gone;');

test.each([
  ['git stash pop', stashed('data/a.db')],
  ['git stash apply', stashed('private/a')],
  ['git stash pop', stashed('.env')],
  ['git merge other', forked('.env')],
  ['git switch other', forked('data/a.db')],
  ['git switch other; git switch main', onOther(commit('a.db', 'theirs'))],
  ['git switch other', withoutData + write('data/ignored.db', 'mine')],
  ['git merge other', withoutData + write('data/deep/.env', 'mine')],
  ['git switch other', commit('data/a.db', 'base') + withoutData],
  ['git rm data/notes', write('data/ignored.db', 'mine')],
  ['rm -r data', write('data/ignored.db', 'mine')],
])('`%s` ends as it does without a sandbox (%#)', async (command, history) => {
  const [confined, plain] = [project(history), project(history)];
  plain.bare(command);
  expect(ok(await confined.run(command)).value.exitCode).toBe(0);
  expect(confined.state()).toBe(plain.state());
});

test('a folder that git leaves for its hidden file needs no question, and the change can be reverted', async () => {
  const { run, gate, state, asked } = project(withoutData + write('data/.env', 'mine'));
  const before = state();
  const { value } = ok(await run('git switch other'));
  ok(await gate.revert(value.proposalId));
  expect([asked, state()]).toEqual([[], before]);
});

test.each([
  ['mv data moved', 1],
  ['git mv data moved', 1],
  ['rm data/notes; rmdir data', 1],
  ['rm a.txt; git switch other', 1],
  ['find data -name notes -delete; find data -empty -delete', 1],
  ['rm -r data', 0],
])('`%s` asks %i times before a hidden file is lost', async (command, times) => {
  const { run, asked } = project(withoutData + write('data/ignored.db', 'mine'));
  ok(await run(command));
  expect(asked.map(({ risks }) => risks.join())).toEqual(
    Array(times).fill(expect.stringContaining('content is lost: data/ignored.db')),
  );
});

describe('git does not overwrite uncommitted content that it could not see', () => {
  test.each([
    ['git merge other', '.env', forked('.env')],
    ['git checkout other', '.env', forked('.env')],
    ['git pull . other', 'data/a.db', forked('data/a.db')],
    ['git merge other', 'a.db', forked('a.db') + commit('a.db', 'ours')],
    ['git merge other', 'a.db', `${forked('a.db')} git update-index --assume-unchanged a.db;`],
    ['git merge other', 'private/a', onOther(commit('private/a', 'theirs'))],
    ['git stash pop', 'data/a.db', stashed('data/a.db')],
  ])('in `%s`, of %s (%#)', async (command, path, history) => {
    const { run, bare, state, heldOnDisk } = project(history + write(path, 'edited-here'));
    const before = state();
    expect(await run(command)).toMatchObject({ code: 'stale', message: expect.stringContaining(`not see ${path}`) });
    expect([state(), heldOnDisk()]).toEqual([before, []]);
    expect(() => bare(command)).toThrow(/would be overwritten/);
  });

  test.each(['pop', 'apply stash@{1}'])('where `git stash %s` brings an untracked file', async (step) => {
    const stash = (text) => `${write('a.db', text)} git stash -qu;`;
    const { run, bare, state } = project(stash('older') + stash('newer') + write('a.db', 'mine'));
    const before = state();
    expect(await run(`git stash ${step}`)).toMatchObject({ code: 'stale' });
    expect(state()).toBe(before);
    expect(() => bare(`git stash ${step}`)).toThrow(/already exists/);
  });

  test('where a pull brings an ignored file that was added by force', async () => {
    const upstream = `git clone -q . up.log; (cd up.log; ${commit('.env', 'theirs')});`;
    const { run, bare } = project(upstream + write('.env', 'mine'));
    expect(await run('git pull ./up.log main')).toMatchObject({ code: 'stale' });
    expect(bare('cat .env')).toBe('mine\n');
  });
});

test.each([
  ['git switch other', onOther('git rm -q a.db; git commit -qm gone;'), ['a.db']],
  ['git revert --no-edit HEAD', '', ['a.db']],
  ['git reset --hard', write('a.db', 'mine'), ['a.db']],
  ['git commit -am more', write('a.db', 'mine') + write('a.txt', 'more'), ['a.db']],
  ['git commit -am more', write('a.txt', 'more'), []],
  ['git status', write('a.db', 'mine'), []],
])('the model is told if `%s` skips a hidden file (%#)', async (command, history, skipped) => {
  const { value } = ok(await project(commit('a.db', 'base') + history).run(command));
  expect(value.blocked.map(({ target }) => target)).toEqual(skipped);
});

test.each([
  ['git mv data moved', commit('data/a.db', 'base')],
  ['git mv data a.txt', write('data/.env', 'mine')],
])('`%s`, which git refuses, leaves the hidden files in the folder', async (command, history) => {
  const { run, state } = project(history);
  const before = state();
  expect(ok(await run(command)).value.exitCode).not.toBe(0);
  expect(state()).toBe(before);
});

test('the card says so if a merge is known to overwrite an ignored secret file', async () => {
  const { run, asked } = project(onOther(commit('.env', 'theirs')) + write('.env', 'mine'));
  await run('git merge other');
  expect(asked[0].risks).toContain('It overwrites .env, which git ignores and has no copy of.');
});

test("git's copy of a stashed hidden file is not committed", async () => {
  const { run, state } = project(stashed('data/a.db'));
  const before = state();
  expect(await run('git stash pop; git add data; git commit -qm more')).toMatchObject({ code: 'stale' });
  expect(state()).toBe(before);
});

test('the approval of a command that names a guarded file does not stand for the approval of its diff', async () => {
  const { run, asked } = project(write('.env', 'mine'), { mode: 'work' });
  ok(await run('cp a.txt .env'));
  expect(asked.map(({ kind }) => kind)).toEqual(['shell', 'changes']);
});

test.each([
  ['touch a.log', 'Changes a.log'],
  ['touch a.log data/b.log', 'Changes a.log and data/b.log'],
  ['touch 1.log 2.log 3.log 4.log 5.log 6.log', 'Changes files in the project folder'],
  ['mkdir old.log; touch old.log/a', 'Changes files in old.log/'],
])('the card for `%s`, which git ignores, says "%s"', async (command, summary) => {
  const { run, asked } = project('', { mode: 'work' });
  await run(command);
  expect(asked[0].summary).toBe(`${summary} (changes made by ${command})`);
});
