import { describe, expect, test } from 'vitest';
import { createPaths } from '../../policy/paths.js';
import { memoryWorkspace } from '../workspace/memory.js';
import { MAX_ENTRIES } from './disk.js';
import { resolveOnDisk } from './index.js';
import { hasGit, project } from './project.fixture.js';

describe('a wide read beside a secret', () => {
  test.each([
    ['grep -r KEY src', 'approved'],
    ['grep -r KEY .', 'too_broad'],
    ['grep -r KEY', 'too_broad'],
    ['cd src && grep -r KEY ..', 'too_broad'],
    ['grep -r --include=*.ts KEY .', 'approved'],
    ['grep -r --exclude=.env --exclude-dir=keys KEY .', 'approved'],
    ['grep -r --exclude=.env KEY .', 'too_broad'],
    ['grep -r --exclude=*.md --include=*.ts KEY .', 'too_broad'],
    ['grep -r --include=.env KEY .', 'pending'],
    ['grep KEY *', 'approved'],
    ['grep -r KEY *', 'too_broad'],
    ['cat keys/*', 'too_broad'],
    ['cat */*/../../.env', 'pending'],
    ['cat .env*', 'pending'],
    ['cat keys/*.pem', 'pending'],
    ['ls -R . keys/*; du -sh .; find .', 'approved'],
    ['rg KEY src', 'approved'],
    ['rg KEY', 'too_broad'],
    ["rg KEY -g '!keys'", 'approved'],
    ["rg KEY -g '!keys' --hidden", 'too_broad'],
    ["rg KEY -g 'src/**'", 'approved'],
    ["rg KEY -g '*.{ts,env}'", 'too_broad'],
    ['rg KEY -t ts', 'approved'],
    ['cat src/a.ts | rg KEY', 'approved'],
    ['find . -type f | xargs cat', 'too_broad'],
    ["find . -name '*.ts' | sort | xargs cat", 'approved'],
    ["find . -name '*.ts' -o -exec cat {} +", 'too_broad'],
    ["find . -path ./keys -prune -o ! -name '.*' -exec cat {} +", 'approved'],
    ["find . -path ./keys -mtime 1 -prune -o ! -name '.*' -exec cat {} +", 'too_broad'],
    ["find . -maxdepth 1 ! -name '.*' -exec cat {} +", 'approved'],
    ['find . -name .env -exec cat {} +', 'pending'],
    ['find . -type f | xargs ls -l', 'approved'],
    ['cat $(find . -type f)', 'too_broad'],
    ['find . | while read f; do cat "$f"; done', 'too_broad'],
    ['for f in keys/*; do cat "$f"; done', 'too_broad'],
    ['diff -r src keys', 'too_broad'],
    ['tar cf - . | wc -c', 'too_broad'],
  ])('%s is %s', async (command, expected) => {
    const { outcome } = project({ '.env': 'KEY=1', 'keys/site.pem': 'k' });
    expect(await outcome(command)).toBe(expected);
  });

  test.each([
    ['grep -r KEY .', /add (.*) after/, (flags) => `grep -r KEY . ${flags}`],
    ['rg --hidden KEY', /add (.*) after/, (flags) => `rg --hidden KEY ${flags}`],
    ['find . -type f -exec cat {} +', /add (.*) to find/, (flags) => `find . -type f ${flags} -exec cat {} +`],
  ])('the advice for %s works', async (command, advice, retry) => {
    const { propose, outcome } = project({ '.env': 'KEY=1', "keys/it's.pem": 'k' });
    const { message } = await propose(command);
    expect(await outcome(retry(advice.exec(message)[1]))).toBe('approved');
  });

  test('a deny rule is guarded like a secret', async () => {
    const { outcome } = project({ 'data/app.sqlite': '' }, [{ verdict: 'deny', read: '**/*.sqlite' }]);
    expect(await outcome('grep -r x .', 'auto')).toBe('too_broad');
    expect(await outcome("find . -name '*.sqlite' | xargs cat", 'auto')).toBe('denied');
  });
});

