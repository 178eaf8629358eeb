import { showInvisible } from 'countersign';
import type { Orca, OrcaOptions } from './orca.js';
import type { Outcome } from './project.js';

export const say = (who: string, text: string): void => console.log(`${who.padEnd(5)} > ${showInvisible(text)}`);

export function sayOutcome(outcome: Outcome): void {
  if (!outcome.ok) say('gate', `refused (${outcome.code}): ${outcome.message}`);
  else say('gate', 'verdict' in outcome ? `ok, verdict: ${outcome.verdict}` : 'ok');
}

export const sayCall: OrcaOptions['onCall'] = (call, outcome) => {
  say('tool', `${call.name} ${call.arguments.length > 90 ? `${call.arguments.slice(0, 90)}…` : call.arguments}`);
  sayOutcome(outcome);
};

/** Runs a turn and prints it. Gives whether it was completed. */
export async function talk(orca: Orca, prompt: string): Promise<boolean> {
  say('you', prompt);
  const turn = await orca.ask(prompt);
  if (!turn.ok) sayOutcome(turn);
  else for (const text of [...turn.warnings, turn.text]) say('orca', text);
  return turn.ok;
}
