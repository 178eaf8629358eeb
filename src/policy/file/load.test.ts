import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadPolicy } from './index.node.js';

function folder() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'countersign-load-')));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}
const allowAll = JSON.stringify({ rules: [{ verdict: 'allow', write: '/**' }] });
const writing = (policy, path) => policy.decide({ kind: 'write', path }, { mode: 'auto' }).verdict;

test.each(['agent.json', '[id]*.json', '{a,b}.json', '!a(b).json', '~', 'a\\b '])(
  'the file %j protects itself',
  (name) => {
    const root = folder();
    writeFileSync(join(root, name), allowAll);
    const policy = loadPolicy(join(root, name), { root, trusted: true });
    expect([writing(policy, `./${name}`), writing(policy, 'other.json')]).toEqual(['ask', 'allow']);
  },
);

test('where a link leads is protected too, also in a root that is reached through a link', () => {
  const top = folder();
  mkdirSync(join(top, 'real'));
  writeFileSync(join(top, 'real/rules.json'), allowAll);
  symlinkSync('real', join(top, 'root'));
  symlinkSync('real/rules.json', join(top, 'link.json'));
  const policy = loadPolicy(join(top, 'link.json'), { root: join(top, 'root'), trusted: true });
  expect(['rules.json', '../link.json', '../real/rules.json'].map((path) => writing(policy, path))).toEqual([
    'ask',
    'ask',
    'ask',
  ]);
});

test('names the cause where there is no text to read', () => {
  const root = folder();
  writeFileSync(join(root, 'wide.json'), Buffer.from('\ufeff{}', 'utf16le'));
  const load = (name) => () => loadPolicy(join(root, name), { root, trusted: true, name });
  expect(load('wide.json')).toThrow('wide.json: the file is not UTF-8. Save it as UTF-8.');
  expect(load('none.json')).toThrow('none.json: there is no such file');
  expect(load('.')).toThrow('EISDIR');
});

test('stops reading a file that has no size and no end', () => {
  const root = folder();
  execFileSync('mkfifo', ['pipe'], { cwd: root });
  const writer = spawn('bash', ['-c', 'exec yes >pipe'], { cwd: root, stdio: 'ignore' });
  onTestFinished(() => writer.kill());
  expect(() => loadPolicy(join(root, 'pipe'), { root, trusted: false })).toThrow('larger than 8388608 bytes');
});
