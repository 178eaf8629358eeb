import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../core/errors.js';
import { type Result, refuse } from '../../core/result.js';
import type { Launch } from '../process/group.node.js';
import { type Backend, type Confinement, type Job, UnsupportedError } from './backend.node.js';
import { proxyVariables } from './network/variables.js';
import type { Settings } from './options.node.js';
import { isWithin, nodeProgram, parentsOf, realPathOf, removeScratch, runProgram, statsOf } from './paths.node.js';
import { InvalidCommandError } from './view/access.node.js';
import { outsideGitFolder } from './view/git.node.js';
import { outsideWorktrees } from './view/git-outside.node.js';
import { layOut } from './view/layout.node.js';
import type { Mount } from './view/mounts.node.js';
import { toolchainFinder } from './view/toolchains.node.js';

const PACKAGE = '@anthropic-ai/sandbox-runtime';
// The package has one set of settings for a whole process, and takes over its signals. So each command gets a process.
const HELPER = `
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
const { SandboxManager } = await import(process.argv[1]);
const { config, command } = JSON.parse(readFileSync('settings.json', 'utf8'));
await SandboxManager.initialize(config);
const allowRead = config.filesystem.allowRead.concat(SandboxManager.getLinuxHttpSocketPath() ?? []);
const wrapped = await SandboxManager.wrapWithSandbox(command, undefined, { filesystem: { ...config.filesystem, allowRead } });
spawn('/bin/sh', ['-c', wrapped], { stdio: 'inherit' }).on('exit', async (code, signal) => {
  await SandboxManager.reset();
  if (signal) process.kill(process.pid, 'SIGKILL');
  process.exit(code);
});`;
// The package shows everything that is not denied. These are where people's own files lie.
const PRIVATE_FOLDERS = ['/Users', '/Volumes', '/home', '/root', '/mnt', '/media', '/srv', '/tmp', '/var/tmp'];
// The package reads these characters as wildcards, and has no way to escape them.
const WILDCARD = /[*?[\]]/g;
const PROXY = 'the proxy';

interface Paths {
  readonly denyRead: readonly string[];
  readonly allowRead: readonly string[];
  readonly allowWrite: readonly string[];
  readonly denyWrite: readonly string[];
}

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
const hasWildcard = (path: string): boolean => path.search(WILDCARD) >= 0;

/** What to start so that a line of shell runs confined. It starts in `folder`, where the package may leave files. */
function helperLaunch(folder: string, command: string, filesystem: Paths, network: object): Launch {
  let main: string;
  try {
    main = createRequire(import.meta.url).resolve(PACKAGE);
  } catch {
    throw new UnsupportedError({ cause: `${PACKAGE} is not installed.`, fix: `Run: npm install ${PACKAGE}` });
  }
  // The package runs a program of its own inside the sandbox, and may be installed in a folder that is hidden there.
  const allowRead = [...filesystem.allowRead, join(main, '..', '..', 'vendor')];
  const config = {
    filesystem: { ...filesystem, allowRead },
    network: { allowedDomains: [], deniedDomains: [], ...network },
  };
  writeFileSync(join(folder, 'settings.json'), JSON.stringify({ config, command }));
  const env = { PATH: '/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin', HOME: folder, ELECTRON_RUN_AS_NODE: '1' };
  return {
    file: nodeProgram(),
    argv: ['node', '--input-type=module', '-e', HELPER, pathToFileURL(main).href],
    cwd: folder,
    env,
  };
}

/** A bash script that runs inside, and gives the command its folder and environment there. */
function scriptFor({ launch, home, tmp, scratch }: Job): string {
  const proxy = proxyVariables(PROXY, join(scratch.tools, 'fetch.cjs'), launch.env.NODE_OPTIONS);
  const variables = Object.entries({ HOME: home.path, TMPDIR: tmp, ...launch.env, ...proxy });
  const exports = variables
    .filter(([name]) => /^[a-z_]\w*$/i.test(name))
    .map(([name, value]) => `${name}=${proxy[name] === PROXY ? '"$HTTP_PROXY"' : quoted(value)}`);
  if (launch.script !== undefined) writeFileSync(join(home.path, '.command'), launch.script);
  const input = launch.script === undefined ? '' : ` 3<${quoted(join(home.path, '.command'))}`;
  const text = [
    // On Linux the package starts its relay to the proxy at the same time as the command.
    'for try in {1..200}; do (: <"/dev/tcp/127.0.0.1/${HTTP_PROXY##*:}") 2>/dev/null && break; sleep 0.01; done',
    `cd -- ${quoted(launch.cwd)} && : >${quoted(join(home.path, '.started'))} || exit`,
    `export ${exports.join(' ')}`,
    `exec -- ${[launch.file, ...launch.argv.slice(1)].map(quoted).join(' ')}${input}`,
  ].join('\n');
  if (text.includes('\0'))
    throw new InvalidCommandError('An argument or a variable holds a NUL character. Leave it out.');
  return text;
}

