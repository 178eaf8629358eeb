import { canonicalJson } from '../core/canonical.js';
import { sha256 } from '../core/digest.js';
import type { Result } from '../core/result.js';
import { decode, encode } from '../proposals/files/text.js';
import type { FileWrite, Workspace } from '../proposals/workspace/workspace.js';

/** One check of the workspace contract. */
export interface WorkspaceCheck {
  /** What it checks, for a test's title. */
  readonly name: string;
  /** Rejects if the workspace breaks the contract. */
  run(): Promise<void>;
}

type Files = Readonly<Record<string, string>>;

const START: Files = { 'a.txt': 'a\n', 'src/b.txt': 'b\n', 'src/deep/c.txt': 'c\n' };

function same(actual: unknown, expected: unknown): void {
  const [got, wanted] = [canonicalJson(actual ?? null), canonicalJson(expected ?? null)];
  if (got !== wanted) throw new Error(`Expected ${wanted}, but got ${got}.`);
}

function must<Fields>(result: Result<Fields>): Fields {
  if (!result.ok) throw new Error(`Expected success, but got ${result.code}: ${result.message}`);
  return result;
}

const outcomeOf = (result: Result): string => (result.ok ? 'ok' : result.code);

const write = (path: string, from: string | null, to: string | null): FileWrite => ({
  path,
  base: from === null ? null : sha256(from),
  bytes: to === null ? null : encode(to),
});

/** Every file's text, and `''` for each empty folder, by its path with a final slash. */
async function contents(workspace: Workspace, prefix = ''): Promise<Files> {
  const { entries } = must(await workspace.entries(prefix.slice(0, -1) || '.'));
  const found: Record<string, string> = entries.length === 0 ? { [prefix]: '' } : {};
  for (const { name, type } of entries) {
    if (type === 'folder') Object.assign(found, await contents(workspace, `${prefix}${name}/`));
    else found[prefix + name] = decode(must(await workspace.read(prefix + name, 1000)).bytes);
  }
  return found;
}

/** Checks that a commit is refused, and that the good write before the bad one is not made. */
const refuses = (code: string, bad: FileWrite) => async (workspace: Workspace) => {
  const good = [write('src/b.txt', 'b\n', 'B\n'), write('new/folder/d.txt', null, 'd\n')];
  same(outcomeOf(await workspace.commit([...good, bad])), code);
  same(await contents(workspace), START);
};

