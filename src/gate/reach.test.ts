// A command is judged by what it reaches on the disk, and not only by its spelling.
import { memoryStore } from 'countersign';
import { expect, test } from 'vitest';
import { ok, refusal, setup, shell } from './gate.fixture.js';

const files = { 'lib/a.txt': '', 'lib/keep': '', 'conf/.env': '' };
const ask = (rule) => ({ verdict: 'ask', ...rule });

test('a wide read that would open a secret is refused, even where the tree asks', async () => {
  for (const rules of [[], [ask({ read: 'conf' })]]) {
    const { chat } = setup({ mode: 'auto', files, config: { rules } });
    expect(await chat.propose(shell('grep -r x conf'))).toMatchObject(refusal('too_broad'));
  }
});

test('an allow for a tree does not cover a file that it leaves out', async () => {
  const { chat, handler } = setup({
    files,
    config: { rules: [{ verdict: 'allow', write: 'lib', except: 'lib/keep' }] },
  });
  expect(await chat.run(shell('rm -r lib'), handler)).toMatchObject(refusal('pending'));
});

test.each([[[]], [[ask({ write: 'lib' })]]])('a file in a tree brings its own approvers (%#)', async (more) => {
  const rules = [...more, ask({ write: 'lib/keep', approvers: 2 })];
  const { propose, approve } = setup({ files, config: { rules } });
  for (const command of ['rm -r lib', 'touch lib/*'])
    expect(ok(await approve(await propose(shell(command)))).proposal.status).toBe('pending');
});

test('a reviewer sees a link that leads out of a tree that asks', async () => {
  const { open, workspace } = setup({ files: { ...files, '/outside/a': '' } });
  const linked = {
    ...workspace,
    locate: (path) => workspace.locate(path === 'lib/link' ? '/outside/a' : path),
    entries: async (path) =>
      path === 'lib' ? { ok: true, entries: [{ name: 'link', type: 'link' }] } : workspace.entries(path),
  };
  const chat = open({ workspace: linked }).conversation({ mode: 'work' });
  const { effects } = ok(await chat.propose(shell('touch lib/*'))).proposal;
  expect(effects).toContainEqual(expect.objectContaining({ kind: 'write', path: '/outside/a' }));
});

test('with no workspace, a pattern that aims at a secret asks', async () => {
  const { chat, handler } = setup({ mode: 'auto', workspace: undefined });
  expect(await chat.run(shell('cat .en*'), handler)).toMatchObject(refusal('pending'));
});

test("the store's own file asks", async () => {
  const { chat, handler } = setup({ mode: 'auto', store: { ...memoryStore(), file: async () => '/project/state.db' } });
  expect(await chat.run(shell('touch state.db'), handler)).toMatchObject(refusal('pending'));
});