describe('ignore files', () => {
  test.each([
    [{ '.git/HEAD': '', '.gitignore': '*.pem\r\n' }, 'approved'],
    [{ '.git/HEAD': '', '.gitignore': '/src/keys/\n' }, 'approved'],
    [{ '.git/HEAD': '', '.gitignore': '/keys/\n' }, 'too_broad'],
    [{ '.gitignore': '*.pem\n' }, 'too_broad'],
    [{ '.ignore': '**/keys/**\n' }, 'approved'],
    [{ '.git/HEAD': '', '.gitignore': '*.pem\n', 'src/.gitignore': '!site.pem\n' }, 'too_broad'],
    [{ '.git/HEAD': '', '.gitignore': '*.pem\n', 'src/keys/.git/HEAD': '' }, 'too_broad'],
    [{ '.ignore': '*.pem\n!.env\n', 'src/.env': '' }, 'too_broad'],
  ])('with %j, rg is %s', async (files, expected) => {
    const { outcome } = project({ 'src/keys/site.pem': 'k', ...files });
    expect([await outcome('rg KEY'), await outcome('rg KEY src')]).toEqual([expected, expected]);
    expect(await outcome('rg --no-ignore KEY')).toBe('too_broad');
  });

  test.runIf(hasGit).each([2, 3, 4])('git reaches what an index of version %i holds', async (version) => {
    const { outcome, git } = project({ '.env': 'KEY=1', 'src/é/b.ts': 'b', 'src/é/site.pem': 'k' });
    git('init');
    git('add', 'src/a.ts', 'src/é/b.ts');
    git('update-index', `--index-version=${version}`);
    expect([await outcome('git grep KEY'), await outcome('git ls-files | xargs cat')]).toEqual([
      'approved',
      'approved',
    ]);
    expect(await outcome('git grep --untracked KEY')).toBe('too_broad');
    git('add', '-N', 'src/é/site.pem');
    expect([await outcome('git grep KEY'), await outcome('git ls-files | xargs cat')]).toEqual([
      'too_broad',
      'too_broad',
    ]);
    expect(await outcome("git grep KEY -- ':!src/é/site.pem'")).toBe('approved');
    expect(await outcome("git grep KEY -- '*.ts'")).toBe('approved');
  });
});

describe('links', () => {
  const links = { '.env': 'KEY=1', alias: '->.env', out: '->../outside', 'docs/note': '->../../outside/notes.txt' };
  test.each([
    ['cat alias', 'plan', 'pending'],
    ['cat out/notes.txt', 'plan', 'pending'],
    ['cat out/../outside/notes.txt', 'plan', 'pending'],
    ['cd out && ls', 'plan', 'pending'],
    ['cat docs/*', 'plan', 'too_broad'],
    ['ls docs/*', 'plan', 'approved'],
    ['grep -r x docs', 'plan', 'approved'],
    ['grep -R x docs', 'plan', 'too_broad'],
    ['find docs | xargs cat', 'plan', 'too_broad'],
    ['find docs -type f | xargs cat', 'plan', 'approved'],
    ['echo x > alias', 'auto', 'pending'],
    ['rm alias out', 'auto', 'approved'],
    ['mv out elsewhere', 'accept-edits', 'approved'],
    ['rm -r out/', 'auto', 'pending'],
    ['mv alias other && cat other', 'auto', 'pending'],
    ['cp src/note docs', 'auto', 'pending'],
  ])('%s in %s mode is %s', async (command, mode, expected) => {
    expect(await project({ ...links, 'src/note': '' }).outcome(command, mode)).toBe(expected);
  });

  test('a cycle of links ends', async () => {
    expect(await project({ 'src/up': '->.', 'src/loop': '->loop' }).outcome('grep -R x src')).toBe('approved');
  });

  test('another way to the root is the root', async () => {
    const { top, outcome } = project({ '../door': '->project' });
    expect(await outcome(`cat ${top}/door/src/a.ts ${top}/door/src/*.ts`)).toBe('approved');
  });
});

