import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../docs/pages.js';
import { install, run } from './project.fixture.js';

async function pack(scratch) {
  // A copy, so that edits count before they are committed, and the checkout's own dist/ is left alone.
  const repository = join(scratch, 'countersign');
  const files = await run(ROOT, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0').filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(repository, file));
  const git = (...args) =>
    run(repository, ['git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args]);
  await git('init');
  await git('add', '--all');
  await git('commit', '--no-gpg-sign', '--message=Copy the checkout');

  symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  const printed = await run(repository, ['npm', 'pack']);
  const tarball = join(repository, printed.trim().split('\n').at(-1));
  return { scratch, repository, tarball, installed: await install(scratch, tarball) };
}

/** Packs the library once, outside the checkout. Tests get the paths from `inject('packed')`. */
export default async function setup({ provide }) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'countersign-package-')));
  const remove = () => rmSync(scratch, { recursive: true, force: true });
  try {
    provide('packed', await pack(scratch));
  } catch (error) {
    remove();
    throw error;
  }
  return remove;
}
