import { join, resolve } from 'node:path';
import { messageOf } from '../../core/errors.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import type { ConfinedCommand, ConfinedProcess, Sandbox, SandboxSupport } from '../../proposals/sandbox.js';
import type { Bounds } from '../process/bounds.node.js';
import type { Launch } from '../process/group.node.js';
import { launchOf, withNamedStreams } from '../process/launch.node.js';
import { createCommandRunner } from '../process/run-command.node.js';
import { type Job, UnsupportedError } from './backend.node.js';
import { BlockedList } from './blocked.js';
import { bubblewrapBackend } from './bubblewrap/backend.node.js';
import { createHeldChangesStore } from './held/store.node.js';
import { CommandProxy } from './network/proxy.node.js';
import { type SandboxOptions, type Settings, settingsOf } from './options.node.js';
import { isWithin, realPathOf, removeScratch, statsOf } from './paths.node.js';
import { runtimeBackend } from './runtime-backend.node.js';
import { openScratch, type Scratch } from './scratch.node.js';
import { supervise } from './supervise.node.js';
import { approvedPathsOf, InvalidCommandError } from './view/access.node.js';
import { hiddenInProject } from './view/hidden.node.js';
import { makeHome } from './view/home.node.js';
import { homeFilesFor, userSettingsReader } from './view/user-settings.node.js';

// These lead to the host's folders, sockets and proxies, which a confined command does not have.
const HOST_ONLY =
  /^(HOME|TMP(DIR)?|TEMP|XDG_(\w+_HOME|RUNTIME_DIR)|SSH_\w+|GPG_\w+|DBUS_\w+|(WAYLAND_)?DISPLAY|TMUX|GIT_(CONFIG_GLOBAL|ASKPASS)|npm_config_(userconfig|\w*proxy)|(https?|all|ftp|no)_proxy)$/i;

type Started = Result<{ readonly process: ConfinedProcess }>;

const failure = (error: unknown): Refusal =>
  refuse(error instanceof InvalidCommandError ? 'invalid' : 'failed', messageOf(error));

/** The host may name the root through a link, and rules and mounts need its real path. */
function withRealRoot(command: ConfinedCommand): ConfinedCommand {
  const { action, root: named } = command;
  const root = realPathOf(named) ?? named;
  const real = (path: string): string => (isWithin(path, named) ? root + path.slice(named.length) : path);
  const cwd = real(resolve(named, action.cwd ?? '.'));
  return { ...command, root, action: { ...action, cwd }, read: command.read.map(real), write: command.write.map(real) };
}

/** What is to run inside the sandbox. */
function innerLaunch({ action }: ConfinedCommand, bounds: Bounds, { extraEnv }: Settings): Launch {
  const kept = Object.entries(bounds.environment()).filter(([name]) => !HOST_ONLY.test(name));
  const inherited: Record<string, string> = { ...Object.fromEntries(kept), ...extraEnv };
  return withNamedStreams(launchOf(action, inherited), inherited.PATH);
}

/** Refuses a command that the machine cannot confine in the way that it asks for. */
function checkSupport({ level, problems }: SandboxSupport, { writes }: ConfinedCommand): Result {
  if (!['held', 'discarded', 'direct', 'none'].includes(writes))
    return refuse('invalid', `There is no way to treat writes as ${writes}.`);
  if (level === 'holds-writes' || (level === 'confines' && (writes === 'direct' || writes === 'none')))
    return { ok: true };
  const causes = problems.map(({ cause, fix }) => `${cause} ${fix}`).join(' ');
  return refuse('failed', `The command could not be confined, so nothing ran. Tell the user: ${causes}`);
}

/**
 * Makes a sandbox for a gate. Nothing is started or written until it is first used.
 * @example createGate({ policy, workspace: nodeWorkspace(root), sandbox: createSandbox() })
 */
