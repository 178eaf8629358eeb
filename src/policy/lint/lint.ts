import { describeRule } from '../compare/compare.js';
import { demandOf, gapOf } from '../compare/covers.js';
import { tightens } from '../compare/gap.js';
import { neighboursAmong } from '../compare/neighbours.js';
import { samplePaths } from '../compare/samples.js';
import { hasPredicate } from '../compare/tool-gap.js';
import type { Engine } from '../engine.js';
import { engineOf, type Policy } from '../policy.js';
import { type Rule, targetOf } from '../rule.js';
import type { NamedRule } from '../rule-set.js';
import { conditionMismatches, toolNameMismatches } from '../tool-rules.js';
import { isStricter } from '../verdict.js';
import { mistakenAbsolutePaths } from './absolute.js';
import { needlessExcept } from './except.js';
import { wrappedCommandProblem } from './wrapped.js';

/** A rule that does not do what its author must have meant. */
export interface LintFinding {
  /**
   * - `unreachable`: it has nothing to decide, whatever the other rules say.
   * - `shadowed`: stricter rules, or the secret and protected lists, override it wherever it matches.
   * - `redundant`: other rules already say the same.
   * - `misspelt`: a tool's name, a field, a value or a path is probably not the one that was meant.
   * - `needless-except`: its `except` does not change the verdict on what it names.
   */
  readonly kind: 'unreachable' | 'shadowed' | 'redundant' | 'misspelt' | 'needless-except';
  /** The rule's id. */
  readonly rule: string;
  /** The id of one rule or list that alone overrides or repeats it, where there is one. */
  readonly by?: string;
  /** The finding in a sentence, with the fix where there is one. */
  readonly message: string;
}

const nameOf = (subject: NamedRule): string => describeRule(subject).replace(/^r/, 'R');

/** Reports an `allow` each of whose patterns aims at a secret or protected file. */
function aimsAtList(subject: NamedRule, engine: Engine): LintFinding | undefined {
  const { kind, patterns } = targetOf(subject.rule);
  if (tightens(subject.rule) || (kind !== 'read' && kind !== 'write')) return undefined;
  const lists = patterns.map((pattern) => {
    const path = engine.paths.resolve(samplePaths(pattern, engine.paths)[0] as string);
    // Git's own data may be allowed, although `.git` is protected.
    if (kind === 'write' && /(?:^|\/)\.git(?:\/example)?$/.test(path ?? '')) return undefined;
    return engine.rules[0].tightening.match({ kind, path }, { mode: 'work' })?.find(({ value }) => value.list)?.value
      .id;
  });
  const [by] = lists;
  if (by === undefined || lists.includes(undefined)) return undefined;
  const message = `${nameOf(subject)} is shadowed by the list ${by}, which no allow rule lifts. Take the path off that list.`;
  return { kind: 'shadowed', rule: subject.id, by, message };
}

/** Reports an `allow` each of whose patterns names a wrapper, such as `timeout`, which never needs one. */
function aimsAtWrapper(subject: NamedRule, engine: Engine): LintFinding | undefined {
  const { kind, patterns } = targetOf(subject.rule);
  if (tightens(subject.rule) || kind !== 'run') return undefined;
  const problems = patterns.map((pattern) => wrappedCommandProblem(pattern, engine.readCommand));
  const [first] = problems;
  if (first === undefined || problems.includes(undefined)) return undefined;
  const message = `${nameOf(subject)} is unreachable: ${first.problem}. ${first.fix}`;
  return { kind: 'unreachable', rule: subject.id, message };
}

/** Claude Code writes "any arguments" as `:*`. Here that is part of a word, as in `npm run test:*`. */
const CLAUDE_WILDCARD = /^(?:[\w-]+|(?:git|gh|docker|kubectl|terraform|npm|cargo|pip) [a-z-]+|.* -[\w-]+):\*$/;

function foreignWildcards(rule: Rule): { problem: string; fix: string }[] {
  const { kind, patterns } = targetOf(rule);
  return patterns
    .filter((pattern) => kind === 'run' && CLAUDE_WILDCARD.test(pattern))
    .map((pattern) => ({
      problem: `${JSON.stringify(pattern)} matches only a word with a colon in it`,
      fix: `For any arguments, write ${JSON.stringify(pattern.replace(/:\*$/, ' *'))}.`,
    }));
}