const CHECKS: Readonly<Record<string, (workspace: Workspace) => Promise<void>>> = {
  async 'locates files, folders and what does not exist yet'(workspace) {
    for (const [spelled, path, type] of [
      ['.', '.', 'folder'],
      ['src', 'src', 'folder'],
      ['src/b.txt', 'src/b.txt', 'file'],
      ['./src//deep/../b.txt', 'src/b.txt', 'file'],
      ['new/folder/d.txt', 'new/folder/d.txt', null],
      [`${workspace.root}/a.txt`, 'a.txt', 'file'],
    ] as const) {
      same(await workspace.locate(spelled), { ok: true, path, type });
    }
  },
  async 'gives an absolute path outside the root, also for a sibling with a longer name'(workspace) {
    for (const spelled of ['../countersign-absent.txt', `${workspace.root}-old/a.txt`]) {
      same(/^(?:[a-z]:)?\//i.test(must(await workspace.locate(spelled)).path), true);
    }
  },
  async 'refuses a path through a file, or with a NUL'(workspace) {
    same(outcomeOf(await workspace.locate('a.txt/b')), 'invalid');
    same(outcomeOf(await workspace.locate('a\0b')), 'invalid');
  },
  async 'reads up to a limit, and only files'(workspace) {
    same(decode(must(await workspace.read('a.txt', 2)).bytes), 'a\n');
    same(outcomeOf(await workspace.read('a.txt', 1)), 'too_large');
    same(outcomeOf(await workspace.read('absent.txt', 9)), 'not_found');
    same(outcomeOf(await workspace.read('src', 9)), 'invalid');
  },
  async 'lists folders only'(workspace) {
    same(await contents(workspace), START);
    same(outcomeOf(await workspace.entries('absent')), 'not_found');
    same(outcomeOf(await workspace.entries('a.txt')), 'invalid');
  },
  async 'keeps every byte value, and shares no array with the caller'(workspace) {
    const everyByte = Array.from({ length: 256 }, (_, byte) => byte);
    const bytes = Uint8Array.from(everyByte);
    must(await workspace.commit([{ path: 'bytes', base: null, bytes }]));
    bytes.fill(0);
    must(await workspace.read('bytes', 256)).bytes.fill(0);
    same([...must(await workspace.read('bytes', 256)).bytes], everyByte);
  },
  async 'creates, replaces and deletes in one commit'(workspace) {
    const writes = [write('a.txt', 'a\n', ''), write('src/b.txt', 'b\n', null), write('src/工具 é.txt', null, 'd\n')];
    same(await workspace.commit(writes), { ok: true, createdFolders: [] });
    same(await contents(workspace), { 'a.txt': '', 'src/工具 é.txt': 'd\n', 'src/deep/c.txt': 'c\n' });
  },
  async 'takes a commit that changes nothing'(workspace) {
    must(await workspace.commit([]));
    must(await workspace.commit([write('a.txt', 'a\n', 'a\n'), write('absent/d.txt', null, null)]));
    same(await contents(workspace), START);
  },
  'changes nothing if a file has another base': refuses('stale', write('a.txt', 'older\n', 'A\n')),
  'changes nothing if a file to delete has another base': refuses('stale', write('a.txt', 'older\n', null)),
  'changes nothing if a file to create exists': refuses('stale', write('a.txt', null, 'A\n')),
  'changes nothing if a file to replace is gone': refuses('stale', write('absent/a.txt', 'a\n', 'A\n')),
  'changes nothing if a folder stands in the way': refuses('stale', write('src/deep', null, 'A\n')),
  'changes nothing if a file stands in the way': refuses('stale', write('a.txt/d.txt', null, 'A\n')),
  'changes nothing if a path is not real': refuses('stale', write('src/../a.txt', 'a\n', 'A\n')),
  'changes nothing if a path is named twice': refuses('overlapping_edits', write('src/b.txt', 'b\n', 'C\n')),
  'changes nothing if a path is both file and folder': refuses('invalid', write('new', null, 'A\n')),
  async 'gives back the folders that it makes, and removes them on request'(workspace) {
    const { createdFolders } = must(await workspace.commit([write('src/x/y/d.txt', null, 'd\n')]));
    same(createdFolders.toSorted(), ['src/x', 'src/x/y']);
    must(await workspace.commit([write('src/x/y/d.txt', 'd\n', null)], { removeFolders: createdFolders }));
    same(await contents(workspace), START);
  },
  async 'removes no folder that holds something or was not named'(workspace) {
    must(await workspace.commit([write('src/deep/c.txt', 'c\n', null)], { removeFolders: ['src', '.'] }));
    same(await contents(workspace), { 'a.txt': 'a\n', 'src/b.txt': 'b\n', 'src/deep/': '' });
  },
  async 'lets one of several commits on a file succeed'(workspace) {
    const texts = ['1', '2', '3', '4', '5'];
    const both = (text: string): FileWrite[] => [write(`new/${text}.txt`, null, text), write('a.txt', 'a\n', text)];
    const outcomes = (await Promise.all(texts.map((text) => workspace.commit(both(text))))).map(outcomeOf);
    same(outcomes.toSorted(), ['ok', 'stale', 'stale', 'stale', 'stale']);
    const winner = texts[outcomes.indexOf('ok')];
    same(await contents(workspace), { ...START, 'a.txt': winner, [`new/${winner}.txt`]: winner });
  },
  async 'lets commits on different files all succeed'(workspace) {
    const added = { 'new/1.txt': '1', 'new/2.txt': '2', 'new/deep/3.txt': '3', '4.txt': '4' };
    const commits = Object.entries(added).map(([path, text]) => workspace.commit([write(path, null, text)]));
    for (const result of await Promise.all(commits)) must(result);
    same(await contents(workspace), { ...START, ...added });
  },
  async 'has nothing to recover after a finished commit'(workspace) {
    must(await workspace.commit([write('a.txt', 'a\n', 'A\n')]));
    same(await workspace.recover(['a.txt', 'absent/d.txt']), { ok: true, busy: false });
    same(await contents(workspace), { ...START, 'a.txt': 'A\n' });
  },
};

/**
 * The checks that every workspace must pass, for any test framework.
 * @param create - Makes a new workspace that holds exactly these files.
 * @example for (const { name, run } of workspaceConformance(memoryWorkspace)) test(name, run);
 */
export function workspaceConformance(create: (files: Files) => Workspace | Promise<Workspace>): WorkspaceCheck[] {
  return Object.entries(CHECKS).map(([name, check]) => ({ name, run: async () => check(await create(START)) }));
}
