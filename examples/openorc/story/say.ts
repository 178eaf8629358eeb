import { showInvisible } from 'countersign';

export const heading = (text: string): void => console.log(`\n== ${text}`);

/** Prints who did what, and how it ended. */
export function say(what: string, outcome: unknown): void {
  const text = typeof outcome === 'string' ? outcome : JSON.stringify(outcome);
  console.log(showInvisible(`${what}\n${text.replace(/^/gm, '    ')}`));
}