/** The package's settings for a layout. Where a path cannot be spelt for it, more is denied and never less. */
function pathsOf(mounts: readonly Mount[], job: Job, privateFolders: readonly string[]): Paths {
  const at = (...kinds: readonly Mount['kind'][]): string[] =>
    mounts.filter(({ kind }) => kinds.includes(kind)).map(({ path }) => path);
  const writable = at('write');
  const isInWritable = (path: string): boolean => writable.some((folder) => isWithin(path, folder));
  const hidden = at('empty-folder', 'empty-file');
  const own = [job.home.path, job.tmp];
  return {
    denyRead: [...privateFolders, job.scratch.base, ...hidden].map((path) => path.replace(WILDCARD, '?')),
    allowRead: [...at('read', 'write'), ...own, job.scratch.tools].filter((path) => !hasWildcard(path)),
    allowWrite: [...writable, ...own].filter((path) => !hasWildcard(path)),
    denyWrite: [...at('read'), ...hidden]
      .filter(isInWritable)
      .flatMap((path) => [path, ...parentsOf(path)].find((each) => !hasWildcard(each)) ?? []),
  };
}

/** Confines commands through @anthropic-ai/sandbox-runtime, which works on macOS. It cannot hold writes back. */
export function runtimeBackend(settings: Settings): Backend {
  const toolchainsFor = toolchainFinder(settings, () => false);

  async function prepare(job: Job): Promise<Result<Confinement>> {
    const { command, approved, hidden } = job;
    const { root } = command;
    if (hasWildcard(root))
      return refuse('failed', `The sandbox cannot run in ${root}, since the path holds *, ?, [ or ].`);
    const kind = command.writes === 'direct' ? 'write' : 'read';
    const project = [root, ...[outsideGitFolder(root) ?? []].flat()].map((path): Mount => ({ kind, path }));
    // Git cannot see these worktrees, and would prune them.
    for (const { records } of outsideWorktrees(root)) project.push({ kind: 'read', path: records });
    const toolchains = toolchainsFor(root, job.hooks).filter((mount) => mount.kind === 'read');
    const layout = layOut(command, {
      own: [],
      standIns: [],
      project,
      hidden,
      toolchains,
      approved,
      scratch: job.scratch.base,
    });
    const privateFolders = [
      ...new Set([settings.home, ...PRIVATE_FOLDERS].flatMap((path) => realPathOf(path) ?? [])),
    ].filter((path) => path !== '/');

    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => job.proxy.accept(socket));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    job.defer(() => void server.close());
    const { port } = server.address() as AddressInfo;
    // On macOS this opens every local port or none, so it needs a command that was given some.
    const allowLocalBinding = command.ports.length > 0;
    const script = join(job.home.path, '.start');
    writeFileSync(script, scriptFor(job));
    const paths = pathsOf(layout.table.inOrder(), job, privateFolders);
    const network = { httpProxyPort: port, socksProxyPort: port, allowLocalBinding };
    const launch = helperLaunch(job.folder, `exec bash --noprofile --norc ${quoted(script)}`, paths, network);
    const isPrivate = (path: string): boolean => privateFolders.some((folder) => isWithin(path, folder));
    return {
      ok: true,
      launch: { ...launch, stdin: job.launch.stdin },
      reach: { hidden: layout.hidden, shows: (path) => layout.table.shows(path) || !isPrivate(path) },
      finish: async ({ stderr }, killed) =>
        killed || statsOf(join(job.home.path, '.started'))
          ? { ok: true }
          : refuse('failed', `Could not start ${job.launch.argv[0]}: ${stderr.trim()}`),
    };
  }

  return {
    prepare,
    async probe(_root, scratch) {
      const folder = scratch.newFolder();
      try {
        const nothing = { denyRead: [], allowRead: [], allowWrite: [], denyWrite: [] };
        const { file, argv, cwd, env } = helperLaunch(folder, 'true', nothing, {});
        await runProgram(file, argv.slice(1), { cwd, env, timeout: 60_000 }).catch((error) => {
          const said = /Error: (.*)/.exec(error.stderr)?.[1] ?? (error.stderr?.trim() || messageOf(error));
          const fix = 'Install what it needs: ripgrep, and on Linux also bubblewrap and socat.';
          throw new UnsupportedError({ cause: `${PACKAGE} could not confine a command (${said}).`, fix });
        });
      } finally {
        void removeScratch(folder);
      }
      const problem = {
        cause: `${PACKAGE} cannot hold writes back.`,
        fix: 'For that, run the host on Linux with bubblewrap.',
      };
      return { level: 'confines', problems: [problem] };
    },
  };
}