describe('writes', () => {
  test.each([
    ['rm -r src', 'approved'],
    ['rm -r app', 'pending'],
    ['mv app other', 'pending'],
    ['sed -i s/a/b/ app/*.json', 'pending'],
    ["find . -name '*.ts' -delete", 'approved'],
    ["find . -name '*.json' -delete", 'pending'],
    ['find . -name app -exec rm -r {} +', 'pending'],
    ['cp -r src other', 'approved'],
    ['cp -r template/. .', 'pending'],
  ])('in auto mode, %s is %s', async (command, expected) => {
    const { outcome } = project({ 'app/countersign.json': '{}', 'template/.vscode/tasks.txt': '' });
    expect(await outcome(command, 'auto')).toBe(expected);
  });
});

describe('names that would be misread', () => {
  test.each([
    ['-i.txt', 'sed -n p *.txt', 'too_broad'],
    ['-i.txt', 'sed -n p ./*.txt', 'approved'],
    ['a -i', 'find . -type f | xargs sed -n p', 'too_broad'],
    ['a -i', 'find . -type f -print0 | xargs -0 sed -n p', 'approved'],
    ['a -i', 'for f in ./a*; do sed -n p $f; done', 'too_broad'],
    ['a -i', 'for f in ./a*; do sed -n p "$f"; done', 'approved'],
    ['a .env', 'find . -type f | xargs cat', 'too_broad'],
    ['a\n.env', 'find . -type f | while read -r f; do cat "$f"; done', 'too_broad'],
    ['My Song - live.txt', 'find . -type f | xargs wc -l', 'approved'],
  ])('beside %j, %s is %s', async (name, command, expected) => {
    expect(await project({ [name]: '' }).outcome(command)).toBe(expected);
  });
});

describe('resolveOnDisk', () => {
  const paths = createPaths({ root: '/project' });
  const isStricter = ({ path }) => path.endsWith('.key');
  const tree = { kind: 'write', path: 'src', tree: {}, of: 0 };
  const run = { kind: 'run', argv: ['chmod'], status: 'understood' };

  test('gives the same list when ordinary files come and go', async () => {
    const workspace = memoryWorkspace({ 'src/a.ts': '', 'src/site.key': '' });
    const expected = { ok: true, effects: [run, tree, { kind: 'write', path: 'src/site.key', of: 0 }] };
    expect(await resolveOnDisk([run, tree], { workspace, paths, isStricter })).toEqual(expected);
    workspace.set('src/b.ts', '');
    expect(await resolveOnDisk([run, tree], { workspace, paths, isStricter })).toEqual(expected);
  });

  test('past its bound, refuses a read and makes a write one that cannot be told', async () => {
    const entries = Array(MAX_ENTRIES).fill({ name: 'a', type: 'file' });
    const workspace = { ...memoryWorkspace({ 'src/a': '' }), entries: async () => ({ ok: true, entries }) };
    const options = { workspace, paths, isStricter };
    expect(await resolveOnDisk([{ ...tree, kind: 'read' }], options)).toMatchObject({ code: 'too_broad' });
    expect((await resolveOnDisk([run, tree], options)).effects.at(-1)).toEqual({ kind: 'write', path: null, of: 0 });
  });

  test('stops when it is cancelled', async () => {
    const options = { workspace: memoryWorkspace({ 'src/a': '' }), paths, isStricter, signal: AbortSignal.abort() };
    expect(await resolveOnDisk([run, tree], options)).toMatchObject({ code: 'cancelled' });
  });
});

test("advice that goes by name says so, whatever the file's name is", async () => {
  const { propose } = project({ "src/git's.csv": 'rows' }, [{ verdict: 'deny', read: '**/*.csv' }]);
  for (const command of ['grep -r a .', 'rg a'])
    expect((await propose(command)).message).toContain('also skips files of that name in other folders');
});
