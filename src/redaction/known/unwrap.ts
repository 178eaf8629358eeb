import { matchAt } from '../rules/rule.js';
import { lineTest } from './lines.js';
import type { Span } from './text-set.js';

/** Encoded data with its line breaks and layout removed, and a way to map positions back to the original text. */
export interface Unwrapped {
  readonly text: string;
  original(span: Span): Span;
}

/** A piece of the data. `lineEnd` is set in a dump, where the rest of the line may show the same bytes as text. */
interface Piece extends Span {
  readonly lineEnd?: number;
}

/** No tool wraps narrower than this. */
const MIN_WIDTH = 16;
/** A line break, real or escaped, then any indentation, with or without the sign of a diff, and then data. */
const NEXT_LINE = /(?:\r?\n|(?:\\r)?\\n)(?:[+-]?[ \t]+)?([\w+/=-]+)/y;
/** By character code, whether base64 or hex can hold it. */
const IS_DATA = Array.from({ length: 128 }, (_, code) => /[\w+/-]/.test(String.fromCharCode(code)));
/** A line of `xxd`, `hexdump -C` or `od -tx1`: perhaps an offset, and then groups of hex digits. */
const DUMP_LINE =
  /^((?:[\da-f]{6,8}:?)? {0,2})((?:[\da-f]{2}){1,2}(?: (?:[\da-f]{2}){1,2}\b| {2}[\da-f]{2}(?= [\da-f]{2}\b| {2}))*)(?![^\s]).*/gim;
const HEX_GROUPS = /(?:[\da-f]{6,8}:?)? {0,2}(?:(?:[\da-f]{2}){1,2} ){4}/iy;
/** A line of `od -c`: an offset, and then a character or an escape in every four columns. */
const CHARACTER_LINE = /^(0\d{6})((?: {3}.| {2}\\.| \d{3}){1,16})$/gm;
/** A colour that starts or ends within a word, as where grep marks a match. */
const COLOUR_IN_WORD = /\w\x1b\[[\d;]*m(?:\x1b\[K)?\w/;
const BETWEEN_COLOURS = /(?:\x1b\[[\d;]*[mK])*([^\x1b]*)/g;
const isCharacterLine = /* @__PURE__ */ lineTest(/0\d{6}(?: {3}.| {2}\\.){2}/y, /\d/);
const isDumpLine = /* @__PURE__ */ lineTest(HEX_GROUPS, /[\da-f]/i, true);

function join(source: string, pieces: readonly Piece[]): Unwrapped {
  const starts: number[] = [];
  let text = '';
  for (const { start, end } of pieces) {
    starts.push(text.length);
    text += source.slice(start, end);
  }
  function locate(at: number): [piece: Piece, place: number] {
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] as number) <= at) low = middle;
      else high = middle - 1;
    }
    const piece = pieces[low] as Piece;
    return [piece, piece.start + at - (starts[low] as number)];
  }
  return {
    text,
    original({ start, end }) {
      const [last, place] = locate(end - 1);
      return { start: locate(start)[1], end: last.lineEnd ?? place + 1 };
    },
  };
}

/** The data that ends at the line break whose last part, a real or an escaped `\n`, starts at `at`. */
function dataBefore(text: string, at: number): Span {
  const end = text[at] === '\n' ? at - Number(text[at - 1] === '\r') : at - 2 * Number(text.endsWith('\\r', at));
  let start = end;
  while (start > 0 && IS_DATA[text.charCodeAt(start - 1)]) start--;
  return { start, end };
}

/** Adds the data that is wrapped at the line break at `lineBreak`, if any is. Gives the place up to which it has read. */
function addWrappedBlock(text: string, lineBreak: number, blocks: Unwrapped[]): number {
  const first = dataBefore(text, lineBreak);
  if (first.end - first.start < MIN_WIDTH || !matchAt(NEXT_LINE, text, first.end)) return lineBreak;
  const pieces: Piece[] = [first];
  let at = first.end;
  for (let line = matchAt(NEXT_LINE, text, at); line; line = matchAt(NEXT_LINE, text, at)) {
    const { length } = line[1] as string;
    at += line[0].length;
    pieces.push({ start: at - length, end: at });
    if (length < MIN_WIDTH) break;
  }
  blocks.push(join(text, pieces));
  // A sign at the start of a line may be a diff's, or the data's own.
  const isSigned = ({ start }: Piece): boolean => text[start] === '+' || text[start] === '-';
  const unsigned = (piece: Piece): Piece => (isSigned(piece) ? { ...piece, start: piece.start + 1 } : piece);
  if (pieces.slice(1, -1).every(isSigned) && isSigned(pieces[1] as Piece))
    blocks.push(join(text, pieces.map(unsigned)));
  return at;
}

function dumpedBytes(text: string, lines: RegExp): Unwrapped {
  const pieces = [...text.matchAll(lines)].flatMap(({ 0: line, 1: offset = '', 2: groups = '', index }) =>
    Array.from(groups.matchAll(/\S+/g), (group) => {
      const start = index + offset.length + group.index;
      return { start, end: start + group[0].length, lineEnd: index + line.length };
    }),
  );
  return join(text, pieces);
}

function withoutColours(text: string): Unwrapped {
  const pieces = Array.from(text.matchAll(BETWEEN_COLOURS), ({ 0: whole, 1: plain = '', index }) => ({
    start: index + whole.length - plain.length,
    end: index + whole.length,
  }));
  return join(text, pieces);
}

/**
 * The data in a text that is spread over several lines, laid out as a dump or broken up by colours, joined into runs.
 * @param lines - Where each line of the text starts.
 */
export function unwrap(text: string, lines: Uint32Array): Unwrapped[] {
  const blocks: Unwrapped[] = [];
  if (text.length <= MIN_WIDTH) return blocks;
  let read = 0;
  for (const start of lines) if (start - 1 > read) read = addWrappedBlock(text, start - 1, blocks);
  for (let at = text.indexOf('\\n'); at !== -1; at = text.indexOf('\\n', at + 1))
    at = addWrappedBlock(text, at, blocks);
  if (lines.some((start) => isDumpLine(text, start))) blocks.push(dumpedBytes(text, DUMP_LINE));
  if (lines.some((start) => isCharacterLine(text, start))) blocks.push(dumpedBytes(text, CHARACTER_LINE));
  if (text.includes('\x1b') && COLOUR_IN_WORD.test(text)) blocks.push(withoutColours(text));
  return blocks;
}

/** Whether a line, with its line break, may be encoded data that goes on in the next line. */
export function mayContinue(line: string): boolean {
  const { start, end } = dataBefore(line, line.length - 1);
  return end - start >= MIN_WIDTH || isDumpLine(line, 0) || isCharacterLine(line, 0);
}
