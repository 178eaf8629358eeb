import { isAbsolute, join } from 'node:path';
import type { SandboxView } from '../../../proposals/sandbox.js';
import type { Environment } from '../../process/environment.node.js';
import { statsOf, textOf } from '../paths.node.js';
import { recentAnswers } from '../recent.node.js';
import { runGit } from './git.node.js';

// Each list names what is copied. Whatever is not listed, such as a token or a credential helper, stays outside.
const GIT_KEYS =
  /^((user|author|committer)\.(name|email)|init\.defaultbranch|core\.(autocrlf|safecrlf|eol|quotepath|commentchar|whitespace)|commit\.cleanup|(commit|tag)\.gpgsign|apply\.whitespace|fetch\.prune|branch\.autosetup(merge|rebase)|pull\.(rebase|ff)|push\.(default|autosetupremote)|merge\.(ff|conflictstyle|autostash)|rebase\.(autostash|autosquash|updaterefs|rebasemerges)|safe\.directory|filter\.lfs\.\w+|http\.sslcainfo)$/;
const NPM_LINE =
  /^((@[\w.-]+:)?registry|cafile|strict-ssl|ignore-scripts|save-exact|save-prefix|legacy-peer-deps|engine-strict|package-lock|min-release-age|before|audit|fund|nodedir|replace-registry-host|omit-lockfile-registry-resolved|node-linker|(public-)?hoist-pattern\[\]|[a-z-]+(?=\s*=\s*(true|false)$))\s*=/;
const PIP_LINE =
  /^(\[\w+\]$|((extra[-_])?index[-_]url|find[-_]links|no[-_]index|trusted[-_]host|cert|timeout|require[-_]virtualenv|break[-_]system[-_]packages)\s*[=:])/;
const REGISTRY_VARIABLES =
  /^(npm_config_registry|COREPACK_NPM_REGISTRY|PIP_(EXTRA_)?INDEX_URL|UV_(DEFAULT_INDEX|INDEX_URL)|GOPROXY)$/i;
const URLS = /https?:\/\/[^\s,|"']+/g;

/** The user's settings that commands need, with no credential in them. */
export interface UserSettings {
  /** Files for the command's home folder, by relative path. */
  readonly files: Readonly<Record<string, string>>;
  /** The hosts of the package registries that the user has set. */
  readonly registries: readonly string[];
  /** The folder of git hooks that the user has set for every project, if there is one. */
  readonly hooks: readonly string[];
}

/** A value as git's settings file spells it. */
const quotedForGit = (value: string): string => `"${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function keptLines(text: string | undefined, pattern: RegExp): string {
  return (text ?? '')
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => pattern.test(line))
    .map((line) => `${line.replace(/(?<=:\/\/)[^\s/]*@/g, '')}\n`)
    .join('');
}

/** The user's own git settings as they apply in the project, which `includeIf` can make differ from place to place. */
async function gitSettings(root: string, environment: Environment): Promise<[key: string, value: string][]> {
  const listed = await runGit(['config', '--global', '--includes', '--list', '-z'], root, environment).catch(() => '');
  return listed.split('\0').map((entry) => {
    const [key = '', ...value] = entry.split('\n');
    return [key, value.length > 0 ? value.join('\n') : 'true'];
  });
}

async function readUserSettings(
  environment: Environment,
  home: string,
  config: string,
  root: string,
): Promise<UserSettings> {
  const git = await gitSettings(root, environment);
  const pathAt = (name: string): string | undefined =>
    git.findLast(([key]) => key === name)?.[1].replace(/^~(?=\/)/, home);
  const hooks = [pathAt('core.hookspath') ?? []].flat();
  const copied = [...git.filter(([key]) => GIT_KEYS.test(key)), ...hooks.map((path) => ['core.hooksPath', path])];
  // Git's housekeeping goes on in the background, where the end of the command would cut it short.
  const gitLines = [...copied, ['gc.auto', '0'], ['maintenance.auto', 'false']].map(([key = '', value = '']) => {
    const dot = key.lastIndexOf('.');
    return `[${key.slice(0, dot)}]\n\t${key.slice(dot + 1)} = ${quotedForGit(value)}\n`;
  });
  const npm = keptLines(textOf(join(home, '.npmrc')), NPM_LINE);
  const pip = keptLines(textOf(join(config, 'pip/pip.conf')) ?? textOf(join(home, '.pip/pip.conf')), PIP_LINE);
  const files = {
    '.gitconfig': gitLines.join(''),
    '.config/git/ignore': textOf(pathAt('core.excludesfile') ?? join(config, 'git/ignore')) ?? '',
    '.config/git/attributes': textOf(pathAt('core.attributesfile') ?? join(config, 'git/attributes')) ?? '',
    '.npmrc': npm,
    '.config/pip/pip.conf': pip,
  };
  const variables = Object.entries(environment).flatMap(([name, value]) =>
    REGISTRY_VARIABLES.test(name) ? [value] : [],
  );
  const urls = [npm, pip, keptLines(textOf('/etc/pip.conf'), PIP_LINE), ...variables].join('\n').match(URLS) ?? [];
  return {
    files: Object.fromEntries(Object.entries(files).filter(([, text]) => text !== '')),
    registries: urls.flatMap((url) => URL.parse(url)?.hostname ?? []),
    hooks: hooks.filter(isAbsolute),
  };
}

/**
 * The files for a command's home folder. The project's `.npmrc` is hidden, since it may hold a token, and npm would then
 * quietly use another registry or write a lockfile. So its ordinary settings follow the user's, and win as they would.
 */
export function homeFilesFor(
  { files }: UserSettings,
  view: SandboxView,
  root: string,
  hidden: readonly string[],
): UserSettings['files'] {
  const path = join(root, '.npmrc');
  const isLeftOut = hidden.includes(path) && statsOf(path)?.isFile() && view.isOnlyListed?.('.npmrc');
  return isLeftOut ? { ...files, '.npmrc': (files['.npmrc'] ?? '') + keptLines(textOf(path), NPM_LINE) } : files;
}

/** Gives the function that reads the user's git, npm and pip settings. A project's own name no trusted registry. */
export function userSettingsReader(environment: Environment, home: string): (root: string) => Promise<UserSettings> {
  const recent = recentAnswers<Promise<UserSettings>>();
  const config = environment.XDG_CONFIG_HOME || join(home, '.config');
  const files = [
    join(home, '.gitconfig'),
    join(home, '.npmrc'),
    join(config, 'git/config'),
    join(config, 'pip/pip.conf'),
  ];
  return (root) => recent(root, files, () => readUserSettings(environment, home, config, root));
}
