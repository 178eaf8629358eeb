import { leftToSandbox, namesPlace } from './confined.js';
import { isRecursiveDelete, meansDelete } from './deletes.js';
import type { Effect, PathEffect, RunEffect } from './effect.js';
import { unknownDestination } from './history/destinations.js';
import { NO_HISTORY, remembers } from './history/history.js';
import { applyHistory } from './history/match.js';
import type { Counts } from './history/totals.js';
import { type Mode, type Row, stricterRow } from './modes.js';
import type { Paths } from './paths.js';
import type { Match, MatchContext, NamedRule, Rules } from './rule-set.js';
import { spellsOut } from './spells-out.js';
import type { ToolFlow } from './tool.js';
import { isStricter, type Verdict } from './verdict.js';

/** Why an effect has its verdict. */
export type Cause = 'mode' | 'rule' | 'doubt' | 'owner_rule' | 'error' | 'no_root' | 'sandbox' | 'destination';

/** The verdict on one effect, with all that its explanation will need. */
export interface Finding {
  readonly mode: Mode;
  verdict: Verdict;
  cause: Cause;
  /** The row of the mode's table that applies; none for a program or tool that is judged by its effects. */
  row: Row | undefined;
  /** The rule that decided, or the list entry that picked the row. */
  match: Match | undefined;
  /** Every `ask` and `deny` rule and list entry that matches, or might. */
  readonly tightening: readonly Match[] | undefined;
  /** The `allow` rules that match, where they were needed. */
  loosening: readonly Match[] | undefined;
  /** If it sends to a destination that nobody vouched for: the sentence that says so. */
  destination?: string | undefined;
  /** If an `over` rule counts it: what the whole call adds to each total. */
  counts?: Counts | undefined;
}

/** What judging depends on. */
export interface JudgingInput {
  readonly paths: Paths;
  readonly mode: Mode;
  /** The policy's rules, then any that a conversation or its grants add. */
  readonly rules: readonly Rules[];
  readonly context: MatchContext;
  readonly flows: ReadonlyMap<string, ToolFlow>;
  /** What the effects that were judged so far add to each total. */
  counts?: Counts;
}

function pathRow(effect: PathEffect, { paths, mode }: JudgingInput): Row {
  const inside = effect.path !== null && paths.isInside(effect.path);
  if (effect.kind === 'read') return inside ? 'readInside' : 'readOutside';
  const row = inside ? 'writeInside' : 'writeOutside';
  return isRecursiveDelete(effect) ? stricterRow(mode, 'deleteTree', row) : row;
}

/** The row of the mode's table that applies to an effect, and that an `allow` rule can override. */
function ordinaryRow(effect: Effect, input: JudgingInput): Row | undefined {
  switch (effect.kind) {
    case 'run':
      if (effect.status !== 'unknown' && effect.status !== 'unreadable') return undefined;
      return input.context.confined ? 'confined' : 'unknown';
    case 'tool':
      return effect.declared ? undefined : 'unknown';
    case 'net':
      return effect.changes ? 'netChange' : 'netRead';
    default:
      return pathRow(effect, input);
  }
}

/** The row that holds whatever an `allow` rule says. */
function unliftableRow(effect: Effect, listed: Match | undefined): Row | undefined {
  switch (effect.kind) {
    case 'run':
      if (effect.status === 'unreadable') return 'unreadable';
      if (effect.status === 'destructive') return 'destructiveGit';
      return effect.printsSecrets ? 'readSecret' : undefined;
    case 'read':
      return effect.path === null || (listed && !effect.namesOnly) ? 'readSecret' : undefined;
    case 'write': {
      // Deleting the root takes `.git` with it.
      const everything = effect.path === '.' && effect.deletes && effect.tree && !effect.tree.include;
      return effect.path === null || everything || effect.unseen || (listed && !effect.gitData)
        ? 'writeProtected'
        : undefined;
    }
    default:
      return undefined;
  }
}

/** Picks among equally good rules by id, so that the order of the rules does not even change the reason given. */
function precedes(a: NamedRule, b: NamedRule): boolean {
  return a.id < b.id;
}

/** The `allow` rule that lifts a default. A plain deny yields only to one that names the mode. */
function lifting(matches: readonly Match[] | undefined, verdict: Verdict): Match | undefined {
  let best: Match | undefined;
  if (matches === undefined) return best;
  for (const match of matches) {
    if (!match.sure || (verdict === 'deny' && match.value.rule.modes === undefined)) continue;
    if (best === undefined || precedes(match.value, best.value)) best = match;
  }
  return best;
}

function decideBy(finding: Finding, verdict: Verdict, cause: Cause, match: Match | undefined): void {
  finding.verdict = verdict;
  finding.cause = cause;
  finding.match = match;
}

