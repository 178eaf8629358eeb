import type { Effect } from '../effect.js';
import { listOf, type Mark } from '../rule.js';
import type { Match } from '../rule-set.js';
import { type History, remembers } from './history.js';
import { missingPrerequisite } from './prerequisites.js';
import { type Counts, countAgainst } from './totals.js';

const MARK_WORDS: Readonly<Record<Mark, string>> = { untrusted: 'untrusted text', private: 'private data' };

/** A match whose conditions on history all hold, with the sentences that say so. Nothing if one of them does not. */
function withHistory(match: Match, effect: Effect, history: History, counts: Counts): Match | undefined {
  const { rule } = match.value;
  // A call is counted whatever the rule's other conditions on history say.
  const over = rule.over && countAgainst(rule, effect, history, counts);
  // A call that passes a limit all by itself does so whatever came before.
  if (history.isUnknown && (over === undefined || rule.without || rule.marked))
    return { ...match, sure: false, note: 'It depends on earlier calls, which are not recorded here.' };
  if (rule.over && over === undefined) return undefined;
  const marks = listOf(rule.marked ?? []) as readonly Mark[];
  if (marks.some((mark) => history.marks[mark] === undefined)) return undefined;
  const without = rule.without && missingPrerequisite(rule.without, effect, (fact) => history.knows(fact));
  if (rule.without && without === undefined) return undefined;
  const read = marks.map((mark) => `${MARK_WORDS[mark]} from ${history.marks[mark]}`).join(' and ');
  const note = [over?.note, without?.note, read && `This conversation has read ${read}.`].filter(Boolean).join(' ');
  const remedy = (without ?? over)?.remedy ?? 'Tell the user, who can do it themselves or start a new conversation.';
  return { ...match, note, remedy };
}

/** Of the `ask` and `deny` rules that match an effect, leaves out those whose conditions on history do not hold. */
export function applyHistory(matches: Match[], effect: Effect, history: History, counts: Counts): Match[] | undefined {
  const held = matches
    .map((match) =>
      match.error === undefined && remembers(match.value.rule) ? withHistory(match, effect, history, counts) : match,
    )
    .filter((match) => match !== undefined);
  return held.length > 0 ? held : undefined;
}
