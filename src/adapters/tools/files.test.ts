import { sha256 } from 'countersign';
import { expect, test } from 'vitest';
import { approving } from '../../gate/gate.fixture.js';
import { outcomeText } from '../shared/call.js';
import { desk, SECRET } from '../shared/desk.fixture.js';
import { fileTools } from './files.js';

function project(options) {
  const files = { 'a.txt': 'one\ntwo\n', 'src/b.ts': `two ${SECRET}\n`, '.env': 'two=1\n', long: 'x\n'.repeat(2500) };
  const { chat } = desk({ files, mode: 'accept-edits', ...options });
  return async (name, input) => {
    const call = fileTools()[name].call(chat, input);
    return outcomeText(call.ok ? await call.run() : call);
  };
}

test('each result gives the base of the next change', async () => {
  const use = project();
  const baseIn = (text) => /sha256: (\w+)/.exec(text)[1];
  const read = await use('read_file', { path: 'a.txt', startLine: null, endLine: null });
  expect(read).toBe(`sha256: ${sha256('one\ntwo\n')}\n\none\ntwo\n`);
  const edits = [{ find: 'one', replace: '1', all: null }];
  const edited = await use('edit_file', { path: 'a.txt', base: baseIn(read), edits });
  expect(baseIn(edited)).toBe(sha256('1\ntwo\n'));
  expect(await use('write_file', { path: 'a.txt', base: baseIn(edited), content: 'new' })).toContain(sha256('new'));
  expect(await use('edit_file', { path: 'a.txt', base: baseIn(read), edits })).toMatch(/changed/);
});

test('writing with no base creates a file, and never replaces one', async () => {
  const use = project();
  expect(await use('write_file', { path: 'new/c.txt', content: 'c' })).toContain('Wrote new/c.txt');
  expect(await use('write_file', { path: 'a.txt', content: 'c' })).not.toContain('Wrote');
  expect(await use('read_file', { path: 'a.txt' })).toContain('one\ntwo\n');
});

test('a long file comes in parts, and says how to read on', async () => {
  const use = project();
  expect(await use('read_file', { path: 'long' })).toContain('Read on with startLine 2001');
  expect(await use('read_file', { path: 'long', startLine: 2001 })).toContain('lines 2001 to 2500 of 2500');
});

test('listing and searching keep secrets out', async () => {
  const use = project();
  expect(await use('list_files', { path: '' })).toContain('src/');
  expect(await use('list_files', { glob: '*.md' })).toBe('Nothing is there.');
  const found = await use('search_files', { query: 'TWO', ignoreCase: true });
  expect(found).toContain('a.txt:2: two\nsrc/b.ts:1: two [redacted');
  expect(found).not.toContain('two=1');
  expect(await use('search_files', { query: 'three', path: 'src' })).toBe('No match.');
});

test('a secret file is read only once a person agrees', async () => {
  expect(await project()('read_file', { path: '.env' })).toMatch(/waiting/);
  expect(await project({ approver: approving })('read_file', { path: '.env' })).toContain('two=');
});

test('an input that is not valid is refused with the field at fault', async () => {
  expect(await project()('read_file', { file: 'a.txt' })).toMatch(/not valid.*"file".*path/s);
});
