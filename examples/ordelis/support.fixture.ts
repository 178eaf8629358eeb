import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Makes files, and folders for names that end in a slash, that go away with the test. Gives a function for their paths. */
export function tree(entries: Record<string, string> = {}) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'ordelis-')));
  onTestFinished(() => rmSync(top, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(entries)) {
    const path = join(top, name);
    mkdirSync(name.endsWith('/') ? path : dirname(path), { recursive: true, mode: 0o700 });
    if (!name.endsWith('/')) writeFileSync(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
  return (name = '.') => join(top, name);
}

/** `true`, or the refusal's code. */
export const outcome = (result) => result.ok || result.code;

/** A promise that the test settles. */
export function deferred() {
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}
