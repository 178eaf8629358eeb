import type { ExecAction, ShellAction } from '../../core/action.js';
import { isProvided, isSystemPath } from '../../policy/confined.js';
import type { Effect, PathEffect } from '../../policy/effect.js';
import type { Paths } from '../../policy/paths.js';
import type { ConfinedCommand, SandboxView } from '../../proposals/sandbox.js';
import type { Workspace } from '../../proposals/workspace/workspace.js';
import type { Checked } from '../call.js';
import type { ConversationState } from '../conversation-state.js';

export type Command = ShellAction | ExecAction;

/** Whether the effects say all that a command does. */
export const isUnderstood = (effects: readonly Effect[]): boolean =>
  effects.every((effect) => effect.kind !== 'run' || effect.status === 'understood' || effect.status === 'destructive');

const isPathEffect = (effect: Effect): effect is PathEffect => effect.kind === 'read' || effect.kind === 'write';

/** Whether a command uses only the paths that its effects name. Any other may use all that the sandbox opens to it. */
const namesAllPaths = (effects: readonly Effect[]): boolean =>
  isUnderstood(effects) && effects.filter(isPathEffect).every(({ path }) => path !== null);

/** The writes that a command's text spells out. Those by which a confined command is judged say nothing of trees. */
export function spelledWrites({ conversation, action }: Checked): PathEffect[] {
  const effects = conversation.engine.effectsOf(action as Command);
  return 'ok' in effects ? [] : effects.filter(isPathEffect).filter(({ kind }) => kind === 'write');
}

/** Whether a command would have left a folder in place, had it seen an untracked file there. */
export const removesOnlyEmptyFolders = (checked: Checked): boolean =>
  isUnderstood(checked.judgement.effects) &&
  spelledWrites(checked).every(
    ({ deletes, lossless, tree, receives }) => !receives && (!deletes || lossless || tree?.tracked),
  );

/** An effect's path, or for a pattern the folder that holds all that it can match. */
export function fixedPartOf({ path, glob }: PathEffect): string | null {
  if (path === null || !glob) return path;
  return path.replace(/\/?[^/]*[*?[].*$/s, '') || (path.startsWith('/') ? null : '.');
}

/** A file or folder that the sandbox opens to a command, for one of its effects. */
interface Opening {
  readonly access: 'read' | 'write';
  readonly path: string;
  readonly isHidden: boolean;
  readonly effect: PathEffect;
}

function openingsFor(effects: readonly Effect[], paths: Paths, view: SandboxView): Opening[] {
  const understood = isUnderstood(effects);
  return effects.filter(isPathEffect).flatMap((effect): Opening | [] => {
    const path = fixedPartOf(effect);
    if (path === null || path === '.') return [];
    const isHidden = view.isHidden(path, false);
    const isOutside = !paths.isInside(path);
    const isMissing = isOutside && !isProvided(effect, paths);
    // A path in /tmp was judged as the command's own, so the host's file of that name is never put in its place.
    if (isOutside && !isMissing && !isSystemPath(path)) return [];
    if (isMissing && (effect.kind === 'write' || !isHidden)) return { access: effect.kind, path, isHidden, effect };
    // A hidden file is opened up only for a read of its contents, or for a write by a program that is understood.
    const needsContents = effect.kind === 'read' ? !effect.namesOnly : understood;
    return isHidden && needsContents && !path.startsWith('/proc/') ? { access: 'read', path, isHidden, effect } : [];
  });
}

/** The paths that a command was cleared to use, beyond those that every confined command has. */
export function clearedPaths(
  effects: readonly Effect[],
  paths: Paths,
  view: SandboxView,
): Pick<ConfinedCommand, 'read' | 'write'> {
  const openings = openingsFor(effects, paths, view);
  const pathsTo = (access: Opening['access']): string[] => [
    ...new Set(openings.filter((opening) => opening.access === access).map(({ path }) => path)),
  ];
  return { read: pathsTo('read'), write: pathsTo('write') };
}

/**
 * The sandbox opens whole files and folders, to every program of a command, and what can be written can be read. This
 * gives the effects that a command could have by that and does not spell out, so that they are judged too.
 * @param searches - Whether the command reads all that it finds in some folder.
 */
export async function impliedEffects(
  effects: readonly Effect[],
  searches: boolean,
  { paths, view, workspace }: { paths: Paths; view: SandboxView; workspace: Workspace | undefined },
): Promise<PathEffect[]> {
  const usesAll = !namesAllPaths(effects);
  const implied: PathEffect[] = [];
  for (const { access, path, isHidden, effect } of openingsFor(effects, paths, view)) {
    const located = await workspace?.locate(path);
    const type = located?.ok ? located.type : 'folder';
    if (type === null) continue;
    const isFolder = type === 'folder';
    const requested = { path, requested: true };
    if (isHidden) {
      const readsMore = effect.kind === 'read' ? isFolder : usesAll || searches;
      if (readsMore) implied.push({ kind: 'read', ...requested, ...(isFolder && { tree: {} }) });
    }
    if (!usesAll || effect.requested) continue;
    if (access === 'write' && isFolder) implied.push({ kind: 'write', ...requested, tree: {} });
    if (access === 'read' && !isHidden && (effect.glob || effect.namesOnly))
      implied.push({ kind: 'read', ...requested });
  }
  return implied;
}

/** Whether ordinary writes inside the root need no approval. */
export const allowsWrites = ({ engine, modes }: ConversationState): boolean =>
  modes.every((mode) => engine.mode(mode).writeInside === 'allow');

/**
 * Where writes cannot be held back, the whole project is either writable or read-only. It is writable if the mode
 * allows writes, or if the command was cleared for one. That takes an approval if it could then write others too.
 */
export function directWrites({ conversation, judgement: { effects } }: Checked): 'no' | 'yes' | 'if-approved' {
  if (allowsWrites(conversation)) return 'yes';
  const { engine } = conversation;
  if (!effects.some((effect) => effect.kind === 'write' && effect.path !== null && engine.paths.isInside(effect.path)))
    return 'no';
  if (namesAllPaths(effects)) return 'yes';
  const allowsAll = conversation.modes.every((mode) => {
    const context = { mode, resolved: true, history: conversation.history };
    const { verdict, findings } = engine.judge([{ kind: 'write', path: '.', tree: {} }], context, conversation.rules);
    // The sandbox enforces `ask` and `deny` rules, but not the exceptions of an `allow` rule.
    return verdict === 'allow' && findings[0]?.match?.value.rule.except === undefined;
  });
  return allowsAll ? 'yes' : 'if-approved';
}
