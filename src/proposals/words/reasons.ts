import type { Judgement } from '../../policy/decision.js';
import type { Effect, RunEffect } from '../../policy/effect.js';
import { showWord } from '../../policy/explain.js';
import type { Finding } from '../../policy/judge.js';
import type { Row } from '../../policy/modes.js';
import { asFieldTest, type Condition, type FieldTest, type Rule, targetOf } from '../../policy/rule.js';
import type { Verdict } from '../../policy/verdict.js';
import { capitalized, distinct, listed } from './grammar.js';
import { hostName } from './phrases.js';

/** What each row of a mode's table asks about. Each completes "Work mode asks before …". */
const ACTIVITIES: Readonly<Record<Row, string>> = {
  readInside: 'reading files',
  readOutside: 'reading outside the project',
  readSecret: 'reading secrets',
  writeInside: 'changing files',
  deleteTree: 'deleting folders or many files at once',
  writeOutside: 'changing files outside the project',
  writeProtected: 'changing protected files',
  destructiveGit: 'git commands that can lose work or change a protected branch',
  irreversible: 'commands that cannot be undone',
  unknown: 'running commands that it cannot check',
  confined: 'running a program in the sandbox',
  unconfined: 'leaving the sandbox',
  unreadable: 'running shell code that it cannot check',
  netRead: 'using the network',
  netChange: 'sending data over the network',
};

const TESTS: Readonly<Record<Exclude<keyof FieldTest, 'exists'>, string>> = {
  eq: 'is',
  ne: 'is not',
  in: 'is',
  notIn: 'is not',
  lt: 'is under',
  lte: 'is at most',
  gt: 'is over',
  gte: 'is at least',
  like: 'looks like',
};

function activityOf(effect: Effect, row: Row, { match }: Finding): string {
  if (effect.kind === 'tool') return 'using this tool';
  if ('gitData' in effect && row === 'writeInside') return 'changing the git repository';
  if ('path' in effect && effect.path === null)
    return `${effect.kind === 'read' ? 'reading' : 'changing'} files that are not known in advance`;
  if ('unseen' in effect && row === 'writeProtected') return 'changing files that the command could not see';
  // A folder or a pattern is held to the stricter row if it only might reach such a file.
  if (match?.sure === false && row === 'writeProtected') return 'changes that may reach protected files';
  if (match?.sure === false && row === 'readSecret') return 'reads that may reach secrets';
  return ACTIVITIES[row];
}

/** Such as "amount is over 100". */
function conditionPhrase(condition: Condition): string {
  const tests = Object.entries(condition).flatMap(([field, test]) =>
    Object.entries(asFieldTest(test)).map(([name, value]) =>
      name === 'exists'
        ? `${field} is ${value ? 'given' : 'missing'}`
        : `${field} ${TESTS[name as keyof typeof TESTS]} ${listed([value].flat().map(String), 5, 'or')}`,
    ),
  );
  return listed(tests);
}

/** What a rule asks about, by the effect that it matched and not by its pattern. */
function subjectOf(effect: Effect, rule: Rule): string {
  switch (effect.kind) {
    case 'tool': {
      const { when, except } = rule as Extract<Rule, { tool: unknown }>;
      if (typeof when === 'object') return `using ${effect.name} when ${conditionPhrase(when)}`;
      return `using ${effect.name}${when || except ? ' in this way' : ''}`;
    }
    case 'run': {
      const named = targetOf(rule).patterns.map((pattern) => pattern.replace(/ \*$/, ''));
      const command = `${effect.argv.join(' ')} `;
      return `running ${named.find((words) => command.startsWith(`${words} `)) ?? effect.argv[0] ?? 'this command'}`;
    }
    case 'net':
      return `connecting to ${hostName(effect)}`;
    default:
      return `${effect.kind === 'read' ? 'reading' : 'changing'} ${effect.path === '.' ? 'the project folder' : (effect.path ?? 'these files')}`;
  }
}

