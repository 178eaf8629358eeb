import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import * as z from 'zod';

const sessionSchema = z.object({
  /** The origins that the user confirmed. */
  confirmed: z.array(z.string()),
  /** What was said, and nothing that a tool gave. */
  history: z.array(z.object({ role: z.enum(['user', 'assistant']), content: z.string() })),
});
export type Session = z.output<typeof sessionSchema>;

const MAX_MESSAGES = 120;

export function loadSession(file: string): Session {
  if (!existsSync(file)) return { confirmed: [], history: [] };
  try {
    return sessionSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch (cause) {
    throw new Error(`${file} is not a saved session. Repair it, or move it away to start afresh.`, { cause });
  }
}

export function saveSession(file: string, session: Session): void {
  session.history = session.history.slice(-MAX_MESSAGES);
  writeFileSync(`${file}.new`, JSON.stringify(session, null, 2), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}
