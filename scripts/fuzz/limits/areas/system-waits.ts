// Waits for the disk, a database and other programs. Every size is a number of seconds.
import { existsSync, writeFileSync } from 'node:fs';
import { type Conversation, createGate, memoryWorkspace } from 'countersign';
import { nodeWorkspace, runCommand } from 'countersign/node';
import { type PostgresPool, postgresStore, sqliteStore } from 'countersign/sql';
import Database from 'libsql';
import { messageOf } from '../../../../src/core/errors.js';
import { askGit } from '../../../../src/proposals/workspace/git.node.js';
import { helperPath } from '../../../../src/proposals/workspace/journal.node.js';
import { abandon, newCommitId } from '../../../../src/proposals/workspace/owner.node.js';
import { inFolder, type Limits, outcome, policy, root } from '../limit.js';
import { after, MINUTE, wait } from '../wait.js';

/** A conversation in a project whose folder `slow` takes a while to list. */
function onSlowDisk(seconds: number): Conversation {
  const workspace = memoryWorkspace({ 'slow/a': 'text' }, { root });
  const entries: typeof workspace.entries = async (path) =>
    after(path.endsWith('slow') ? seconds : 0, await workspace.entries(path));
  return createGate({ policy, workspace: { ...workspace, entries } }).conversation({ mode: 'auto' });
}

const writeBesideLock = (seconds: number): Promise<unknown> =>
  inFolder(async (folder) => {
    const id = newCommitId();
    writeFileSync(helperPath(folder, id, 'lock'), '');
    void after(seconds, id).then(abandon);
    const file = { path: 'a', base: null, bytes: new Uint8Array() };
    return outcome(nodeWorkspace(folder).commit([file]));
  });

const writeToBusyDatabase = (seconds: number): Promise<unknown> =>
  inFolder(async (folder) => {
    const [ours, theirs] = [new Database(`${folder}/db`, { timeout: 0 }), new Database(`${folder}/db`)];
    const store = sqliteStore(ours);
    const write = () => store.commit({ scope: '', audit: [{ type: 'test', at: 0 }] }).then(Boolean, messageOf);
    await write();
    theirs.exec('BEGIN IMMEDIATE');
    void after(seconds, 'COMMIT').then((sql) => theirs.exec(sql));
    return write();
  });

function readFromFullPool(seconds: number): Promise<unknown> {
  const connect = () => after(seconds, null).then(() => Promise.reject(new Error('The pool has answered.')));
  const pool: PostgresPool = { connect, on() {}, totalCount: 1 };
  return postgresStore(pool).get({ kind: 'a', scope: '', id: 'a' }).catch(messageOf);
}

/** Runs a command that ends when it is told to, after a while. */
const runFor = (seconds: number): Promise<unknown> =>
  inFolder(async (cwd) => {
    const running = runCommand({ kind: 'shell', command: 'until [ -e end ]; do sleep 0.01; done', cwd });
    void after(seconds, `${cwd}/end`).then((path) => existsSync(cwd) && writeFileSync(path, ''));
    return running;
  });

const WALK = /Stopped after 10 seconds/;

export const LIMITS: Limits = {
  'a listing': wait(10, ['docs/files.md', '`limit`; 10 seconds'], WALK, (seconds) =>
    onSlowDisk(seconds).list('.', { recursive: true }),
  ),
  'a search': wait(10, ['docs/files.md', '16 MiB; 10 seconds'], WALK, (seconds) =>
    onSlowDisk(seconds).search({ query: 'text' }),
  ),
  "another process's lock": wait(40, ['docs/files.md', 'lock | 40 seconds'], /kept the folder/, writeBesideLock),
  'a busy SQLite database': wait(30, ['docs/stores.md', 'up to 30 seconds'], /locked/, writeToBusyDatabase),
  'a read from PostgreSQL': wait(10, ['docs/stores.md', 'within 10 seconds'], /10000 ms/, readFromFullPool),
  'a command': wait(10 * MINUTE, ['docs/limits.md', 'after 10 minutes'], /"timedOut":true/, runFor),
  // Node times a child process by a timer of its own, so these seconds are real.
  'a question to git': {
    most: 10,
    real: 1,
    largest: 12,
    stated: ['docs/shell.md', 'have 10 seconds each'],
    refusal: /undefined/,
    send: (seconds) => inFolder((folder) => askGit(folder, ['-c', `alias.wait=!sleep ${seconds}`, 'wait'])),
  },
};
