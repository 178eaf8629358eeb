import type { Review, ReviewFile } from '../../proposals/review.js';
import { numberLines, SIGNS } from './diff-lines.js';
import {
  CHANGE_LABELS,
  type Fact,
  factsOf,
  HIDDEN_NOTICE,
  isOpen,
  lineCountsOf,
  NO_NEWLINE,
  originOf,
  type RenderOptions,
  SECRET_IN_LINE,
  statusOf,
  timeLeft,
} from './wording.js';
import { wrap } from './wrap.js';

/** What `renderText` takes. */
export interface TextOptions extends RenderOptions {
  /** Whether to use ANSI colours. Defaults to `false`. */
  readonly color?: boolean | undefined;
  /** The terminal's columns. Defaults to 80; a card needs 32. */
  readonly width?: number | undefined;
}

const ANSI = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, alarm: '1;31' } as const;
type Style = keyof typeof ANSI;

/** One entry of a card: its own words on the left of the bar, anyone else's on the right. */
interface Row {
  readonly label: string;
  readonly text: string;
  readonly style?: Style | undefined;
}

const MIN_WIDTH = 32;
const LABEL_WIDTH = 11;
const LINE_STYLES = { context: undefined, add: 'green', remove: 'red' } as const;

const list = (label: string, texts: readonly string[], style?: Style): Row[] =>
  texts.map((text, index) => ({ label: index === 0 ? label : '·', text, style }));

const FACT_STYLES: Partial<Record<Fact['kind'], Style>> = { risk: 'alarm', reason: 'yellow' };

function summaryRows(review: Review): Row[] {
  return [
    { label: 'Request', text: review.summary, style: 'bold' },
    { label: 'From', text: originOf(review), style: 'dim' },
    // Without colour, only the label can make a risk stand out.
    ...factsOf(review).flatMap(({ label, items, kind }) =>
      list(kind === 'risk' ? `! ${label.toUpperCase()}` : label, items, FACT_STYLES[kind]),
    ),
    ...list('Secret', review.hidden ? [HIDDEN_NOTICE] : [], 'yellow'),
  ];
}

function fileRows(file: ReviewFile): Row[] {
  const rows: Row[] = [
    ...list('Move', file.movedFrom === undefined ? [] : [file.movedFrom], 'bold'),
    { label: file.change === 'move' ? 'to' : CHANGE_LABELS[file.change], text: file.path, style: 'bold' },
    ...list('Lines', [lineCountsOf(file) ?? []].flat(), 'dim'),
    ...list('Note', file.notes, 'yellow'),
  ];
  for (const [index, hunk] of file.hunks.entries()) {
    if (index > 0) rows.push({ label: '...', text: '' });
    for (const { before = '', after = '', type, text, hidden, noNewline } of numberLines(hunk)) {
      rows.push({ label: `${before} ${`${after}`.padStart(4)} ${SIGNS[type]}`, text, style: LINE_STYLES[type] });
      if (hidden) rows.push({ label: 'Secret', text: SECRET_IN_LINE, style: 'dim' });
      if (noNewline) rows.push({ label: 'Note', text: NO_NEWLINE, style: 'dim' });
    }
  }
  return rows;
}

/**
 * Renders a review as a card for a terminal or a log, uncut and with no final line break.
 * Whatever a model wrote stands to the right of a bar (`│`, or `┆` where a long line goes on), so it cannot pass for
 * the card's own labels, line numbers or signs.
 * @example
 * console.log(renderText(review, { color: true, width: process.stdout.columns }));
 */
export function renderText(review: Review, { color = false, width = 80, now = Date.now() }: TextOptions = {}): string {
  // The last column stays free, because some terminals wrap on reaching it.
  const columns = (width >= MIN_WIDTH ? Math.floor(width) : MIN_WIDTH) - 1;
  const paint = (style: Style | undefined, text: string): string =>
    color && style && text ? `\x1b[${ANSI[style]}m${text}\x1b[0m` : text;
  const rule = (joint: string): string =>
    paint('dim', `${'─'.repeat(LABEL_WIDTH + 1)}${joint}`.padEnd(Math.min(columns, 100), '─'));

  function draw({ label, text, style }: Row): string[] {
    const lines = label.length > LABEL_WIDTH ? wrap(label, columns).map((piece) => paint('dim', piece)) : [];
    let margin = lines.length > 0 ? '' : label;
    for (const line of text.split('\n')) {
      for (const [index, piece] of wrap(line, columns - LABEL_WIDTH - 3).entries()) {
        const left = paint('dim', `${margin.padStart(LABEL_WIDTH)} ${index === 0 ? '│' : '┆'}`);
        lines.push(piece === '' ? left : `${left} ${paint(style, piece)}`);
        margin = '';
      }
    }
    return lines;
  }

  const { label, tone } = statusOf(review);
  const remaining = isOpen(review) ? paint('dim', ` · ${timeLeft(review.expiresAt, now)}`) : '';
  return [
    paint(tone === 'failure' ? 'alarm' : 'bold', label) + remaining,
    rule('┬'),
    ...summaryRows(review).flatMap(draw),
    ...review.files.flatMap((file) => [rule('┼'), ...fileRows(file).flatMap(draw)]),
    rule('┴'),
  ].join('\n');
}