/** Applies the `ask` and `deny` rules, and any rule whose predicate failed. */
function tighten(finding: Finding, matches: readonly Match[] | undefined): void {
  if (matches === undefined) return;
  for (const match of matches) {
    const { rule, list } = match.value;
    if (match.error === undefined && (list || rule.verdict === 'allow')) continue;
    const verdict = match.error !== undefined ? 'deny' : match.sure ? rule.verdict : 'ask';
    // On a tie a rule explains more than a default does, and one that is sure more than one that is not.
    const tie =
      verdict === finding.verdict &&
      (finding.cause === 'mode' || finding.cause === 'sandbox'
        ? match.sure
        : match.sure && (finding.cause === 'doubt' || precedes(match.value, (finding.match as Match).value)));
    if (tie || isStricter(verdict, finding.verdict)) {
      decideBy(finding, verdict, match.error !== undefined ? 'error' : match.sure ? 'rule' : 'doubt', match);
    }
  }
}

function allowRules(effect: Effect, { rules, context }: JudgingInput): Match[] | undefined {
  let found: Match[] | undefined;
  for (const set of rules) found = set.loosening.match(effect, context, found);
  return found;
}

/** Whether an `allow` for the program or tool behind an effect may stand in for the mode's default. */
function ownerMayCover(effect: Effect, paths: Paths): boolean {
  if (effect.kind === 'read' || effect.kind === 'write') return effect.path !== null && paths.isInside(effect.path);
  // Where `git fetch` connects cannot be told, and allowing the command is meant to cover just that.
  return effect.kind === 'net' || (effect.kind === 'run' && !effect.altered);
}

/** Applies the row `irreversible`, which only an `allow` rule that spells out the command lifts. */
function holdIrreversible(finding: Finding, effect: RunEffect, { mode, paths, context }: JudgingInput): void {
  if (mode.irreversible === 'allow') return;
  const floor = mode.irreversible === 'ask' ? 'ask' : 'deny';
  const exact = finding.loosening?.filter(({ value }) => spellsOut(value.rule, effect, paths, context));
  const lifted = mode.irreversible === 'never' ? undefined : lifting(exact, floor);
  if (lifted) {
    if (finding.verdict === 'allow') decideBy(finding, 'allow', 'rule', lifted);
  } else if (!isStricter(finding.verdict, floor)) {
    finding.row = 'irreversible';
    decideBy(finding, floor, 'mode', undefined);
  }
}

/**
 * Adds the `ask` and `deny` rules that match a command which a program's arguments may start. Only a command right
 * after `--` is sure to be one.
 */
function matchInnerCommands(effect: RunEffect, { rules, context }: JudgingInput, found?: Match[]): Match[] | undefined {
  for (const argv of effect.mayRun ?? []) {
    for (const { tightening } of rules) {
      const matches = tightening.match({ kind: 'run', argv, status: 'unknown' }, context);
      if (matches === undefined) continue;
      // A rule may except the runner itself, as in "deny everything except `pytest *`".
      const unexcepted = tightening.match({ ...effect, like: [argv] }, context)?.map(({ value }) => value);
      const followsSeparator = effect.argv.at(-argv.length - 1) === '--';
      for (const { value, sure } of matches)
        if (unexcepted?.includes(value)) found = [...(found ?? []), { value, sure: sure && followsSeparator }];
    }
  }
  return found;
}

/** The `allow` rules that count for an effect. Permission to write does not include recursive deletes, unless git ignores what they take. */
function applicable(
  effect: Effect,
  { loosening, mode }: Finding,
  ownerAllows: readonly Match[] | undefined,
): readonly Match[] | undefined {
  if (effect.kind !== 'write' || !isRecursiveDelete(effect) || effect.ignored) return loosening;
  if (mode.deleteTree === 'allow' || ownerAllows?.some((match) => match.sure)) return loosening;
  return loosening?.filter(({ value: { rule } }) => 'deletes' in rule && rule.deletes);
}

/** Makes a finding at least as strict as a row that no `allow` rule lifts. */
function holdToRow(finding: Finding, row: Row, listed?: Match): void {
  const floor = finding.mode[row] === 'ask' ? 'ask' : 'deny';
  if (isStricter(finding.verdict, floor)) return;
  finding.row = row;
  decideBy(finding, floor, 'mode', listed);
}

/** Applies the row `unconfined`, which only an `allow` rule that says `unconfined: true` lifts. */
function holdUnconfined(finding: Finding, { altered }: RunEffect): void {
  const setting = finding.mode.unconfined;
  const saysSo = finding.loosening?.filter(({ value: { rule } }) => 'unconfined' in rule && rule.unconfined);
  if (setting === 'never' || altered || !lifting(saysSo, setting)) holdToRow(finding, 'unconfined');
}

