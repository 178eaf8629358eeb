import { join, resolve } from 'node:path';
import type { ConfinedCommand, ConfinedOutput } from '../../proposals/sandbox.js';
import { askFor, type BlockedList } from './blocked.js';
import { listeningPorts } from './network/ports.node.js';
import { isWithin, parentsOf, statsOf } from './paths.node.js';

// The kernel does not say what it refused, so the causes are read from the errors that programs print.
const NOT_FOUND =
  /no such file|ENOENT|not found|cannot find|can't open|does not exist|permission denied|EACCES|not permitted/i;
const READ_ONLY = /read-only file system|EROFS/i;
const NOT_PERMITTED = /permission denied|EACCES|not permitted|EPERM|EOVERFLOW|too large for defined/i;
const CROSS_DEVICE = /EXDEV|cross-device link/i;
const NO_NETWORK = /EAI_AGAIN|\bENOTFOUND\b|ENETUNREACH|could not resolve host|name resolution|network is unreachable/i;
const REFUSED = /ECONNREFUSED|connection refused|(couldn't|could not|failed to) connect/i;
const NO_CREDENTIALS = /could not read Username|Permission denied \(publickey|\b(E401|ENEEDAUTH)\b|gpg failed to sign/;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1)\D{1,24}(\d{2,5})\b/g;
const QUOTED_OR_WORD = /['"‘`]([^'"’`]+)['"’`]|([^\s'"‘’`:;,()<>|&=]+)/g;
const MAX_LINES = 200;
const MAX_WORDS = 2000;

/** What a command could reach. */
export interface Reach {
  /** The absolute paths that were hidden from it. */
  readonly hidden: readonly string[];
  /** Whether the host's own file at a path was shown to it. */
  shows(path: string): boolean;
}

const wordsOf = (text: string): string[] =>
  Array.from(text.matchAll(QUOTED_OR_WORD), ([, quoted, word]) => quoted ?? word ?? '');

/** Adds to `blocked` what a command's errors show the sandbox to have stopped. */
export async function explainErrors(
  command: ConfinedCommand,
  output: ConfinedOutput,
  reach: Reach,
  home: string,
  blocked: BlockedList,
): Promise<void> {
  const { action, root, writes } = command;
  const lines = `${output.stderr}\n${output.stdout}`.split('\n');
  const matching = (pattern: RegExp): string[] =>
    lines
      .filter((line) => pattern.test(line))
      .slice(0, MAX_LINES)
      .map((line) => line.slice(0, 1000));
  const pathOf = (word: string): string => resolve(action.cwd ?? root, word.replace(/^(~|\$HOME)(?=\/)/, home));
  const nameOf = (path: string): string => (isWithin(path, root) ? path.slice(root.length + 1) || '.' : path);
  const hidden = new Set(reach.hidden);
  const isHidden = (path: string): boolean => [path, ...parentsOf(path)].some((each) => hidden.has(each));
  const overlaid = writes === 'held' || writes === 'discarded';

  const notFound = matching(NOT_FOUND);
  // A program may not print the name of what it missed, so the command's own words count too.
  const text = action.kind === 'shell' ? action.command : action.argv.join(' ');
  const words = notFound.length === 0 ? [] : [...notFound, text.slice(0, 10_000)].flatMap(wordsOf);
  for (const path of new Set(words.slice(0, MAX_WORDS).map(pathOf))) {
    const unseen = isHidden(path) || (!isWithin(path, root) && !isWithin(root, path) && !reach.shows(path));
    if (!unseen || /^\/(proc|dev|tmp$|$)/.test(path) || path === home) continue;
    const stats = statsOf(path);
    const target = nameOf(path);
    if (stats?.isSocket())
      blocked.add('net', target, `The sandbox has no way to the socket ${target}. It needs access: "unconfined".`);
    else if (stats) blocked.add('read', target, `The sandbox hides ${target}. ${askFor('read', target)}`);
  }

  for (const line of matching(READ_ONLY)) {
    const paths = wordsOf(line).filter((word) => /[/.]\w/.test(word));
    const path = pathOf(paths.at(-1) ?? wordsOf(line.split(READ_ONLY)[0] ?? '').at(-1) ?? '.');
    const target = nameOf(path);
    const advice = isWithin(path, root) ? 'Propose the change as an edit instead.' : askFor('write', target);
    blocked.add('write', target, `The sandbox does not let this command write ${target}. ${advice}`);
  }

  for (const path of new Set(matching(NOT_PERMITTED).flatMap(wordsOf).slice(0, MAX_WORDS).map(pathOf))) {
    const stats = isWithin(path, root) && !isHidden(path) ? statsOf(path) : undefined;
    if (!stats || (stats.uid === process.geteuid?.() && (!overlaid || stats.gid === process.getegid?.()))) continue;
    const cause = `${nameOf(path)} belongs to another user or group, so it cannot be changed in the sandbox.`;
    blocked.add('overlay', nameOf(path), `${cause} Use an edit, or run the command with access: "unconfined".`);
  }

  if (overlaid && matching(CROSS_DEVICE).length > 0) {
    const cause = 'While writes are held back, a folder that existed before the command cannot be renamed in one step';
    const fix = 'Use mv, or start the same command with: mv FOLDER FOLDER.tmp && mv FOLDER.tmp FOLDER';
    blocked.add('overlay', 'rename', `${cause}, and nothing can be renamed or linked in from /tmp. ${fix}`);
  }

  const repository =
    matching(/not a git repository/).length > 0 && parentsOf(root).find((up) => statsOf(join(up, '.git')));
  if (repository && !reach.shows(repository))
    blocked.add('read', repository, `The git repository starts above the project. ${askFor('read', repository)}`);

  if (matching(/is not a \.git file|\.git is not a file/).length > 0)
    blocked.add('write', 'worktree', 'To change a worktree outside the project, git needs access: "unconfined".');

  if (matching(NO_NETWORK).length > 0) {
    const cause =
      'The sandbox reaches the network only through the proxy in HTTPS_PROXY, which this program did not use.';
    blocked.add('net', 'network', `${cause} Use an https:// address or a proxy setting, or else access: "unconfined".`);
  }

  if (matching(NO_CREDENTIALS).length > 0) {
    const fix = 'If the command must act as the user, run it again with access: "unconfined".';
    blocked.add('read', 'credentials', `The sandbox has none of the user's credentials. ${fix}`);
  }

  const ports = matching(REFUSED).flatMap((line) => Array.from(line.matchAll(LOCAL_PORT), ([, port]) => Number(port)));
  const onHost = ports.length > 0 ? await listeningPorts(process.pid) : undefined;
  for (const port of ports.filter((each) => onHost?.has(each) && !command.ports.includes(each)))
    blocked.addConnection(`localhost:${port}`, "The host's local ports are closed to it.");
}
