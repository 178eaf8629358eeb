// What the stories of the four products share. No host imports it.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Result, showInvisible } from 'countersign';

/** Whether a person is there to decide. */
export const hasTerminal = process.stdin.isTTY && process.stderr.isTTY;

/** A folder that goes when the process does, also on Ctrl-C at a prompt. */
export function storyFolder(name: string): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), `countersign-${name}-`)));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true })).on('SIGINT', () => process.exit(130));
  return folder;
}

export const heading = (text: string): void => console.log(`\n== ${text}`);

/** Prints what was tried, and how it ended. */
export function say(what: string, outcome: unknown): void {
  const text = typeof outcome === 'string' ? outcome : JSON.stringify(outcome);
  console.log(showInvisible(`  ${what}\n${text.replace(/^/gm, '    ')}`));
}

/** Prints a result, and gives whether it went well. */
export function report(what: string, result: Result<{ value?: unknown }, string>): boolean {
  say(what, result.ok ? (result.value ?? 'done') : `${result.code}: ${result.message}`);
  return result.ok;
}
