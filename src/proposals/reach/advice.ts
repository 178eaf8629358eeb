import { type Refusal, refuse } from '../../core/result.js';
import type { PathEffect, RunEffect } from '../../policy/effect.js';
import { beneath, nameOf } from './names.js';

const MAX_NAMED = 8;

/** A name as one word of shell text. */
function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function howToLeaveOut({ tree }: PathEffect, program: string, files: readonly string[]): string | undefined {
  const each = (flag: (name: string) => string): string => [...new Set(files.map(nameOf))].map(flag).join(' ');
  if (!tree || tree.wholeFolders) return undefined;
  if (tree.find) return `add ${each((name) => `! -name ${quoted(name)}`)} to find, before its action`;
  if (tree.tracked) {
    const specs = files.map((file) => quoted(`:!${beneath(tree.overrides?.from ?? '.', file) ?? file}`));
    return `from the root, end git's arguments with -- ${specs.join(' ')}`;
  }
  if (program === 'rg') return `add ${each((name) => `-g ${quoted(`!${name}`)}`)} after any other -g`;
  const excludes = each((name) => `--exclude=${quoted(name)}`);
  if (/^[ef]?grep$/.test(program)) return `add ${excludes} after any --include`;
  return /^(?:diff|tar)$/.test(program) ? `add ${excludes} before the folder` : undefined;
}

/** Tells the model that a wide read would open guarded files, and how to do without them. */
export function refuseGuarded(
  effect: PathEffect,
  run: RunEffect | undefined,
  files: readonly string[],
  direct: boolean,
): Refusal {
  const named = files.slice(0, MAX_NAMED);
  const more = files.length > named.length ? ` and ${files.length - named.length} more` : '';
  const way = direct ? undefined : howToLeaveOut(effect, nameOf(run?.argv[0] ?? ''), named);
  return refuse(
    'too_broad',
    `Nothing was run: the command would also open ${named.map(quoted).join(', ')}${more}, which the policy guards. ` +
      `To leave that out, ${way ? `${way}, or ` : ''}name a narrower folder or pattern. If you need it, ask for it by name.`,
  );
}

/** Tells the model that a file's name would be misread once it is a word of the command. */
export function refuseMisread(word: string, split: boolean): Refusal {
  const problem = split
    ? 'would be split into other words. Pass names whole: use find -exec or -print0 with xargs -0, and quote variables'
    : 'would be taken for a flag. Start the pattern with ./';
  return refuse('too_broad', `Nothing was run: the file name ${quoted(word)} ${problem}.`);
}
