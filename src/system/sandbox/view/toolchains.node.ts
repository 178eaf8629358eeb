import { type Dirent, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Environment } from '../../process/environment.node.js';
import type { Settings } from '../options.node.js';
import { isWithin, parentsOf, realPathOf, statsOf } from '../paths.node.js';
import { recentAnswers } from '../recent.node.js';
import type { Mount } from './mounts.node.js';

const words = (text: string): string[] => text.trim().split(/\s+/);

// Binding all of / would leave every Unix socket on the machine within reach, so the root is built from a list.
const SYSTEM = words(`/usr /etc /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /snap
  /var/lib/dpkg /var/cache/fontconfig /sys/devices/system/cpu`);
// These are relative to the home folder. Where a tool keeps its credentials beside its programs, only parts are listed.
const TOOLCHAINS =
  words(`.nvm .fnm .volta .nodenv .pyenv .rbenv .rvm .goenv .jenv .asdf .rustup .ghcup .opam .tool-versions
  .sdkman/candidates .local/pipx .local/share/fnm .local/share/mise .local/share/pipx .local/share/uv/python
  .local/share/uv/tools .local/share/virtualenvs .local/share/pnpm/global .virtualenvs .conda/envs .cache/ms-playwright
  .cache/puppeteer .cache/Cypress`);
const CACHES =
  words(`.npm/_cacache .npm/_npx .yarn/berry/cache .local/share/pnpm/store .bun/install/cache .cargo/registry
  .cargo/git go/pkg .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .nuget/packages .cache/pip .cache/uv
  .cache/pypoetry .cache/yarn .cache/pnpm .cache/node .cache/node-gyp .cache/deno .cache/go-build .cache/ccache
  .cache/composer .cache/pre-commit`);
// Each of these variables names a toolchain, or the certificates that programs trust.
const TOOLCHAIN_VARIABLES = words(`NVM_DIR FNM_DIR VOLTA_HOME PYENV_ROOT RBENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR
  RUSTUP_HOME JAVA_HOME GOROOT DOTNET_ROOT ANDROID_HOME VIRTUAL_ENV CONDA_PREFIX GEM_HOME PLAYWRIGHT_BROWSERS_PATH
  NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT`);
export const CACHE_VARIABLES =
  words(`npm_config_cache NPM_CONFIG_CACHE YARN_CACHE_FOLDER COREPACK_HOME PIP_CACHE_DIR UV_CACHE_DIR
  GOCACHE GOMODCACHE CCACHE_DIR`);
// What the programs in a `bin` folder load from beside it.
const BESIDE_BIN = words('lib lib64 libexec include pyvenv.cfg Cellar opt');

/** The links that a path leads through, each at its real place. */
export function linksOn(path: string): Mount[] {
  return [path, ...parentsOf(path)].flatMap((each) => {
    const target = statsOf(each)?.isSymbolicLink() && realPathOf(each);
    const parent = target && realPathOf(dirname(each));
    return target && parent ? [{ kind: 'link' as const, path: join(parent, basename(each)), target }] : [];
  });
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** A folder of programs, and what those need. Never the whole folder above, which may be another project. */
function installationOf(folder: string, home: string): string[] {
  const prefix = dirname(folder);
  const inOpt = /^\/opt\/[^/]+/.exec(folder)?.[0];
  if (inOpt && !isWithin(home, inOpt)) return [inOpt];
  if (basename(prefix) === 'node_modules') return [prefix];
  if (!/^s?bin$/.test(basename(folder)) || prefix === home || prefix === '/') return [folder];
  // In ~/.local, `share` is where every application keeps its data.
  const beside = prefix === join(home, '.local') ? BESIDE_BIN : [...BESIDE_BIN, 'share'];
  return [folder, ...beside.map((name) => join(prefix, name))];
}

/** The installations that the links in a folder of programs lead to. */
function linkedFrom(folder: string, home: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const program = entry.isSymbolicLink() && realPathOf(join(folder, entry.name));
    if (!program || isWithin(program, '/usr')) return [];
    const stats = statsOf(program);
    if (!stats?.isFile() || !(stats.mode & 0o111)) return [];
    return /^\/opt\/|\/bin\/[^/]+$/.test(program) ? installationOf(dirname(program), home) : [program];
  });
}

