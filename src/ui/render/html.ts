import type { DiffHunk, DiffLine } from '../../proposals/files/diff.js';
import type { Review, ReviewFile } from '../../proposals/review.js';
import { counted } from '../../proposals/words/grammar.js';
import { changedWords, type NumberedLine, numberLines, pairLines, SIGNS } from './diff-lines.js';
import { h, listOf, type Markup, toHtml } from './markup.js';
import {
  CHANGE_LABELS,
  type Fact,
  factsOf,
  HIDDEN_NOTICE,
  hasLineCounts,
  NO_NEWLINE,
  originOf,
  type RenderOptions,
  SECRET_IN_LINE,
  statusOf,
  timeOf,
} from './wording.js';

/** About how many lines of diff a card shows before it folds the rest. */
const OPEN_LINES = 80;
/** Fewer lines than this are not worth a fold. */
const LEAST_FOLDED = 20;
/** How many lines of a long command or value are shown from its start, and from its end, where a command may go on. */
const [FIRST_LINES, LAST_LINES] = [20, 10];
/** A line, or as much of a long one as fits across a card. */
const SCREEN_LINE = /[^\n]{1,120}\n?|\n/gu;
/** A diff is laid out in blocks of this many lines, so that a browser can skip those that are out of sight. */
const BLOCK_LINES = 100;

function lineMarkup(line: NumberedLine, partner: DiffLine | undefined): Markup {
  const { type, text } = line;
  const words =
    partner && (type === 'add' ? changedWords(partner.text, text, type) : changedWords(text, partner.text, 'remove'));
  const parts = words?.map((word) => (word.changed ? h(type === 'add' ? 'ins' : 'del', '', word.text) : word.text));
  return h(
    'div',
    `cs-line cs-${type}`,
    h('span', 'cs-number', `${line.before ?? ''}`),
    h('span', 'cs-number', `${line.after ?? ''}`),
    h('span', 'cs-sign', SIGNS[type]),
    listOf('code', '', parts ?? [text]),
    line.hidden && h('span', 'cs-aside', SECRET_IN_LINE),
    line.noNewline && h('span', 'cs-aside', NO_NEWLINE),
  );
}

/** The lines of a hunk from `from` up to `to`. */
function hunkMarkup(hunk: DiffHunk, from: number, to: number): Markup {
  const lines = numberLines(hunk);
  const partners = pairLines(lines);
  const blocks = Array.from({ length: Math.ceil((to - from) / BLOCK_LINES) }, (_, block) => {
    const start = from + block * BLOCK_LINES;
    const own = lines.slice(start, Math.min(start + BLOCK_LINES, to));
    const draw = (): Markup[] => own.map((line, index) => lineMarkup(line, lines[partners.get(start + index) ?? -1]));
    return listOf('div', own.length === BLOCK_LINES ? 'cs-block' : '', draw);
  });
  return listOf('div', 'cs-hunk', blocks);
}

/** The lines of a file's diff from `from` up to `to`, counted across its hunks. */
function diffMarkup({ hunks }: ReviewFile, from: number, to: number): Markup {
  const parts: Markup[] = [];
  let offset = 0;
  for (const hunk of hunks) {
    const [start, end] = [Math.max(from - offset, 0), Math.min(to - offset, hunk.lines.length)];
    if (start < end) parts.push(hunkMarkup(hunk, start, end));
    offset += hunk.lines.length;
  }
  return listOf('div', 'cs-diff', parts);
}

const lengthOf = ({ hunks }: ReviewFile): number => hunks.reduce((sum, { lines }) => sum + lines.length, 0);

/** How many lines of each file's diff are shown at first. Short ones are served first, so that a long one hides none. */
function openLines(files: readonly ReviewFile[]): number[] {
  const open = files.map(lengthOf);
  let left = OPEN_LINES;
  for (const [index, length] of [...open.entries()].sort(([, a], [, b]) => a - b)) {
    open[index] = left > 0 && length < left + LEAST_FOLDED ? length : Math.max(left, 0);
    left -= open[index];
  }
  return open;
}

