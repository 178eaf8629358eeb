import type { Effect, PathEffect, RunEffect } from '../../policy/effect.js';
import type { Terms } from '../proposal.js';
import { capitalized, distinct, listed } from './grammar.js';
import { commandName, nameOf } from './phrases.js';

const AS_ANOTHER_USER = new Set(['sudo', 'doas', 'su', 'pkexec']);
const NAMES_SHOWN = 3;

function risksOfRun({ argv, status, why, irreversible, printsSecrets, unconfined }: RunEffect): (string | false)[] {
  const program = commandName(argv.slice(0, 1));
  return [
    status === 'destructive' && `${capitalized(why ?? 'it can lose work')}.`,
    status === 'unreadable' && 'Part of the command cannot be checked, and could do anything.',
    irreversible !== undefined &&
      `What it destroys or publishes cannot be taken back (${commandName(irreversible.flatMap((words) => words.split(' ')))}).`,
    printsSecrets === true && `It prints credentials (${program}).`,
    unconfined === true && 'It runs outside the sandbox, so nothing limits or reverts what it does.',
    AS_ANOTHER_USER.has(argv[0] ?? '') && `It runs with another user's rights, such as root's (${program}).`,
  ];
}

const isOutside = (path: string): boolean =>
  /^(?:\/|[A-Za-z]:)/.test(path) && !/^\/(?:tmp|dev\/null)(?:\/|$)/.test(path);

/** The start of the sentence that names a path, if there is a risk in it. */
function riskOfPath(effect: PathEffect, list: 'secret' | 'protected' | undefined): string | undefined {
  const { kind, path, deletes, tree, glob, lossless, ignored, gitData, namesOnly, unseen } = effect;
  if (gitData || namesOnly || path === null) return undefined;
  if (kind === 'read') return list === 'secret' ? 'It reads a file that may hold secrets' : undefined;
  if (unseen)
    return `It ${deletes ? 'deletes' : 'replaces all of'} what the command could not see, so the present content is lost`;
  const verb = deletes && !lossless ? 'deletes' : 'changes';
  if (list) return `It ${verb} ${list === 'secret' ? 'a file that may hold secrets' : 'a protected file'}`;
  if (isOutside(path)) return `It ${verb} files outside the project`;
  return verb === 'deletes' && (tree || glob) && !ignored ? 'It can delete many files at once' : undefined;
}

/** What could do lasting harm, whether or not it is why the policy asks. */
export function risksOf({ effects, briefing }: Pick<Terms, 'effects' | 'briefing'>): string[] {
  const lists = new Map(briefing?.guarded?.map(({ effect, list }) => [effect, list]));
  const sentences: (string | false)[] = [];
  const paths = new Map<string, Set<string>>();
  const deletesUnknown = effects.some((it) => it.kind === 'write' && it.path === null && it.deletes && !it.lossless);
  for (const [index, effect] of effects.entries()) {
    if (effect.kind === 'run') sentences.push(...risksOfRun(effect));
    if (!isPath(effect)) continue;
    if (effect.kind === 'write' && effect.path === null)
      sentences.push(`Which files it ${deletesUnknown ? 'deletes' : 'changes'} is not known until it runs.`);
    const risk = riskOfPath(effect, lists.get(index));
    const name = effect.path === '.' ? 'the project folder' : nameOf(effect.path);
    if (risk) paths.set(risk, (paths.get(risk) ?? new Set<string>()).add(name));
  }
  for (const [risk, names] of paths) sentences.push(`${risk}: ${listed([...names], NAMES_SHOWN)}.`);
  return distinct([...(briefing?.risks ?? []), ...sentences.filter((sentence) => sentence !== false)]);
}

const isPath = (effect: Effect): effect is PathEffect => effect.kind === 'read' || effect.kind === 'write';