function findToolchains(
  environment: Environment,
  home: string,
  root: string,
  extra: readonly string[],
  hooks: readonly string[],
): Mount[] {
  const realHome = realPathOf(home) ?? home;
  // A command can write to the project, so nothing there may decide what else is shown.
  const isTrusted = (path: string): boolean =>
    root === realHome || ![path, ...parentsOf(path)].some((each) => realPathOf(each) === root);
  const named = (names: readonly string[]): string[] =>
    names
      .flatMap((name) => environment[name]?.split(delimiter) ?? [])
      .filter((path) => isAbsolute(path))
      .map((path) => resolve(path))
      .filter(isTrusted);
  const inHome = (paths: readonly string[]): string[] => paths.map((path) => join(home, path));
  const onPath = [...named(['PATH']), ...(basename(process.execPath) === 'node' ? [dirname(process.execPath)] : [])];
  const folders = [...new Set(onPath.flatMap((folder) => realPathOf(folder) ?? []))].filter(isTrusted);
  const programs = folders.flatMap((folder) => [...installationOf(folder, realHome), ...linkedFrom(folder, realHome)]);
  const userHooks = hooks
    .filter((folder) => isTrusted(folder) && entriesOf(folder).length > 0)
    .flatMap((folder) => [folder, ...linkedFrom(folder, realHome)]);
  const cargo = named(['CARGO_HOME']).flatMap((folder) => [join(folder, 'registry'), join(folder, 'git')]);

  const mountsOf = (kind: 'read' | 'cache', paths: readonly string[]): Mount[] =>
    [...new Set(paths)].flatMap((path) => {
      const real = realPathOf(path);
      const isTooWide = real === undefined || isWithin(realHome, real) || real === '/tmp';
      if (isTooWide || (kind === 'cache' && !statsOf(real)?.isDirectory())) return [];
      return [{ kind, path: real }, ...linksOn(path)];
    });
  return [
    ...SYSTEM.flatMap((path) => {
      const real = realPathOf(path);
      return real ? [{ kind: 'read' as const, path: real }, ...linksOn(path)] : [];
    }),
    ...mountsOf('read', [...programs, ...userHooks, ...inHome(TOOLCHAINS), ...named(TOOLCHAIN_VARIABLES), ...extra]),
    ...mountsOf('cache', [...inHome(CACHES), ...named(CACHE_VARIABLES), ...cargo]),
    ...[home, ...onPath].flatMap(linksOn),
  ];
}

/**
 * Gives the function that lists the system's folders, the user's toolchains and the package caches for a project.
 * The folder of hooks that the user's own git settings name counts as a toolchain.
 * @param canOverlay - Whether a cache can be mounted. The others are left out.
 */
export function toolchainFinder(
  { hostEnvironment, home, toolchains }: Settings,
  canOverlay: (path: string) => boolean,
): (root: string, hooks: readonly string[]) => Mount[] {
  const recent = recentAnswers<Mount[]>();
  return (root, hooks) => {
    const changeable = [join(home, '.cache'), join(home, '.npm'), ...(hostEnvironment.PATH?.split(delimiter) ?? [])];
    const found = recent(root, [...changeable, ...hooks], () =>
      findToolchains(hostEnvironment, home, root, toolchains, hooks).filter(
        ({ kind, path }) => kind !== 'cache' || canOverlay(path),
      ),
    );
    return found.filter(({ kind, path }) => kind !== 'cache' || statsOf(path)?.isDirectory());
  };
}
