import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { onTestFinished } from 'vitest';
import { dispatch } from './dispatch.js';

/** A throwaway repository that holds these files. An object is written as JSON. */
export function project(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'countersign-cli-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  mkdirSync(join(root, '.git'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(
      join(root, name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  return root;
}

/** Runs a command line in this process. `stdin` is a list of chunks. */
export async function cli(cwd, argv, { stdin = [], env = {} } = {}) {
  const [out, err] = [[], []];
  const into = (chunks) => new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) });
  const input = Readable.from(stdin.map((chunk) => Buffer.from(chunk)));
  const code = await dispatch(argv, { stdin: input, stdout: into(out), stderr: into(err), env, cwd: () => cwd });
  const bytes = Buffer.concat(out);
  return {
    code,
    bytes,
    stdout: bytes.toString(),
    stderr: Buffer.concat(err).toString(),
    json: () => JSON.parse(bytes.toString()),
  };
}
