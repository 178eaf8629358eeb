import type { Effect } from '../effect.js';
import { listOf, type Prerequisite } from '../rule.js';
import { isName, valuesAt } from './fields.js';
import type { Objection } from './totals.js';

/**
 * The values of an input that a prerequisite compares: a list for each item, if one field is a list. They are compared
 * as text, since one tool may take the order 1042 and another "1042".
 */
function comparedValues({ same = [] }: Prerequisite, input: unknown): string[][] | undefined {
  const fields = listOf(same).map((field) => valuesAt(input, field));
  if (!fields.every((values) => values.length > 0 && values.every(isName))) return undefined;
  const names = fields.map((values) => values.map(String));
  return names.length === 1 ? (names[0] as string[]).map((value) => [value]) : [names.flat()];
}

/**
 * The facts that a successful call with this input makes true, and that a later call with this input needs.
 * `undefined` means that the input lacks a field, so that no earlier call can have had the same value.
 */
export function prerequisiteFacts(prerequisite: Prerequisite, input: unknown): string[] | undefined {
  const { tool, same = [] } = prerequisite;
  return comparedValues(prerequisite, input)?.map((values) =>
    JSON.stringify(['succeeded', tool, listOf(same), values]),
  );
}

/** If an effect's prerequisite is not met: why not, for a person, and what to do, for the model. */
export function missingPrerequisite(
  prerequisite: Prerequisite,
  effect: Effect,
  knows: (fact: string) => boolean,
): Objection | undefined {
  const input = effect.kind === 'tool' ? effect.input : undefined;
  const facts = prerequisiteFacts(prerequisite, input);
  const missing = facts?.map(knows).indexOf(false) ?? 0;
  if (missing < 0) return undefined;
  const { tool, same = [] } = prerequisite;
  const values = comparedValues(prerequisite, input)?.[missing];
  const fields = listOf(same).join(' and ');
  const which = fields && ` with ${values ? `the ${fields} ${values.join(', ')}` : `the same ${fields}`}`;
  return {
    note: `No call of ${tool}${which} has succeeded in this conversation.`,
    remedy: `Call ${tool}${which} first, then try again.`,
  };
}
