/** The review of held changes: a diff for each project file, and a few lines for all the rest. */
import { sha256 } from '../../../core/digest.js';
import type { Result } from '../../../core/result.js';
import { diffFile, type FileDiff } from '../../../proposals/files/diff.js';
import type { Mask } from '../../../proposals/files/text.js';
import type { HeldChange, HeldPreview } from '../../../proposals/held-changes.js';
import { counted, notesOn, tally } from './describe.js';
import { groupByFolder, MAX_LISTED, rankForListing } from './fold.node.js';
import { gitPathOf } from './git-layout.node.js';
import { type GitChange, summariseGit } from './git-summary.node.js';
import {
  absoluteOf,
  changeOf,
  type Entry,
  isFolder,
  layersOf,
  type Manifest,
  type RecordedState,
  type Side,
  upperPathOf,
} from './manifest.node.js';
import { pace } from './pace.node.js';
import { bytesAt } from './state.node.js';
import { refuseChanged } from './verify.node.js';

/** The largest file whose lines are compared. */
const MAX_COMPARED_BYTES = 8 * 1024 * 1024;
/** The most that one review reads, and the most that its diffs hold, counting each line as a little more than its text. */
const [MAX_READ_BYTES, MAX_SHOWN_BYTES, LINE_BYTES] = [128 * 1024 * 1024, 4 * 1024 * 1024, 32];
const MAX_NAMED = 20;
const FEW = 5;

type PreviewFile = HeldPreview['files'][number];

/** What a preview depends on. */
export interface PreviewOptions {
  readonly mask: Mask | undefined;
  readonly showFirst: ((change: HeldChange) => boolean) | undefined;
}

const withNotes = (notes: readonly string[]): FileDiff => ({ binary: false, added: 0, removed: 0, hunks: [], notes });

/** A file's hash, or a hash that stands for anything else. */
const hashOf = (state: RecordedState | null): string | null =>
  state && (state.sha256 ?? sha256(`${state.type} ${state.target?.toWellFormed() ?? ''}`));

const summary = (folder: string, notes: readonly string[]): PreviewFile => ({
  path: `${folder.toWellFormed() || '.'}/`,
  base: null,
  result: null,
  summary: true,
  diff: withNotes(notes.map((note) => note.toWellFormed())),
});

/** One line for each folder. A few names are given for files, as a count alone says too little about a handful. */
function summariseFolders(entries: readonly Entry[], label: string): PreviewFile[] {
  return [...groupByFolder(entries)].map(([folder, members]) => {
    const names = members
      .filter((entry) => !isFolder(entry))
      .map(({ path }) => path.slice(folder ? folder.length + 1 : 0));
    const isNamed = names.length > 0 && (names.length <= FEW || members[0]?.class === 'project');
    const named = `${names.slice(0, MAX_NAMED).join(', ')}${names.length > MAX_NAMED ? ', …' : ''}`;
    const line = summary(folder, [`${label}: ${tally(members)}${isNamed ? ` (${named})` : ''}.`]);
    const areFewFiles = members.length <= FEW && !members.some(isFolder);
    return areFewFiles ? { ...line, paths: members.map(({ path }) => path.toWellFormed()) } : line;
  });
}

