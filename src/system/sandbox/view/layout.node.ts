import { basename, dirname } from 'node:path';
import type { ConfinedCommand } from '../../../proposals/sandbox.js';
import { typeOf } from '../../../proposals/workspace/finder.node.js';
import { isWithin, parentsOf, realPathOf, statsOf } from '../paths.node.js';
import { type ApprovedPaths, InvalidCommandError } from './access.node.js';
import { except, hiddenOutside, isHiddenOutside, outermost, readOnlyIn, socketsIn } from './hidden.node.js';
import { type Mount, MountTable, outerFirst } from './mounts.node.js';
import { linksOn } from './toolchains.node.js';

/** The parts from which one command's file system is put together. */
export interface LayoutParts {
  /** The command's home folder, `/tmp` and scripts. */
  readonly own: readonly Mount[];
  /** The root, and a git folder outside it. */
  readonly project: readonly Mount[];
  /** Files to mount over the project's own. */
  readonly standIns: readonly Mount[];
  /** What is hidden in the project. */
  readonly hidden: readonly string[];
  readonly toolchains: readonly Mount[];
  readonly approved: ApprovedPaths;
  /** The sandbox's own folder on the host. */
  readonly scratch: string;
}

/** Mounts a path over itself, with every folder above it. A mount point cannot be renamed from under its rules. */
function pinParents(table: MountTable, path: string): void {
  for (const parent of parentsOf(path))
    if (table.at(parent)?.kind === 'write') table.set({ kind: 'write', path: parent });
}

function cover(table: MountTable, path: string): void {
  const stats = statsOf(path);
  if (!stats && path.includes('\ufffd'))
    throw new InvalidCommandError(
      `${path} cannot be hidden, because its name is not UTF-8. Ask the user to rename it.`,
    );
  if (!stats || stats.isSymbolicLink() || !table.shows(path)) return;
  // Each mount slows the start, and a file that only another user may read needs none.
  if (stats.uid !== process.geteuid?.() && (stats.mode & 0o077) === 0) return;
  pinParents(table, path);
  table.set({ kind: stats.isDirectory() ? 'empty-folder' : 'empty-file', path });
}

/** What is hidden in the mounts outside the project. */
function findHiddenOutside(
  { view, root }: ConfinedCommand,
  table: MountTable,
  { approved, project }: LayoutParts,
): string[] {
  const isHidden = (path: string): boolean => {
    const stats = statsOf(path);
    return stats !== undefined && isHiddenOutside(view, path, typeOf(stats));
  };
  const isProject = (path: string): boolean => project.some((mount) => isWithin(path, mount.path));
  const approvedPaths = approved.outside.map(({ path }) => path);
  const search = (path: string, whole: boolean): string[] => {
    const isFolder = statsOf(path)?.isDirectory();
    // Whoever approves a hidden folder approves what is in it.
    if (approvedPaths.includes(path) && isHidden(path)) return isFolder ? socketsIn(view, path) : [];
    return isFolder ? hiddenOutside(view, path, whole, root) : [];
  };
  const mounted = table.inOrder().filter(({ path }) => table.shows(path) && !isProject(path));
  const named = (view.namedPaths ?? []).flatMap((path) => realPathOf(path) ?? []).filter((path) => table.shows(path));
  const found = [
    ...mounted.flatMap(({ path }) => search(path, path === '/etc' || approvedPaths.includes(path))),
    ...named.flatMap((path) => (isHidden(path) ? [path] : search(path, true))),
  ];
  return except(
    found.filter((path) => !isProject(path)),
    approvedPaths,
  );
}

/** Decides what a command sees at each path. */
export function layOut(command: ConfinedCommand, parts: LayoutParts): { table: MountTable; hidden: string[] } {
  const { view, root } = command;
  const table = new MountTable();
  // A project that holds the home folder or /tmp is shown whole.
  for (const mount of [...parts.own.filter(({ path }) => !isWithin(path, root)), ...parts.project]) table.set(mount);
  for (const { kind, path } of parts.approved.outside) table.set({ kind, path });
  const links = parts.approved.outside.flatMap(({ named }) => linksOn(named));
  const isVisible = ({ kind, path }: Mount): boolean =>
    kind === 'link' ||
    kind === 'private' ||
    !isHiddenOutside(view, path, statsOf(path)?.isDirectory() ? 'folder' : 'file');
  for (const mount of [...parts.toolchains.filter(isVisible), ...links].sort(outerFirst)) {
    const outer = table.at(mount.path);
    const isInToolchain = mount.kind === 'cache' && outer?.kind === 'read' && !isWithin(mount.path, root);
    if (isInToolchain || (outer?.path !== mount.path && !table.shows(mount.path))) table.set(mount);
  }

  const outside = findHiddenOutside(command, table, parts);
  for (const { kind, path } of table.inOrder()) {
    if (kind !== 'write' || !statsOf(path)?.isDirectory()) continue;
    for (const protectedPath of readOnlyIn(view, path, root)) {
      if (table.at(protectedPath)?.path === protectedPath || !statsOf(protectedPath)) continue;
      pinParents(table, protectedPath);
      table.set({ kind: 'read', path: protectedPath });
    }
  }
  for (const mount of parts.standIns) {
    pinParents(table, mount.path);
    table.set(mount);
  }
  const plain = parts.project.filter(({ kind }) => kind !== 'overlay').map(({ path }) => path);
  const inPlain = parts.hidden.filter((path) => plain.some((folder) => isWithin(path, folder)));
  const sockets = plain.flatMap((folder) => socketsIn(view, folder));
  const scratch = table.at(parts.scratch)?.kind === 'overlay' ? [] : [parts.scratch];
  for (const path of outermost([...outside, ...inPlain, ...sockets, ...scratch])) cover(table, path);

  // The folders that lead to a mount in /tmp must not lie in the session's /tmp, where a command could replace them.
  // Those that lead to the project must not lie in the home folder, where a write beside the project would be lost.
  for (const { path } of table.inOrder()) {
    for (const parent of parentsOf(path).reverse()) {
      const outer = table.at(parent);
      if (outer?.kind !== 'private' || outer.path !== dirname(parent)) continue;
      if (outer.path === '/tmp' || (path === root && !basename(parent).startsWith('.')))
        table.set({ kind: 'empty-folder', path: parent });
    }
  }
  return { table, hidden: [...parts.hidden, ...outside] };
}
