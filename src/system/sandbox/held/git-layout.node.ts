/** What the files in a git folder are, after gitrepository-layout(5). Anything not listed may decide what git runs. */
import { statOf } from '../../../proposals/workspace/system.node.js';
import { isWithin } from '../paths.node.js';
import { absoluteOf, type Entry, type Manifest } from './manifest.node.js';

/** A path within a git folder. */
export interface GitPath {
  /** The outermost git folder, spelled as an entry's path is. */
  readonly folder: string;
  /** The git folder of the worktree or submodule that the path belongs to, or else `folder` again. */
  readonly own: string;
  /** The path from `own`. */
  readonly name: string;
}

const HASH = '(?:[0-9a-f]{40}|[0-9a-f]{64})';
const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join('|')})$`, 's');

/** A file that is named after its content, and so never changes. */
export const OBJECT = anyOf(
  'objects/[0-9a-f]{2}/(?:[0-9a-f]{38}|[0-9a-f]{62})',
  `objects/pack/pack-${HASH}\\.(?:pack|idx|rev|bitmap|keep|promisor|mtimes)`,
  'lfs/objects/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{64}',
);
/** A file that names a commit or another ref. A replace ref is none, as it changes what every other ref shows. */
export const REF = anyOf('HEAD', 'refs/(?!replace/).+');
/** What such a file holds. */
export const REF_CONTENT = anyOf(`${HASH}\n?`, 'ref: refs/[^\n]+\n?');
/** The steps that a stopped rebase, cherry-pick or revert has left. */
export const TO_DO = anyOf('rebase-merge/git-rebase-todo(?:\\.backup)?', 'sequencer/todo');
/** A line there that runs no program, as `exec` does. */
export const PLAIN_STEP = /^(?:$|#|(?:pick|revert|reword|edit|squash|fixup|drop) )/;
const RECORD = anyOf(
  // A rebase's `strategy` names a program, and so is not among these.
  'rebase-merge/(?:head-name|onto|orig-head|end|msgnum|done|interactive|quiet|message|author-script|patch|stopped-sha)',
  'rebase-merge/(?:amend|autostash|rewritten-(?:list|pending)|no-reschedule-failed-exec|(?:drop|keep)_redundant_commits)',
  'sequencer/(?:head|abort-safety)',
  'index|packed-refs|shallow|info/refs|logs/HEAD|logs/refs/.+',
  '(?:ORIG|FETCH|MERGE|REBASE|REVERT|CHERRY_PICK)_HEAD|AUTO_MERGE|MERGE_MODE|MERGE_RR',
  '(?:COMMIT_EDIT|TAG_EDIT|MERGE_|SQUASH_)MSG',
  `sharedindex\\.${HASH}`,
  'objects/info/(?:packs|commit-graph)|objects/pack/multi-pack-index',
  `objects/info/commit-graphs/(?:commit-graph-chain|graph-${HASH}\\.graph)`,
);
const DATA_FOLDER = anyOf(
  'objects/(?:[0-9a-f]{2}|pack|info|info/commit-graphs)',
  'refs/(?!replace(?:/|$)).+|logs|logs/refs(?:/.+)?',
  'rebase-merge|sequencer|lfs|lfs/tmp|lfs/objects(?:/[0-9a-f]{2}){0,2}',
);

/** Where in a git folder a path lies, or `undefined` if it lies in none. */
export function gitPathOf({ root, targets }: Pick<Manifest, 'root' | 'targets'>, path: string): GitPath | undefined {
  const folder = path.startsWith('/')
    ? targets.filter((target) => target !== root && isWithin(path, target)).sort()[0]
    : /^(?:.*?\/)??\.git(?=\/|$)/s.exec(path)?.[0];
  if (folder === undefined) return undefined;
  let own = folder;
  // A submodule's name may have slashes, so its folder is known by the HEAD that was in it before the command.
  for (let end = own.length; /^\/(?:worktrees|modules)\//.test(path.slice(own.length)); ) {
    end = path.indexOf('/', end + 1);
    if (end === -1) break;
    if (statOf(`${absoluteOf(root, path.slice(0, end))}/HEAD`)?.isFile()) own = path.slice(0, end);
  }
  return { folder, own, name: path.slice(own.length + 1) };
}

/** Whether a change, going by its name, types and modes, is one that git makes to its own data. */
export function isGitData(name: string, { before, after }: Entry): boolean {
  const states = [before, after].filter((state) => state !== null);
  if (states.every(({ type }) => type === 'folder')) return states.length === 1 && DATA_FOLDER.test(name);
  if (states.some(({ type }) => type !== 'file') || (after && after.mode & 0o111 & ~(before?.mode ?? 0))) return false;
  if (OBJECT.test(name)) return states.length === 1;
  return name === 'HEAD' ? after !== null : [REF, RECORD, TO_DO].some((pattern) => pattern.test(name));
}