/** The sentences that the policy's author wrote, or that earlier calls account for. */
function ownSentences({ cause, match, tightening = [], destination }: Finding): string[] {
  const rules = cause === 'mode' ? tightening.filter(({ sure }) => sure) : [...(match ? [match] : []), ...tightening];
  const sentences = rules.flatMap(({ note, value }) => [note, value.list ? undefined : value.rule.reason]);
  return [...sentences, destination].filter((sentence) => sentence !== undefined);
}

/** Whether another effect of the same program or tool has the same verdict, for a reason that says it all. */
function isImplied(effect: Effect, { verdict, effects, findings }: Judgement): boolean {
  const { of = -1 } = effect;
  const decides = (index: number): boolean => findings[index]?.verdict === verdict;
  if ('gitData' in effect)
    return decides(of) || effects.some((other, index) => other.of === of && other.kind === 'net' && decides(index));
  if (effect.kind === 'write')
    return effect.path === '.' && decides(of) && (effects[of] as RunEffect).status === 'destructive';
  return (effect.kind === 'net' || (effect.kind === 'read' && effect.path === null)) && decides(of);
}

/** Such as "Work mode asks before changing files, and before running commands that it cannot check (pytest)." */
function modeSentence(mode: string, verdict: Verdict, activities: ReadonlyMap<string, readonly string[]>): string {
  const isCovered = (activity: string): boolean =>
    [...activities.keys()].some((other) => other.startsWith(`${activity} `));
  const phrases = [...activities]
    .filter(([activity]) => !isCovered(activity))
    .map(([activity, names]) => (names.length > 0 ? `${activity} (${listed(distinct(names), 3)})` : activity));
  const last = phrases.pop();
  const [stance, each, word] = verdict === 'ask' ? ['asks', 'before ', 'and'] : ['does not allow', '', 'or'];
  const others = phrases.map((phrase) => `${each}${phrase}, `).join('');
  return `${capitalized(mode)} mode ${stance} ${others}${others && `${word} `}${each}${last}.`;
}

/**
 * Why the policy asks or denies, for a person: each cause once, with no rule ids or patterns.
 * Nothing is cut, so that the sentences can still be redacted.
 * @param hasHostReason - The host has said why, so there is no need to add that the mode asks about tools.
 */
export function reasonsFor(judgement: Judgement, hasHostReason = false): string[] {
  const { verdict, effects, findings } = judgement;
  const sentences: string[] = [];
  const byRule: string[] = [];
  const inDoubt: string[] = [];
  const byMode = new Map<string, Map<string, string[]>>();
  for (const [index, finding] of findings.entries()) {
    const effect = effects[index] as Effect;
    const { cause, match, mode, row } = finding;
    if (verdict === 'allow' || finding.verdict !== verdict) continue;
    const own = ownSentences(finding);
    sentences.push(...own);
    if (own.length > 0) continue;
    if (cause !== 'mode' && match) (cause === 'doubt' ? inDoubt : byRule).push(subjectOf(effect, match.value.rule));
    else if (row && !(hasHostReason && effect.kind === 'tool') && !isImplied(effect, judgement)) {
      const activities = byMode.get(mode.name) ?? new Map<string, string[]>();
      const activity = activityOf(effect, row, finding);
      const names = activities.get(activity) ?? [];
      if (effect.kind === 'run' && row === 'unknown' && effect.argv[0]) names.push(showWord(effect.argv[0]));
      byMode.set(mode.name, activities.set(activity, names));
    }
  }
  if (byRule.length > 0)
    sentences.push(`The policy ${verdict === 'ask' ? 'asks before' : 'forbids'} ${listed(distinct(byRule), 4)}.`);
  if (inDoubt.length > 0)
    sentences.push(`A rule may apply to ${listed(distinct(inDoubt), 4)}, which cannot be checked in advance.`);
  for (const [mode, activities] of byMode) sentences.push(modeSentence(mode, verdict, activities));
  return distinct(sentences);
}