/** Builds the review of the changes in `folder`. Refuses as `stale` if a file that it shows has changed. */
export async function previewHeld(
  folder: string,
  manifest: Manifest,
  { mask, showFirst }: PreviewOptions,
): Promise<Result<HeldPreview>> {
  const { root, entries } = manifest;
  const layers = layersOf(folder, manifest.targets);
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  const read = (path: string, side: Side): Buffer | undefined => {
    const absolute = absoluteOf(root, path);
    const entry = byPath.get(path);
    if (entry && entry[side]?.type !== 'file') return undefined;
    return bytesAt(entry && side === 'after' ? upperPathOf(layers, absolute) : absolute, MAX_COMPARED_BYTES);
  };
  let [readBytes, shownBytes, complete] = [0, 0, true];

  /** The diff from `source`, which is the entry itself unless it was moved. `undefined` if either file has changed. */
  function diffOf(source: Entry, entry: Entry): FileDiff | undefined {
    const before = source.before?.sha256 && !source.hidden ? source.before : undefined;
    const after = entry.after?.type === 'file' ? entry.after : undefined;
    if (before?.sha256 === after?.sha256) return withNotes([]);
    const sizes = [before, after].flatMap((state) => state?.size ?? []);
    const leftOut = (why: string): FileDiff => {
      if (entry.class === 'project') complete = false;
      const size = sizes.map((size) => counted(size, 'byte')).join(' before, and now ');
      const diff = withNotes([`Its content (${size}) is not shown, as ${why}.`]);
      return entry.class === 'project' ? { ...diff, incomplete: true } : diff;
    };
    if (sizes.some((size) => size > MAX_COMPARED_BYTES)) return leftOut('it is too large');
    if (readBytes > MAX_READ_BYTES || shownBytes > MAX_SHOWN_BYTES) return leftOut('the review is full');
    const [old, next] = [before && read(source.path, 'before'), after && read(entry.path, 'after')];
    if ((old && sha256(old)) !== before?.sha256 || (next && sha256(next)) !== after?.sha256) return undefined;
    readBytes += (old?.length ?? 0) + (next?.length ?? 0);
    const diff = diffFile(old ?? null, next ?? null, mask && ((text) => mask(text, entry.path)));
    const size = diff.hunks.flatMap(({ lines }) => lines).reduce((sum, { text }) => sum + text.length + LINE_BYTES, 0);
    // One large file must not use up the room of all the others.
    if (size > MAX_SHOWN_BYTES / 2) return { ...leftOut('it is too large'), added: diff.added, removed: diff.removed };
    shownBytes += size;
    return diff;
  }

  function folderNotes(entry: Entry): string[] {
    if (entry.after?.type === 'folder' && entry.movedFrom) return ['The folder moves with its contents.'];
    return entry.before?.type === 'folder' && !entry.after ? ['The folder is removed.'] : [];
  }

  const picked = new Set(
    showFirst ? entries.filter((entry) => entry.class !== 'git-data' && showFirst(changeOf(entry))) : [],
  );
  const ranked = rankForListing(entries, byPath, picked);
  const listed = new Map<Entry, PreviewFile>();
  for (const entry of ranked.slice(0, MAX_LISTED)) {
    const source = byPath.get(entry.movedFrom ?? entry.path) as Entry;
    const diff = diffOf(source, entry);
    if (!diff) return refuseChanged(entry.path);
    const notes = [
      ...(entry.hidden
        ? [
            `The command could not see this, and ${entry.after ? 'overwrites' : 'removes'} it. Its old content is not shown.`,
          ]
        : []),
      ...(source.before?.unreadAt !== undefined ? ['Its old content could not be read.'] : []),
      ...folderNotes(entry),
      ...notesOn(source.before, entry.after).map((note) => mask?.(note) ?? note),
      ...diff.notes,
    ];
    const slash = (entry.after ?? entry.before)?.type === 'folder' ? '/' : '';
    listed.set(entry, {
      path: entry.path.toWellFormed() + slash,
      // The hash of a short secret would let a reader test guesses.
      base: entry.hidden ? sha256('hidden') : hashOf(entry.before),
      result: hashOf(entry.after),
      ...(entry.movedFrom && { movedFrom: entry.movedFrom.toWellFormed() + slash }),
      diff: { ...diff, notes },
    });
    await pace();
  }

  const overflow = new Set(ranked.slice(MAX_LISTED).filter((entry) => entry.class === 'project'));
  const unlisted = (kind: Entry['class']): Entry[] =>
    entries.filter((entry) => entry.class === kind && !listed.has(entry));
  const inGit = new Map<string, GitChange[]>();
  for (const entry of unlisted('git-data')) {
    const at = gitPathOf(manifest, entry.path);
    if (at && !inGit.get(at.own)?.push({ entry, at })) inGit.set(at.own, [{ entry, at }]);
    await pace();
  }
  const readText = (path: string, side: Side): string | undefined => read(path, side)?.toString();
  const files = [
    ...entries.flatMap((entry) => listed.get(entry) ?? []),
    ...summariseFolders(
      entries.filter((entry) => overflow.has(entry)),
      'More project files than can be listed',
    ).map((file): PreviewFile => ({ ...file, diff: { ...file.diff, incomplete: true } })),
    ...[...inGit].map(([own, changes]) => summary(own, summariseGit(own, changes, readText))),
    ...summariseFolders(unlisted('ignored'), 'Ignored by git'),
    ...summariseFolders(unlisted('cache'), 'Caches'),
  ];
  return { ok: true, files, complete: complete && overflow.size === 0 };
}
