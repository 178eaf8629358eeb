import { type Result, showInvisible } from 'countersign';

export function heading(text: string): void {
  console.log(`\n== ${text}`);
}

/** Prints what was tried and how it went, and gives whether it went well. */
export function report(what: string, result: Result<{ value?: unknown }, string>): boolean {
  const outcome = result.ok ? (JSON.stringify(result.value) ?? 'done') : `${result.code}: ${result.message}`;
  console.log(showInvisible(`  ${what}\n    ${outcome}`));
  return result.ok;
}
