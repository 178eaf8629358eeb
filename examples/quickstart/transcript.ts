import { redact, showInvisible } from 'countersign';
import type { Call, Host, Outcome } from './host.js';

const MAX_LINES = 12;

/** Files and commands can hold terminal controls, and a call can hold a secret. */
const safe = (text: string): string => showInvisible(redact(text).text.replaceAll('\r\n', '\n'));

/** Puts a call through the host, and prints it with its outcome. */
export async function perform(host: Host, call: Call): Promise<Outcome> {
  const asked = safe(JSON.stringify(call));
  console.log(
    `\n${call.kind === 'revert' ? 'user ' : 'agent'} > ${asked.length > 200 ? `${asked.slice(0, 200)}…` : asked}`,
  );
  const outcome = await host.call(call);
  const lines = safe(outcome.ok ? outcome.text : outcome.message)
    .trimEnd()
    .split('\n');
  const shown =
    lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES), `… and ${lines.length - MAX_LINES} more lines`] : lines;
  console.log(
    `gate  > ${outcome.ok ? 'ok' : `refused (${outcome.code})`}\n${shown.map((line) => `        ${line}`).join('\n')}`,
  );
  return outcome;
}
