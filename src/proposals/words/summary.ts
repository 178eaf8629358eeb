import type { NetEffect } from '../../policy/effect.js';
import { commandText, shorten } from '../describe.js';
import { changeOf } from '../preview.js';
import type { ProposedAction, Terms } from '../proposal.js';
import { capitalized, counted, distinct, listed } from './grammar.js';
import { hostName, nameOf } from './phrases.js';
import { type Step, stepsOf } from './steps.js';

/** What a summary is made from. */
export type Summarized = Pick<Terms, 'title' | 'kind' | 'action' | 'effects' | 'reasons' | 'files' | 'briefing'>;

/** What will happen in a line, and the steps behind it. */
export interface Summary {
  readonly text: string;
  readonly steps: readonly (Step & { readonly inSummary: boolean })[];
}

const LENGTH = 160;
const FILE_VERBS = { create: 'creates', edit: 'edits', delete: 'deletes', move: 'moves', summary: 'changes files in' };

/** Steps as one phrase, in which neighbours share their verb: "runs ls and pwd, and deletes a". */
function phraseOf(steps: readonly Pick<Step, 'verb' | 'object'>[]): string {
  const groups: { verb: string; objects: string[] }[] = [];
  for (const { verb, object } of steps) {
    if (groups.at(-1)?.verb !== verb) groups.push({ verb, objects: [] });
    groups.at(-1)?.objects.push(object);
  }
  return listed(groups.map(({ verb, objects }) => `${verb} ${listed(distinct(objects))}`));
}

/** The fullest phrase that fits in a line. If steps must be left out, it says how many, and keeps those that ask. */
function fit(steps: readonly Step[]): { phrase: string; shown: readonly Step[] } {
  const short = (step: Step): Step => (step.program === undefined ? step : { ...step, object: step.program });
  const shortenAllowed = (step: Step): Step => (step.verdict === 'allow' ? short(step) : step);
  for (const version of [steps, steps.map(shortenAllowed), steps.map(short)]) {
    const phrase = phraseOf(version);
    if (phrase.length <= LENGTH || steps.length === 1) return { phrase, shown: steps };
  }
  const rank = ({ verb, verdict, program }: Step): number =>
    (verdict === 'allow' ? 3 : 0) + (verb === 'reads' || verb === 'lists' ? 2 : program === undefined ? 0 : 1);
  const ranked = steps.toSorted((a, b) => rank(a) - rank(b));
  let count = 1;
  while (count + 1 < ranked.length && phraseOf(ranked.slice(0, count + 1).map(short)).length <= LENGTH - 25) count++;
  const shown = ranked.slice(0, count);
  return { phrase: `${phraseOf(shown.map(short))}, and does ${counted(steps.length - count, 'more thing')}`, shown };
}

function filesPhrase(all: Terms['files']): string {
  const files = all.filter(({ movedTo }) => movedTo === undefined);
  const groups = Object.entries(FILE_VERBS)
    .map(([change, verb]) => ({ change, verb, own: files.filter((file) => changeOf(file) === change) }))
    .filter(({ own }) => own.length > 0);
  const named = phraseOf(
    groups.flatMap(({ verb, own }) =>
      own.flatMap(({ path, movedFrom, paths }) => {
        if (paths) return paths.map((each) => ({ verb: 'changes', object: nameOf(each) }));
        const name = path === './' ? 'the project folder' : nameOf(path);
        return { verb, object: movedFrom === undefined ? name : `${nameOf(movedFrom)} to ${name}` };
      }),
    ),
  );
  if (files.length === 1 || named.length <= LENGTH / 2) return named || 'changes no file';
  return phraseOf(
    groups.map(({ verb, own }) => {
      const folders = own.filter(({ path }) => path.endsWith('/')).length;
      const counts = [counted(own.length - folders, 'file'), counted(folders, 'folder')];
      return { verb, object: listed(counts.filter((count) => !count.startsWith('0 '))) };
    }),
  );
}

function requestPhrase(action: Extract<ProposedAction, { kind: 'fetch' }>, effect: NetEffect): string {
  // The host comes from the effect, since an address can be written to look like another host's.
  const path = /^\w+:\/\/[^/?#\\]*(\/[^?#\s]+)/.exec(action.url)?.[1] ?? '';
  const place = hostName(effect) + shorten(path, 60);
  if (!effect.changes) return `fetches ${place}`;
  return `sends a ${effect.method === null ? '' : `${nameOf(effect.method)} `}request to ${place}`;
}

/** The summary of an action that its steps do not describe. */
function phraseForKind(action: ProposedAction, { effects, files }: Summarized): string | undefined {
  switch (action.kind) {
    case 'edit':
      return filesPhrase(files);
    case 'changes': {
      const command = commandText(action.command).trim();
      const by = command.length > 48 || command.includes('\n') ? 'a command' : command;
      return `${filesPhrase(files)} (changes made by ${by})`;
    }
    case 'read': {
      const verb = { lines: 'reads', list: 'lists', search: 'searches the files in' }[action.look?.as ?? 'lines'];
      return `${verb} ${action.path === '.' ? 'the project folder' : nameOf(action.path)}`;
    }
    case 'fetch':
      return effects[0]?.kind === 'net' ? requestPhrase(action, effects[0]) : undefined;
    case 'connection':
      return `lets a running command connect to ${hostName(action)}`;
    case 'mode':
      return `switches the conversation to ${nameOf(action.mode)} mode`;
    default:
      return undefined;
  }
}

/** Says what a proposal will do. Its action must be redacted, because long names are cut. */
export function summarize(terms: Summarized): Summary {
  const { action, title, kind, briefing } = terms;
  // A command's changes keep only a sample of their effects, which would pass for the whole list.
  const steps = kind === 'changes' ? [] : stepsOf(terms);
  const summary = (text: string, shown: readonly Step[]): Summary => ({
    text,
    steps: steps.map((step) => ({ ...step, inSummary: shown.includes(step) })),
  });
  const isCommand = kind === 'shell' || kind === 'exec';
  // After the revert window the action is gone, and after erasing the effects are too.
  if (kind === 'consent' || (action === undefined && !(isCommand && steps.length > 0))) return summary(title, []);
  const own = action && phraseForKind(action, terms);
  // A read may reach more than its path says, as through a link.
  if (own !== undefined) return summary(capitalized(own), kind === 'edit' || steps.length === 1 ? steps : []);
  if (action?.kind === 'tool') {
    const [call, ...declared] = steps as [Step, ...Step[]];
    if (briefing?.summary !== undefined) return summary(briefing.summary, [call]);
    const { phrase, shown } = fit(declared);
    // The title quotes a few arguments. A path or a command among them would be said twice.
    const repeats = phrase !== '' && terms.effects.some(({ kind }) => kind !== 'tool' && kind !== 'net');
    const called = repeats ? nameOf(action.name) : title.replace(/^Call /, '');
    return summary(`Calls ${called}${phrase && `, which ${phrase}`}`, [call, ...shown]);
  }
  const { phrase, shown } = fit(steps);
  return summary(capitalized(phrase || 'runs a command that starts no program'), shown);
}
