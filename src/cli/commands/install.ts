import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { WAIT_SECONDS } from '../../adapters/products/product.js';
import { messageOf } from '../../core/errors.js';
import { removeIfEmpty } from '../../proposals/workspace/system.node.js';
import { type Io, print, printJson, readArguments, UsageError } from '../command.js';
import {
  anchored,
  checkWait,
  HOOK_HELP,
  HOOK_OPTIONS,
  type HookValues,
  PRODUCTS,
  type ProductName,
  productNamed,
} from '../hook/settings.js';
import { quoted } from '../hook/shell-words.js';
import { launchProblems, linesOf, syntaxProblems } from '../install/checks.js';
import { readSettings, writeSettings } from '../install/files.js';
import { type Launch, launchOf, valuesOf } from '../install/launch.js';
import { installedIn, repositoryOf, SETUPS, withLaunch } from '../install/setups.js';
import { claudeProblems } from '../install/trust.js';
import { policyFileIn, rootOf } from '../policy-options.js';

export const help = `Usage: countersign install <claude|gemini|codex|opencode> [options]

Adds Countersign's hook to the product's settings in this project, and keeps everything else in them. It does not
mark the folder or the hook as trusted: where the product needs that, you are told how.
Run it again to update the hook. With no options it keeps those that the hook has, and otherwise it replaces them.

  --undo              Take the hook out again
  --policy <file>     A trusted policy file; repeat it for layers. Defaults to the project's countersign.json
  --untrusted <file>  A policy file that can only tighten. Name countersign.json here to ignore its allow rules
  --root <folder>     The project. Defaults to the nearest folder with a countersign.json, or else this one
${HOOK_HELP}
  --json              Print { file, change, command, notes, problems }

Exit codes: 0 done, 1 written, but it does not work yet, 2 error.`;

/** The options for a new hook: those that were given, with the defaults that only `install` can know. */
function completed(name: ProductName, values: HookValues, root: string): HookValues {
  const found = policyFileIn(root);
  const policy = values.policy ?? (found && !values.untrusted?.includes(found) ? [found] : undefined);
  // By itself, the hook cannot know that it was given longer than the product's default.
  const wait = values.store && PRODUCTS[name].waitSeconds < WAIT_SECONDS ? String(WAIT_SECONDS) : undefined;
  return { ...values, policy, wait: values.wait ?? wait };
}

/** What the user should know about a hook that was just installed. */
function notesOn(name: ProductName, launch: Launch, root: string): string[] {
  const { policy, untrusted, store, sandbox } = valuesOf(launch);
  const notes = [
    policy && `The allow rules in ${policy.join(' and ')} count, as well as those that ask and deny.`,
    !(policy || untrusted) && 'It names no policy, so a countersign.json can only tighten. To trust one, add --policy.',
    !store &&
      name !== 'claude' &&
      `${PRODUCTS[name].title} cannot ask for a hook, so whatever needs approval is denied. To answer such calls, add --store <file>. To allow edits, add --mode accept-edits.`,
    store &&
      `The first call creates the store. Then see what waits with: countersign approvals list ${store.replace(/(?<=^~\/).*|^[^~].*/, (path) => quoted([path]))}`,
    isAbsolute(launch[0] as string) &&
      'Countersign is not installed in this project, so the hook names a path on this machine. Do not commit it.',
    name === 'codex' &&
      repositoryOf(root) === undefined &&
      'This is no git repository, so the hook names this folder by its path. Install it again before you commit it.',
    sandbox &&
      name === 'codex' &&
      "Our sandbox cannot start inside Codex's own. Until that is turned off, commands are judged by their text.",
    SETUPS[name].trustStep,
    SETUPS[name].isOnlyAtTop &&
      `Start ${PRODUCTS[name].title} in this folder. From one beneath it, it does not read these settings.`,
    `Check it with: countersign doctor ${name}`,
  ];
  return notes.filter((note) => typeof note === 'string');
}

function optionsOf(installed: Launch): HookValues {
  try {
    return valuesOf(installed);
  } catch (error) {
    throw new UsageError(`The installed hook's options are not valid, so give new ones. ${messageOf(error)}`);
  }
}

export function run(args: readonly string[], io: Io): number {
  const parsed = readArguments(args, { ...HOOK_OPTIONS, undo: { type: 'boolean' } }, 1);
  const { undo, json, root: _, ...given } = parsed.values;
  const name = productNamed(parsed.positionals[0]);
  const { title } = PRODUCTS[name];
  const setup = SETUPS[name];
  const hasOptions = Object.keys(given).length > 0;
  const root = rootOf(parsed.values, io);
  checkWait(given);
  if (undo && hasOptions) throw new UsageError('--undo takes no option but --root.');
  if (!undo && root === homedir())
    throw new UsageError('In your home folder, the settings would be those of every project. Run this in a project.');
  if (!undo && process.platform === 'win32' && (name === 'gemini' || name === 'codex'))
    throw new UsageError(`The hook for ${title} needs a POSIX shell. On Windows, use WSL.`);

  const path = join(root, setup.file);
  const before = readSettings(path, setup.file);
  const installed = installedIn(setup, before);
  const wanted = (): HookValues =>
    installed && !hasOptions ? anchored(optionsOf(installed), root) : completed(name, anchored(given, io.cwd()), root);
  const launch = undo ? undefined : launchOf(name, wanted(), root);
  const after = withLaunch(setup, before, launch, root);
  if (after !== before) writeSettings(path, after);
  if (after === '' && before !== '')
    for (let folder = dirname(path); folder !== root; folder = dirname(folder)) removeIfEmpty(folder);

  const change = after === before ? 'none' : undo ? 'removed' : installed ? 'updated' : 'added';
  const command = launch && `countersign ${quoted(launch.slice(1))}`;
  const notes = launch ? notesOn(name, launch, root) : [];
  // The other products wait for a step of trust, which the notes explain.
  const turnedOff = name === 'claude' ? claudeProblems([{ name: setup.file, text: after }]) : [];
  const problems = launch
    ? [...syntaxProblems(name, after), ...turnedOff, ...launchProblems(name, launch, root, io)]
    : [];
  if (json) printJson(io.stdout, { file: setup.file, change, command, notes, problems });
  else {
    const summary = {
      none: undo
        ? `Nothing changed: ${setup.file} has no hook of Countersign's.`
        : `Nothing changed: ${setup.file} already runs: ${command}`,
      removed:
        after === '' ? `Removed ${setup.file}, which held only the hook.` : `Removed the hook from ${setup.file}.`,
      added: `${before === '' ? 'Created' : 'Added the hook to'} ${setup.file}. ${title} now runs: ${command}`,
      updated: `Updated the hook in ${setup.file}.\n  Before: countersign ${quoted(installed?.slice(1) ?? [])}\n  Now:    ${command}`,
    };
    print(io.stdout, summary[change], ...notes);
    if (problems.length > 0) print(io.stdout, '', 'It does not work yet.', ...linesOf(problems));
  }
  return problems.length > 0 ? 1 : 0;
}
