import { readFileSync, statSync } from 'node:fs';
import { terminalApprover } from 'countersign/node';
import { type Call, Host } from './host.js';
import { perform } from './transcript.js';

/** Reads every call before any runs, so that a slip in the last line does not leave the job half done. */
function readCalls(file: string): Call[] {
  const lines = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)).split(/\r\n?|\n/);
  return lines.flatMap((line, index) => {
    if (line.trim() === '') return [];
    try {
      const call = JSON.parse(line);
      if (typeof call?.kind !== 'string') throw new Error('it has no "kind"');
      return [call];
    } catch (error) {
      const example = '{"kind": "read", "path": "README.md"}';
      throw new Error(
        `${file}:${index + 1} is not a call (${(error as Error).message}). Put one on each line, such as ${example}.`,
      );
    }
  });
}

/** Puts a list of calls through the gate, against a real folder. Only a person at a terminal can approve one. */
export async function replay(root: string, file: string, mode: string): Promise<void> {
  if (!statSync(root).isDirectory()) throw new Error(`${root} is not a folder.`);
  const calls = readCalls(file);
  const host = new Host(root, mode, terminalApprover());
  const outcomes = [];
  for (const call of calls) outcomes.push(await perform(host, call));
  const done = outcomes.filter(({ ok }) => ok).length;
  const unasked = outcomes.filter((outcome) => !outcome.ok && outcome.code === 'pending').length;
  console.log(
    `\n${done} of ${calls.length} calls ran.${unasked > 0 ? ` ${unasked} needed approval, which takes a terminal.` : ''}`,
  );
}
