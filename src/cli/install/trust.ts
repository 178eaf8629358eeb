// Why a product would skip a hook that is in its settings. Each product does so without failing the call.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Io } from '../command.js';
import { holds, type ProductName } from '../hook/settings.js';
import type { Problem } from './checks.js';
import { readSettings } from './files.js';
import { settingsIn } from './hook-settings.js';
import { launchIn } from './launch.js';
import { codexHooks } from './programs.js';
import { SETUPS } from './setups.js';

/** One of a product's settings files that exists. */
export interface SettingsFile {
  readonly name: string;
  readonly text: string;
}

/** A project, and a product's settings files for it. The file that counts most comes first. */
interface Place {
  readonly root: string;
  readonly files: readonly SettingsFile[];
  readonly io: Io;
}

/** Each file's value for a setting, if it has one. */
function valuesOf(files: readonly SettingsFile[], ...keys: string[]): { name: string; value: unknown }[] {
  return files.flatMap(({ name, text }) => {
    const value = keys.reduce((inside: unknown, key) => Object(inside)[key], settingsIn(text, name));
    return value === undefined ? [] : [{ name, value }];
  });
}

function turnedOff(files: readonly SettingsFile[], value: boolean, ...keys: string[]): Problem[] {
  const [first] = valuesOf(files, ...keys);
  if (first?.value !== value) return [];
  return [
    { cause: `${keys.join('.')} is ${value} in ${first.name}, so the hook does not run.`, fix: 'Remove that setting.' },
  ];
}

/** The settings in these files that keep Claude Code from running the hook. */
export const claudeProblems = (files: readonly SettingsFile[]): Problem[] =>
  ['disableAllHooks', 'allowManagedHooksOnly'].flatMap((key) => turnedOff(files, true, key));

const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

/** Of the entries that cover the project, the longest counts. */
function geminiTrusts({ root, files, io: { env } }: Place): boolean {
  if (env.GEMINI_CLI_TRUST_WORKSPACE) return env.GEMINI_CLI_TRUST_WORKSPACE === 'true';
  // A project cannot make itself trusted.
  const outside = files.filter(({ name }) => name !== SETUPS.gemini.file);
  if (valuesOf(outside, 'security', 'folderTrust', 'enabled')[0]?.value === false) return true;
  const userFolder = dirname(SETUPS.gemini.settingsFiles(env).at(-1) as string);
  const list = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(userFolder, 'trustedFolders.json');
  const [entry] = Object.entries(settingsIn(readSettings(list, list), list))
    .filter(([path, level]) => holds(real(level === 'TRUST_PARENT' ? dirname(path) : path), real(root)))
    .sort(([a], [b]) => b.length - a.length);
  return entry?.[1] === 'TRUST_FOLDER' || entry?.[1] === 'TRUST_PARENT';
}

function gemini(place: Place): Problem[] {
  const disabled = valuesOf(place.files, 'hooksConfig', 'disabled').find(({ value }) => /countersign/.test(`${value}`));
  const fix = 'Take it off that list.';
  return [
    ...turnedOff(place.files, false, 'hooksConfig', 'enabled'),
    ...(disabled ? [{ cause: `hooksConfig.disabled in ${disabled.name} lists the hook.`, fix }] : []),
    ...(geminiTrusts(place) ? [] : [{ cause: 'This folder is not trusted.', fix: SETUPS.gemini.trustStep as string }]),
  ];
}

async function codex({ root, io }: Place): Promise<Problem[]> {
  const fix = SETUPS.codex.trustStep as string;
  const ours = (await codexHooks(root, io))?.filter(({ command = '' }) => launchIn(command));
  if (!ours)
    return [
      {
        cause: 'Codex could not be asked whether it trusts the hook.',
        fix: 'Check that codex is on the PATH, and starts.',
      },
    ];
  if (ours.length === 0)
    return [{ cause: 'Codex does not load the hook: the project is not trusted, or hooks are turned off.', fix }];
  if (ours.some(({ trustStatus }) => trustStatus !== 'trusted' && trustStatus !== 'managed'))
    return [{ cause: 'The hook is not trusted, or has changed since it was.', fix }];
  return ours.some(({ enabled }) => enabled === false)
    ? [{ cause: 'The hook is turned off in Codex.', fix: 'Turn it on with /hooks.' }]
    : [];
}

function opencode({ io: { env } }: Place): Problem[] {
  return ['OPENCODE_PURE', 'OPENCODE_DISABLE_PROJECT_CONFIG']
    .filter((name) => /^(?:1|true)$/i.test(env[name] ?? ''))
    .map((name) => ({ cause: `${name} is set, so the plugin is not loaded.`, fix: 'Unset it.' }));
}

export const TRUST_CHECKS: Readonly<Record<ProductName, (place: Place) => Problem[] | Promise<Problem[]>>> = {
  claude: ({ files }) => claudeProblems(files),
  gemini,
  codex,
  opencode,
};
