import { sha256 } from '../../core/digest.js';
import { isPlainObject } from '../../core/json.js';
import type { Effect } from '../effect.js';
import { type Limit, type NetRule, type Rule, type ToolRule, targetOf } from '../rule.js';
import { type Amount, amountOf, showAmount } from './amount.js';
import { isName, valuesAt } from './fields.js';
import type { Count, History } from './history.js';

const identities = new WeakMap<Rule, string>();

/** A JSON replacer that gives a predicate as its source, and a condition's fields in one order. */
function asWritten(_: string, value: unknown): unknown {
  if (isPlainObject(value)) return Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return typeof value === 'function' ? String(value) : value;
}

/** All that decides which calls a rule counts, and how. Its limit, verdict and place in the list are no part of it. */
export function identityOf(rule: Rule): string {
  let identity = identities.get(rule);
  if (identity === undefined) {
    const { kind, patterns } = targetOf(rule);
    const { when, except, methods } = rule as ToolRule & NetRule;
    const { sum, per, withinMs } = rule.over as Limit;
    const parts = [kind, patterns.toSorted(), when, except, methods, sum, per, withinMs];
    identity = sha256(JSON.stringify(parts, asWritten));
    identities.set(rule, identity);
  }
  return identity;
}

const UNITS = [
  [86_400_000, 'day'],
  [3_600_000, 'hour'],
  [60_000, 'minute'],
  [1000, 'second'],
  [1, 'millisecond'],
] as const;

function periodOf({ withinMs, in: place }: Limit): string {
  const where = place === 'conversation' ? ' in this conversation' : '';
  if (withinMs === undefined) return where;
  if (withinMs === 86_400_000) return `${where} in the last 24 hours`;
  const [size, unit] = UNITS.find(([size]) => withinMs % size === 0) as (typeof UNITS)[number];
  return `${where} in the last ${withinMs === size ? unit : `${withinMs / size} ${unit}s`}`;
}

/** A pattern means little to a person, so the call at hand stands as an example of what it matches. */
function exampleOf(effect: Effect): string {
  if (effect.kind === 'tool') return `tools such as ${effect.name}`;
  if (effect.kind === 'run') return 'commands such as this one';
  return effect.kind === 'net'
    ? `hosts such as ${effect.host ?? 'this one'}`
    : `files such as ${effect.path ?? 'this one'}`;
}

/** What is counted, in the words of a person: "the refund amount for c1". */
function subjectOf(rule: Rule, effect: Effect, owner: string | undefined): string {
  const { sum } = rule.over as Limit;
  const names = targetOf(rule).patterns.map((pattern) => pattern.replace(/ \*$/, ''));
  const isPattern = names.some((name) => /[*?[{]/.test(name));
  const name = isPattern ? exampleOf(effect) : names.join(', ');
  const counted = {
    tool: isPattern ? `calls of ${name}` : `${name} calls`,
    run: `runs of ${name}`,
    net: `requests to ${name}`,
    read: `reads of ${name}`,
    write: `changes to ${name}`,
  };
  const total = isPattern ? `the total ${sum} of ${name}` : `the total ${name} ${sum}`;
  return `${sum === undefined ? `the number of ${counted[effect.kind]}` : total}${owner === undefined ? '' : ` for ${owner}`}`;
}

/** A tool may well pay out "900", so text that spells a number counts, although it also makes the rule match. */
function sumOf(values: readonly unknown[]): Amount {
  const numbers = values.map((value) => (typeof value === 'string' ? Number(value) : value)).filter(Number.isFinite);
  return numbers.reduce<Amount>((sum, value) => sum + amountOf(value as number), 0n);
}

/** Why a rule that depends on earlier calls matches, for a person, and what to do about it, for the model. */
export interface Objection {
  readonly note: string;
  readonly remedy: string;
}

const WITHIN_LIMIT =
  'Do not split it into smaller calls. Stay within the limit, or tell the user that it has been reached.';

/** What the effects of one call add to each total, by its key. */
export type Counts = Map<string, Count & { readonly by?: Effect }>;

/**
 * Counts an effect that an `over` rule matches. If that takes the total past the limit, or might, it says
 * so. Each program and request of a call counts, while all its files count as one.
 */
export function countAgainst(rule: Rule, effect: Effect, history: History, counts: Counts): Objection | undefined {
  const limit = rule.over as Limit;
  const { sum, per, max, withinMs } = limit;
  const input = effect.kind === 'tool' ? effect.input : undefined;
  const [owner, ...others] = per === undefined ? [] : valuesAt(input, per);
  const hasOwner = isName(owner) && others.length === 0;
  const unchecked = (fault: string, needed: string): Objection => ({
    note: `${fault}, so the limit of ${max} cannot be checked.`,
    remedy: `A call of this kind should give ${needed}.`,
  });
  if (per !== undefined && !hasOwner) return unchecked(`This has no single ${per}`, `exactly one ${per}`);
  const amounts = sum === undefined ? [1] : valuesAt(input, sum);
  const amount = sumOf(amounts);

  // A tool may well take "C1 " for "c1", so another spelling must not start another total.
  const place = limit.in ?? 'scope';
  const key = `${identityOf(rule)} ${place} ${hasOwner ? String(owner).trim().toLowerCase() : ''}`;
  const earlier = counts.get(key);
  const isCounted = earlier !== undefined && (earlier.by === effect || 'path' in effect);
  const count = isCounted
    ? earlier
    : { key, in: place, withinMs, amount: amount + (earlier?.amount ?? 0n), by: effect };
  counts.set(key, count);

  const before = history.totalOf(count);
  if (!amounts.every(Number.isFinite))
    return unchecked(`Its ${sum} is missing or not a number`, `its ${sum} as a number`);
  if (before !== undefined && before + count.amount <= amountOf(max)) return undefined;
  const subject = subjectOf(rule, count.by ?? effect, hasOwner ? String(owner) : undefined) + periodOf(limit);
  const state =
    before === undefined
      ? `The record of ${subject} cannot be trusted`
      : `This brings ${subject} to ${showAmount(before + count.amount)}`;
  return { note: `${state}; the limit is ${max}.`, remedy: WITHIN_LIMIT };
}
