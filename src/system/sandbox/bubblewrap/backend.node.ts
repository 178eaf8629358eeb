import { rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { type Result, refuse } from '../../../core/result.js';
import type { HeldChangesStore } from '../../../proposals/held-changes.js';
import type { SandboxSupport } from '../../../proposals/sandbox.js';
import { signalGroup } from '../../process/session.node.js';
import type { Backend, Confinement, Job } from '../backend.node.js';
import { askFor } from '../blocked.js';
import { borrowNamespace, type NetworkNamespace, openNamespace } from '../network/namespace.node.js';
import { listeningPorts, publishPorts } from '../network/ports.node.js';
import { proxyVariables } from '../network/variables.js';
import type { Settings } from '../options.node.js';
import { isWithin, realPathOf, statsOf } from '../paths.node.js';
import { IndexMarker } from '../view/git.node.js';
import { gitPlaceholders } from '../view/git-outside.node.js';
import { layOut } from '../view/layout.node.js';
import { makeWhiteout } from '../view/mask.node.js';
import type { Mount, MountTable } from '../view/mounts.node.js';
import { CACHE_VARIABLES, toolchainFinder } from '../view/toolchains.node.js';
import { confinedLaunch, NO_SUCH_PROGRAM, type Programs, statusOf } from './launch.node.js';
import { mountProject } from './project.node.js';
import { findPrograms, mountsBeneath, probe } from './support.node.js';
import { DiskMeter, hasEmptied, usageInside } from './usage.node.js';

const TOOLS = '/run/countersign';
const BACKGROUND_MARK = '.stopped-background';

/** Joins the command to a network of its own. */
async function joinNetwork(job: Job, bubblewrap: string): Promise<NetworkNamespace> {
  // A port that nothing on the host listens on stays free for the command's own server.
  const onHost = job.command.ports.length > 0 ? await listeningPorts(process.pid) : undefined;
  const ports = [...new Set(job.command.ports)].filter((port) => onHost?.has(port)).sort();
  if (job.isLongRunning) {
    const namespace = await openNamespace(bubblewrap, ports, true);
    job.defer(namespace.close);
    job.defer(publishPorts(namespace, job.blocked));
    return Object.assign(namespace, { proxy: job.proxy });
  }
  const { namespace, giveBack } = await borrowNamespace(bubblewrap, ports);
  job.defer(giveBack);
  return Object.assign(namespace, { proxy: job.proxy });
}

function environmentOf(
  { launch, command }: Job,
  home: string,
  table: MountTable,
  proxyPort: number,
): Record<string, string> {
  // Without its variable, a tool uses a cache in the home folder, which it can write to.
  const isUsable = ([name, value]: [string, string]): boolean =>
    !CACHE_VARIABLES.includes(name) || command.action.env?.[name] !== undefined || table.shows(value);
  const overlaid = command.writes === 'held' || command.writes === 'discarded';
  return {
    HOME: home,
    TMPDIR: '/tmp',
    ...Object.fromEntries(Object.entries(launch.env).filter(isUsable)),
    ...proxyVariables(`http://127.0.0.1:${proxyPort}`, `${TOOLS}/fetch.cjs`, launch.env.NODE_OPTIONS),
    ...(overlaid && { PATH: `${TOOLS}/bin:${launch.env.PATH}` }),
    PWD: launch.cwd,
  };
}

/** Confines commands with the system's bubblewrap. */
export function bubblewrapBackend(settings: Settings, changes: HeldChangesStore): Backend {
  const { maxProcesses, maxWriteBytes } = settings;
  const toolchainsFor = toolchainFinder(settings, (cache) => mountsBeneath(cache).length === 0);
  const indexes = new IndexMarker();
  let programs: Programs | undefined;
  let whiteoutMade: Promise<void> | undefined;

  async function prepare(job: Job, support: SandboxSupport): Promise<Result<Confinement>> {
    programs ??= findPrograms(settings);
    const { command, scratch, folder, blocked } = job;
    const hasOverlays = support.level === 'holds-writes';
    const whiteout = join(scratch.own, 'whiteout');
    const project = await mountProject(job, hasOverlays ? { changes, indexes, whiteout } : undefined);
    if (!project.ok) return project;
    const realHome = realPathOf(settings.home) ?? settings.home;
    // The home folder of a service's account is often one of the system's own.
    const home = /^\/($|(usr|etc|dev|bin|sbin|tmp$)(\/|$))/.test(realHome) ? '/home/sandbox' : realHome;
    const own: Mount[] = [
      { kind: 'private', path: home, source: job.home.path, writable: true },
      { kind: 'private', path: '/tmp', source: job.tmp, writable: true },
      { kind: 'private', path: TOOLS, source: scratch.tools, writable: false },
    ];
    const toolchains = toolchainsFor(command.root, job.hooks).filter(({ kind }) => hasOverlays || kind !== 'cache');
    const placeholders = gitPlaceholders(command.root, home, join(scratch.tools, 'missing-hook'));
    const inVarTmp = [command.root, home, ...[...job.approved.outside, ...placeholders].map(({ path }) => path)].some(
      (path) => isWithin(path, '/var/tmp'),
    );
    if (!inVarTmp) toolchains.push({ kind: 'link', path: '/var/tmp', target: '/tmp' });
    const parts = {
      own,
      project: project.mounts,
      standIns: project.standIns,
      hidden: project.hidden,
      toolchains: [...toolchains, ...placeholders],
      approved: job.approved,
    };
    const { table, hidden } = layOut(command, { ...parts, scratch: scratch.base });
    const mounts = table.inOrder();
    // An earlier command may have left a link where a mount is to go, and bubblewrap would follow it.
    for (const { path } of mounts.filter((mount) => dirname(mount.path) === '/tmp')) {
      const place = join(job.tmp, relative('/tmp', path));
      if (statsOf(place)?.isDirectory() === false) rmSync(place);
    }
    const namespace = await joinNetwork(job, programs.bubblewrap);
    const inner = { ...job.launch, env: environmentOf(job, home, table, namespace.proxyPort) };
    const maxFileBytes = command.writes === 'direct' ? Number.POSITIVE_INFINITY : maxWriteBytes;
    const backgroundMark = table.at(home)?.kind === 'private' ? join(home, BACKGROUND_MARK) : '/dev/null';
    const disk = new DiskMeter([...project.uppers, job.tmp, job.home.path], folder);
    let initPid: number | undefined;
    const findInit = (): number | undefined => (initPid ??= statusOf(folder).initPid);

    return {
      ok: true,
      launch: confinedLaunch(inner, {
        programs,
        mounts,
        namespace,
        folder,
        backgroundMark,
        maxProcesses,
        maxFileBytes,
      }),
      reach: { hidden, shows: (path) => table.shows(path) },
      terminate: () => findInit() !== undefined && signalGroup(initPid as number, 'SIGTERM'),
      async isOverLimit() {
        const { processes, bytes } =
          findInit() === undefined ? { processes: 0, bytes: 0 } : usageInside(initPid as number);
        const uncovered = project.findUncovered?.();
        if (uncovered !== undefined) blocked.addUncovered(uncovered);
        else if (processes > maxProcesses) blocked.addLimit('maxProcesses', maxProcesses);
        else if (await disk.exceeds(maxWriteBytes - bytes)) blocked.addLimit('maxWriteBytes', maxWriteBytes);
        else return false;
        return true;
      },
      async finish(result, killed) {
        const status = statusOf(folder);
        if (status.initPid !== undefined && !(await hasEmptied(status.initPid)))
          return refuse('failed', 'A process of the command could not be stopped, so its changes were discarded.');
        for (const path of job.home.written().map((name) => join(home, name))) {
          if (mounts.some((mount) => isWithin(mount.path, path))) continue;
          const cause = `${path} was written to a home folder that is thrown away after each command.`;
          blocked.add('write', path, `${cause} ${askFor('write', path)}`);
        }
        if (killed) return { ok: true };
        const missing = result.exitCode === 127 && result.stderr === NO_SUCH_PROGRAM;
        if (missing || !status.ran)
          return refuse('failed', `Could not start ${job.launch.argv[0]}: ${result.stderr.trim()}. Nothing ran.`);
        const stoppedBackground = statsOf(join(job.home.path, BACKGROUND_MARK)) && { stoppedBackground: true as const };
        return { ...stoppedBackground, ...(await project.collect()) };
      },
    };
  }

  return {
    prepare,
    async probe(root, scratch) {
      programs ??= findPrograms(settings);
      const whiteout = (): Promise<void> => (whiteoutMade ??= makeWhiteout(join(scratch.own, 'whiteout')));
      const problem = await probe(programs, root, changes, whiteout);
      return problem ? { level: 'confines', problems: [problem] } : { level: 'holds-writes', problems: [] };
    },
  };
}