function misspellings(subject: NamedRule, { tools, paths }: Engine): LintFinding[] {
  const mismatches = [
    ...toolNameMismatches(subject.rule, tools),
    ...conditionMismatches(subject.rule, tools),
    ...foreignWildcards(subject.rule),
    ...mistakenAbsolutePaths(subject.rule, paths),
  ];
  return mismatches.map(({ problem, fix }) => ({
    kind: 'misspelt',
    rule: subject.id,
    message: `${nameOf(subject)} may be misspelt: ${problem}. ${fix}`,
  }));
}

function whyUnreachable({ rule }: NamedRule, engine: Engine): string {
  const { kind } = targetOf(rule);
  if (engine.paths.root === undefined && (kind === 'read' || kind === 'write'))
    return 'the policy has no root, so every file is denied';
  const reasons = [
    tightens(rule) ? 'its modes never allow what it matches' : 'its modes already allow what it matches, or never can',
    ...(rule.except === undefined ? [] : ['its exceptions leave nothing']),
    ...('when' in rule ? ['no input meets its conditions'] : []),
  ];
  return reasons.join(', or ');
}

function examine(subject: NamedRule, others: readonly NamedRule[], engine: Engine): LintFinding | undefined {
  const { id, rule } = subject;
  const modes = [...engine.modes.values()];
  const addsNothingTo = (rules: readonly NamedRule[]): boolean =>
    modes.every((mode) => gapOf(subject, rules, mode, engine) === undefined);
  const stricter = others.filter((other) => isStricter(other.rule.verdict, rule.verdict));
  const { remindEveryMs } = demandOf(rule) ?? {};
  // A rule that reminds adds something to one that does not.
  const remindsAlike = (other: NamedRule): boolean =>
    remindEveryMs === undefined || demandOf(other.rule)?.remindEveryMs === remindEveryMs;
  const all = [...stricter, ...others.filter((other) => other.rule.verdict === rule.verdict && remindsAlike(other))];
  if (!addsNothingTo(all)) return undefined;

  const named = nameOf(subject);
  if (addsNothingTo([]))
    return { kind: 'unreachable', rule: id, message: `${named} is unreachable: ${whyUnreachable(subject, engine)}.` };
  const kind = addsNothingTo(stricter) ? 'shadowed' : 'redundant';
  const by = (kind === 'shadowed' ? stricter : all).find((other) => addsNothingTo([other]));
  const cause = by ? describeRule(by) : 'other rules together';
  const message =
    kind === 'shadowed'
      ? `${named} is shadowed by ${cause}: the strictest verdict wins.`
      : `${named} is redundant: it adds nothing to ${cause}.`;
  return { kind, rule: id, ...(by && { by: by.id }), message };
}

/**
 * Finds rules that can never decide anything, exceptions that change nothing, and names that are likely to be misspelt.
 * It may miss some. Of two rules that say the same, the later one is reported.
 * @example
 * ```ts
 * import { definePolicy } from 'countersign';
 * import { lintPolicy } from 'countersign/testing';
 *
 * const policy = definePolicy({
 *   root: '/project',
 *   rules: [{ verdict: 'deny', run: 'git push *' }, { verdict: 'allow', run: 'git push origin *' }],
 * });
 * for (const { message } of lintPolicy(policy)) console.log(message);
 * ```
 */
export function lintPolicy(policy: Policy): LintFinding[] {
  const engine = engineOf(policy);
  const neighboursOf = neighboursAmong(engine.named, engine.paths);
  const findings = new Map<NamedRule, LintFinding>();
  for (const subject of engine.named.toReversed()) {
    // A predicate that fails denies, so its rule always has something to decide.
    if (hasPredicate(subject.rule)) continue;
    const standing = neighboursOf(subject).filter((other) => other !== subject && !findings.has(other));
    const finding = aimsAtList(subject, engine) ?? aimsAtWrapper(subject, engine) ?? examine(subject, standing, engine);
    if (finding) findings.set(subject, finding);
  }
  // Each entry of either list has a rule on writing.
  const added = engine.listed.filter(({ builtIn, rule }) => !builtIn && 'write' in rule);
  const ofRules = engine.named.flatMap((subject): LintFinding[] => {
    const dead = findings.get(subject);
    const needless = dead ? [] : needlessExcept(subject, neighboursOf, engine);
    return [
      ...misspellings(subject, engine),
      ...(dead ? [dead] : []),
      ...needless.map(
        (problem): LintFinding => ({
          kind: 'needless-except',
          rule: subject.id,
          message: `${nameOf(subject)} ${problem}`,
        }),
      ),
    ];
  });
  return [...ofRules, ...added.flatMap((entry) => misspellings(entry, engine))];
}
