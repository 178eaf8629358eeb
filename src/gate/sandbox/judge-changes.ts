import { Judgement } from '../../policy/decision.js';
import type { Effect, PathEffect } from '../../policy/effect.js';
import type { Finding } from '../../policy/judge.js';
import type { HeldChange, HeldChanges } from '../../proposals/held-changes.js';
import type { Checked } from '../call.js';
import type { ConversationState } from '../conversation-state.js';
import type { Grants } from '../state/grants.js';
import { allowsWrites, fixedPartOf, isUnderstood, spelledWrites } from './reach.js';

/** How many effects a proposal lists for each reason. Its review still covers every file. */
const LISTED_PER_REASON = 25;
/** An installed package's own folder. The editor settings and test keys that packages ship decide and protect nothing. */
const PACKAGE_FOLDER = /^(?:.*?\/)?(?:node_modules|site-packages)(?=\/[^/]+\/)/;

function effectOf({ path, before, after, movedTo, hidden, class: kind }: HeldChange): PathEffect {
  // A worktree's git folder lies outside the root, and is the project's own all the same.
  if (kind === 'git-data') return { kind: 'write', path: path.startsWith('/') ? '.git' : path, gitData: true };
  const removesFolder = before?.type === 'folder' && after?.type !== 'folder';
  if (after !== null && !removesFolder) return { kind: 'write', path };
  const isRecursive = removesFolder && kind === 'project' && (movedTo === undefined || hidden === true);
  return { kind: 'write', path, deletes: true, ...(isRecursive && { tree: {} }) };
}

/** The effect of each change, in the same order. */
function effectsOf(conversation: ConversationState, { changes }: HeldChanges, foreseen: boolean): PathEffect[] {
  return changes.map((change, index) => {
    const effect = effectOf(change);
    // A program that finds no database makes an empty one. Only a removal that its text spelled out was surely meant.
    if (change.hidden) return foreseen && change.after === null ? effect : { ...effect, unseen: true };
    // A folder is followed by its contents. One that `git switch` removes was allowed along with the command.
    const isEmpty = (): boolean => !changes[index + 1]?.path.startsWith(`${change.path}/`);
    if (effect.tree && (foreseen || isEmpty())) return { ...effect, tree: undefined };
    const packages = PACKAGE_FOLDER.exec(change.path)?.[0];
    const guards = packages === undefined ? undefined : conversation.judge([effect]).findings[0]?.tightening;
    return guards?.every(({ value }) => value.list) ? { ...effect, path: packages as string } : effect;
  });
}

const isWithin = (path: string, folder: string): boolean => folder === '.' || `${path}/`.startsWith(`${folder}/`);

/** Any delete may be a recursive one, since the effects of a confined command no longer say. */
const atWorst = (effect: Effect): Effect =>
  effect.kind === 'write' && effect.deletes && !effect.lossless ? { ...effect, tree: {} } : effect;

/**
 * Whether a command's changes were allowed along with it. They were if the policy allows the command by its text alone,
 * and it wrote only where that text said. What a git hook wrote, for example, was not foreseen.
 */
export function wereForeseen(conversation: ConversationState, command: Checked, { changes }: HeldChanges): boolean {
  const { effects } = command.judgement;
  if (!isUnderstood(effects)) return false;
  // A move, or the removal of a folder that looks empty, takes a hidden file with it by accident.
  const trees = spelledWrites(command).flatMap(({ path, deletes, tree }) =>
    deletes && tree && Object.keys(tree).length === 0 ? (path ?? []) : [],
  );
  const isAccident = ({ path, hidden, after }: HeldChange): boolean =>
    hidden === true && after === null && !trees.some((tree) => isWithin(path, tree));
  if (changes.some(isAccident)) return false;
  const unconfined = conversation.confinedAs(undefined);
  const { verdict, findings } = unconfined.judge(effects.map(atWorst));
  // A rule on writing covers no more than it matches, so it is asked about each change instead.
  const covered = effects.flatMap((effect, index) =>
    effect.kind === 'write' && (findings[index]?.cause === 'owner_rule' || allowsWrites(conversation))
      ? (fixedPartOf(effect) ?? [])
      : [],
  );
  if (verdict !== 'allow' || covered.length === 0) return false;
  return changes.every((change) => {
    const effect = effectOf(change);
    const path = effect.path as string;
    const isNewFolder = change.before === null && change.after?.type === 'folder';
    return (
      change.class === 'cache' ||
      covered.some((said) => isWithin(path, said) || (isNewFolder && isWithin(said, path))) ||
      unconfined.judge([effect]).verdict === 'allow'
    );
  });
}

/** What decided a finding. Changes that share it get the same verdict, from the same approvers. */
const reasonOf = ({ verdict, row, match, counts, tightening = [] }: Finding): string =>
  [verdict, row, match?.value.id, counts !== undefined, ...tightening.map(({ value }) => value.id)].join('\n');

/** The verdict on what a command changed. */
export interface JudgedChanges {
  /** Holds a few effects for each reason, so that it stays small for 40,000 files. */
  readonly judgement: Judgement;
  /** The paths of the changes that a rule or a list has a say in, which the review lists first. */
  readonly guarded: ReadonlySet<string>;
}

/**
 * Judges each change as a write. The mode has no say in a cache that comes with other changes; rules still do.
 * @param foreseen - Whether the command's text showed all that it does, and the policy allows that.
 */
export async function judgeChanges(
  conversation: ConversationState,
  grants: Grants | undefined,
  held: HeldChanges,
  foreseen = false,
): Promise<JudgedChanges> {
  const all = effectsOf(conversation, held, foreseen);
  const { findings } = grants ? await conversation.judgeWithGrants(all, grants) : conversation.judge(all);
  const onlyCaches = held.changes.every((change) => change.class === 'cache');
  const counts = new Map<string, number>();
  const guarded = new Set<string>();
  const listed: number[] = [];
  for (const [index, change] of held.changes.entries()) {
    const finding = findings[index] as Finding;
    const isGuarded = finding.verdict !== 'allow' && finding.tightening !== undefined && change.class !== 'git-data';
    if (isGuarded) guarded.add(change.path);
    else if (change.class === 'cache' && !onlyCaches) continue;
    // Git's data is one entry, however many objects it has.
    const reason = `${change.class}\n${reasonOf(finding)}`;
    const count = counts.get(reason) ?? 0;
    counts.set(reason, count + 1);
    if (count < (change.class === 'project' || isGuarded ? LISTED_PER_REASON : 1)) listed.push(index);
  }
  const pick = <T>(items: readonly T[]): T[] => listed.map((index) => items[index] as T);
  return { judgement: new Judgement(pick(all), pick(findings)), guarded };
}