/** Judges one effect. `ownerAllows` are the `allow` rules of the program or tool that causes it. */
function judgeEffect(effect: Effect, input: JudgingInput, ownerAllows?: readonly Match[]): Finding {
  const { mode, paths } = input;
  const left = input.context.confined ? leftToSandbox(effect, paths, input.context) : undefined;
  let tightening: Match[] | undefined;
  if (left !== 'all')
    for (const set of input.rules) tightening = set.tightening.match(effect, input.context, tightening);
  if (left === 'unless-named') tightening = tightening?.filter(({ value }) => namesPlace(value));
  if (effect.kind === 'run' && effect.mayRun) tightening = matchInnerCommands(effect, input, tightening);
  const { history = NO_HISTORY } = input.context;
  let counts: Counts | undefined;
  if (tightening?.some(({ value }) => remembers(value.rule))) {
    // A write that is held back is counted when it is applied.
    counts = left && effect.kind === 'write' ? undefined : (input.counts ?? new Map());
    input.counts ??= counts;
    tightening = applyHistory(tightening, effect, history, counts ?? new Map());
  }
  const row = left ? undefined : ordinaryRow(effect, input);
  const setting = row === undefined ? 'allow' : mode[row];
  const verdict = setting === 'never' ? 'deny' : setting;
  const finding: Finding = { mode, verdict, cause: 'mode', row, match: undefined, tightening, loosening: undefined };
  if (paths.root === undefined && (effect.kind === 'read' || effect.kind === 'write')) {
    decideBy(finding, 'deny', 'no_root', undefined);
    return finding;
  }

  if (counts) finding.counts = counts;
  if (left) finding.cause = 'sandbox';

  const liftable = setting === 'ask' || setting === 'deny';
  // Those of a program or tool are needed in any case: they cover its effects, and a failed predicate denies.
  if (liftable || effect.kind === 'run' || effect.kind === 'tool') finding.loosening = allowRules(effect, input);
  if (liftable) {
    const own = lifting(applicable(effect, finding, ownerAllows), verdict);
    const byOwner =
      own === undefined && ownerAllows && ownerMayCover(effect, paths) ? lifting(ownerAllows, verdict) : undefined;
    if (own ?? byOwner) decideBy(finding, 'allow', own ? 'rule' : 'owner_rule', own ?? byOwner);
  }

  if (effect.kind === 'run' && effect.irreversible) holdIrreversible(finding, effect, input);

  // A write to a protected file is judged when it has been held back. A secret file is hidden, so it is decided now.
  const listed = tightening?.find(({ value: { list } }) => (left ? list === 'secret' : list !== undefined));
  const firm = left && !listed ? undefined : unliftableRow(effect, listed);
  const isContained = firm === 'unreadable' && row === 'confined' && setting === 'allow';
  if (firm !== undefined && setting !== 'never' && !isContained) holdToRow(finding, firm, listed);
  if (effect.kind === 'run' && effect.unconfined) holdUnconfined(finding, effect);
  tighten(finding, tightening);
  if (effect.kind === 'tool') tighten(finding, finding.loosening);
  const destination = history === NO_HISTORY ? undefined : unknownDestination(effect, input, history);
  if (destination !== undefined && finding.verdict !== 'deny') {
    finding.destination = destination;
    if (finding.verdict === 'allow') decideBy(finding, 'ask', 'destination', undefined);
  }
  return finding;
}

/** Judges each effect of an action. */
export function judgeEffects(effects: readonly Effect[], input: JudgingInput): Finding[] {
  if (effects.length === 1) return [judgeEffect(effects[0] as Effect, input)];
  const findings: Finding[] = new Array(effects.length);
  const ownerAllowsOf = (effect: Effect): readonly Match[] | undefined => {
    const owner = effect.of === undefined ? undefined : effects[effect.of];
    // A tool's rule covers a program that it runs. A program's rule never covers another: `xargs *` is not `rm *`.
    if (owner === undefined || (effect.kind === 'run' && owner.kind !== 'tool')) return undefined;
    let own = findingAt(effect.of as number).loosening;
    if (effect.kind === 'write' && effect.deletes && !effect.ignored)
      own = own?.filter(({ value }) => meansDelete(value.rule, owner));
    const inherited = owner.kind === 'run' && !owner.altered ? ownerAllowsOf(owner) : undefined;
    return own && inherited ? [...own, ...inherited] : (own ?? inherited);
  };
  const findingAt = (index: number): Finding => {
    const effect = effects[index] as Effect;
    findings[index] ??= judgeEffect(effect, input, ownerAllowsOf(effect));
    return findings[index];
  };
  for (let index = 0; index < effects.length; index++) findingAt(index);
  return findings;
}