/** A text in three parts, if it is so long that the middle one is folded. */
function foldOf(text: string): [start: string, middle: string, end: string] | undefined {
  const lines = text.match(SCREEN_LINE) ?? [];
  if (lines.length < FIRST_LINES + LEAST_FOLDED + LAST_LINES) return undefined;
  const [start, end] = [lines.slice(0, FIRST_LINES).join(''), lines.slice(-LAST_LINES).join('')];
  return [start, text.slice(start.length, -end.length), end];
}

/** Whether a card starts with part of its diff, command or input folded away. */
export const isFolded = ({ files, details }: Pick<Review, 'files' | 'details'>): boolean =>
  openLines(files).some((open, index) => open < lengthOf(files[index] as ReviewFile)) ||
  details.some(({ text }) => foldOf(text));

function fileMarkup(file: ReviewFile, open: number): Markup {
  const length = lengthOf(file);
  // A note says what the lines cannot, such as that a file becomes executable, so it is never folded.
  const isOpen = open > 0 || length === 0 || file.notes.length > 0;
  const shown = isOpen ? open : length;
  return h(
    'details',
    { class: 'cs-file', ...(isOpen && { open: '' }) },
    h(
      'summary',
      '',
      h('span', 'cs-change', CHANGE_LABELS[file.change]),
      file.movedFrom !== undefined && h('code', 'cs-path', file.movedFrom),
      file.movedFrom !== undefined && h('span', 'cs-change', 'to'),
      h('code', 'cs-path', file.path),
      hasLineCounts(file) &&
        h(
          'span',
          'cs-counts',
          h('span', 'cs-added', `+${file.added}`),
          ' ',
          h('span', 'cs-removed', `−${file.removed}`),
        ),
    ),
    ...file.notes.map((note) => h('p', 'cs-notice', note)),
    diffMarkup(file, 0, shown),
    shown < length &&
      h(
        'details',
        'cs-more',
        h('summary', '', `Show ${counted(length - shown, 'more line')}`),
        diffMarkup(file, shown, length),
      ),
  );
}

function codeMarkup(text: string): Markup {
  const block = (part: string): Markup => h('pre', '', h('code', '', part));
  const fold = foldOf(text);
  if (!fold) return block(text);
  const [start, middle, end] = fold;
  const isWholeLines = start.endsWith('\n') && middle.endsWith('\n');
  const amount = isWholeLines
    ? counted(middle.split('\n').length - 1, 'more line')
    : counted([...middle].length, 'more character');
  const more = h('details', 'cs-more', h('summary', '', `Show ${amount}`), block(middle));
  return h('div', 'cs-folded', block(start), more, block(end));
}

function factMarkup({ label, items, kind }: Fact): Markup {
  const content =
    kind === 'code'
      ? items.map(codeMarkup)
      : [
          listOf(
            'ul',
            '',
            items.map((text) => h('li', '', text)),
          ),
        ];
  return h('div', `cs-fact cs-${kind}`, h('dt', '', label), listOf('dd', '', content));
}

/** A card's heading: its status, where it comes from, the time left, and what will happen. */
export function headMarkup(review: Review, now: number): Markup {
  const { label, tone } = statusOf(review);
  return h(
    'header',
    'cs-head',
    h(
      'p',
      'cs-meta',
      h('span', `cs-status cs-${tone}`, label),
      ' ',
      h('span', 'cs-origin', originOf(review)),
      ' ',
      h('span', 'cs-time', timeOf(review, now)),
    ),
    h('h2', 'cs-title', review.summary),
  );
}

/** All that a card shows below its heading. */
export function bodyMarkup(review: Review): Markup {
  const open = openLines(review.files);
  return h(
    'div',
    'cs-body',
    listOf('dl', 'cs-facts', factsOf(review).map(factMarkup)),
    review.hidden && h('p', 'cs-notice cs-secret', HIDDEN_NOTICE),
    listOf(
      'div',
      'cs-files',
      review.files.map((file, index) => fileMarkup(file, open[index] ?? 0)),
    ),
  );
}

/**
 * Renders a review as an `<article>`, with all text escaped and no script, link or style. `reviewCss` styles it.
 * @example
 * const shown = await gate.review(id);
 * if (shown.ok) card.innerHTML = renderHtml(shown.review);
 */
export function renderHtml(review: Review, { now = Date.now() }: RenderOptions = {}): string {
  return toHtml(h('article', 'cs-card', headMarkup(review, now), bodyMarkup(review)));
}