export function createSandbox(options: SandboxOptions = {}): Sandbox {
  const settings = settingsOf(options);
  const changes = createHeldChangesStore(join(settings.folder, 'held'));
  const backend = settings.backend === 'bubblewrap' ? bubblewrapBackend(settings, changes) : runtimeBackend(settings);
  const supportByRoot = new Map<string, Promise<SandboxSupport>>();
  const userSettingsFor = userSettingsReader(settings.hostEnvironment, settings.home);
  const running = new Map<AbortController, { readonly session: string; readonly over: Promise<unknown> }>();
  const runBare = createCommandRunner(settings.processOptions);
  let opened: Promise<Scratch> | undefined;

  function scratchFolder(): Promise<Scratch> {
    opened ??= openScratch(settings.folder).catch((error) => {
      opened = undefined;
      const fix = "Set the sandbox's folder option to a folder that only this user can write to.";
      throw new UnsupportedError({ cause: `The sandbox has no folder for its files: ${messageOf(error)}`, fix });
    });
    return opened;
  }

  async function probe(root: string): Promise<SandboxSupport> {
    try {
      const real = realPathOf(root);
      if (!real || real === '/' || !statsOf(real)?.isDirectory()) {
        supportByRoot.delete(root);
        throw new UnsupportedError({
          cause: `${root} is not a project's folder.`,
          fix: 'Name the folder of a project.',
        });
      }
      return await backend.probe(real, await scratchFolder());
    } catch (error) {
      const problem =
        error instanceof UnsupportedError ? error.problem : { cause: messageOf(error), fix: 'Run countersign doctor.' };
      return { level: 'none', problems: [problem] };
    }
  }

  function support(root: string): Promise<SandboxSupport> {
    const known = supportByRoot.get(root) ?? Promise.resolve(root).then(probe);
    supportByRoot.set(root, known);
    return known;
  }

  async function begin(command: ConfinedCommand, isLongRunning: boolean, defer: Job['defer']): Promise<Started> {
    const { root, view } = command;
    const { hostEnvironment: environment, resolve: resolver } = settings;
    const [supported, user] = await Promise.all([support(root), userSettingsFor(root)]);
    const allowed = checkSupport(supported, command);
    if (!allowed.ok) return allowed;
    const bounds = settings.bounds[isLongRunning ? 'start' : 'run'];
    const launch = innerLaunch(command, bounds, settings);
    const scratch = await scratchFolder();
    const approved = approvedPathsOf(command, scratch.base);
    defer(approved.removeUnused);
    const hidden = hiddenInProject(view, root, approved.read);
    if (hidden.includes(root))
      return refuse('failed', `${root} cannot be listed, so its secret files cannot be hidden.`);

    const folder = scratch.newFolder();
    // Nothing depends on this, so the result does not wait for it.
    defer(() => void removeScratch(folder));
    const home = makeHome(join(folder, 'home'), homeFilesFor(user, view, root, hidden), root, hidden);
    const blocked = new BlockedList();
    const network = { resolve: resolver, environment, privateHosts: [...settings.privateHosts, ...user.registries] };
    const proxy = new CommandProxy((request, signal) => command.connect(request, signal), network, blocked);
    const tmp = scratch.tmpOf(command.session);
    const job = {
      command,
      launch,
      approved,
      hidden,
      hooks: user.hooks,
      scratch,
      folder,
      home,
      tmp,
      proxy,
      blocked,
      isLongRunning,
      defer,
    };
    const confinement = await backend.prepare(job, supported);
    if (!confinement.ok) return confinement;
    if (command.signal?.aborted) return refuse('cancelled', 'The command was cancelled, and nothing ran.');
    return { ok: true, process: await supervise(job, confinement, bounds, settings) };
  }

  /** Starts a command, and cleans up after it however it ends. */
  function start(command: ConfinedCommand, isLongRunning: boolean): Promise<Started> {
    const cleanUps: (() => unknown)[] = [];
    const stopper = new AbortController();
    const signal = command.signal ? AbortSignal.any([command.signal, stopper.signal]) : stopper.signal;
    const cleanUp = async (): Promise<void> => {
      for (const step of cleanUps.reverse())
        await Promise.resolve()
          .then(step)
          .catch(() => {});
      running.delete(stopper);
    };
    const started = begin({ ...withRealRoot(command), signal }, isLongRunning, (step) => cleanUps.push(step))
      .catch(failure)
      .then(async (result): Promise<Started> => {
        if (!result.ok) return cleanUp().then(() => result);
        const done = result.process.done.catch(failure).finally(cleanUp);
        const stop = (): typeof done =>
          result.process.stop().then(
            () => done,
            () => done,
          );
        return { ok: true, process: { done, stop, output: result.process.output } };
      });
    running.set(stopper, {
      session: command.session,
      over: started.then((result) => (result.ok ? result.process.done : result)),
    });
    return started;
  }

  return {
    changes,
    support,
    start: (command) => start(command, true),
    async run(command) {
      const started = await start(command, false);
      return started.ok ? started.process.done : started;
    },
    runUnconfined: (action, signal) => runBare({ ...action, env: { ...settings.extraEnv, ...action.env } }, { signal }),
    async endSession(session) {
      const own = [...running].filter(([, each]) => each.session === session);
      for (const [stopper] of own) stopper.abort();
      await Promise.all(own.map(([, { over }]) => over));
      if (statsOf(settings.folder))
        await scratchFolder().then(
          (scratch) => scratch.removeTmp(session),
          () => {},
        );
    },
  };
}
