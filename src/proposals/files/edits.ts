import type { Edit, FindEdit, LineEdit } from '../../core/action.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import { findMarkers } from '../../redaction/marker.js';
import {
  applySplices,
  bomLength,
  byteString,
  countWhile,
  decode,
  decodeExactly,
  encode,
  isBinary,
  lineStarts,
  MAX_FILE_BYTES,
  offsetsOf,
  REPLACEMENT_CHARACTER,
  refuseBinary,
  type Splice,
} from './text.js';

/** The most places that the edits of one change may touch. */
const MAX_PLACES = 1_000_000;
const AROUND_MARKERS =
  'A [redacted:…] marker stands for a secret that you were not shown. Edit around it: use a find that covers only text before or after the marker, or replace other lines by number.';

type Ending = '\n' | '\r\n';
type Spliced = Result<{ readonly splices: readonly Splice[] }>;

/** A file prepared for editing. Offsets count bytes. */
interface Source {
  readonly bytes: Uint8Array;
  /** The length of the byte order mark, which no edit reaches. */
  readonly bom: number;
  /** The file as a byte string, with each CRLF read as LF. */
  readonly text: string;
  /** Where in `text` the line breaks lie that are CRLF in the file. */
  readonly crlfs: readonly number[];
  /** The ending of most lines, or `undefined` for a file without a line break. */
  readonly ending: Ending | undefined;
}

function prepare(bytes: Uint8Array): Source {
  const bom = bomLength(bytes);
  const raw = byteString(bytes.subarray(bom));
  const crlfs = raw.includes('\r') ? offsetsOf(raw, '\r\n').map((offset, earlier) => offset - earlier) : [];
  if (crlfs.length === 0) return { bytes, bom, text: raw, crlfs, ending: raw.includes('\n') ? '\n' : undefined };
  const ending = crlfs.length * 2 > offsetsOf(raw, '\n').length ? '\r\n' : '\n';
  return { bytes, bom, text: raw.replaceAll('\r\n', '\n'), crlfs, ending };
}

/** Turns an offset in `text` into one in the file. */
function fileOffset({ bom, crlfs }: Source, offset: number): number {
  return bom + offset + countWhile(crlfs, (crlf) => crlf < offset);
}

/** The ending of the line at an offset in `text`, so that an edit fits in where a file mixes both. */
function endingAt(source: Source, offset: number): Ending | undefined {
  const lineBreak = source.crlfs.length === 0 ? -1 : source.text.indexOf('\n', offset);
  if (lineBreak === -1) return source.ending;
  return source.bytes[fileOffset(source, lineBreak)] === 13 ? '\r\n' : '\n';
}

const withEnding = (text: string, ending: Ending | undefined): string =>
  ending === undefined ? text : text.replace(ending === '\n' ? /\r\n/g : /\r?\n/g, ending);

const withoutBom = (text: string): string => (text.startsWith('\ufeff') ? text.slice(1) : text);

/** Refuses text that would write, in place of `old`, something that the model was shown instead of the real bytes. */
function checkWritten(text: string, old: Uint8Array, place: string): Refusal | undefined {
  if (!text.isWellFormed()) {
    return refuse('invalid', `${place} holds half of a surrogate pair, which UTF-8 cannot encode. Send it again.`);
  }
  if (text.includes(REPLACEMENT_CHARACTER) && decodeExactly(old) === undefined) {
    return refuse(
      'not_text',
      `${place} would overwrite bytes that are not UTF-8 with U+FFFD, which is only how they were shown. Use a find that leaves those characters out.`,
    );
  }
  const written = findMarkers(text);
  if (written.length === 0) return undefined;
  const had = new Map<string, number>();
  for (const marker of findMarkers(decode(old))) had.set(marker, (had.get(marker) ?? 0) + 1);
  for (const marker of written) had.set(marker, (had.get(marker) ?? 0) - 1);
  if ([...had.values()].every((left) => left >= 0)) return undefined;
  return refuse('redacted_content', `${place} would write a redaction marker into the file. ${AROUND_MARKERS}`);
}

function refuseMiss(find: string, place: string): Refusal {
  const missed = `${place}: the text to find does not occur in the file.`;
  if (findMarkers(find).length > 0) return refuse('redacted_content', `${missed} ${AROUND_MARKERS}`);
  return refuse(
    'no_match',
    find.includes(REPLACEMENT_CHARACTER)
      ? `${missed} U+FFFD stands for bytes that are not UTF-8, so leave it out of the find.`
      : `${missed} Copy it exactly, with its whitespace, from the file as you read it.`,
  );
}

function spliceFind(source: Source, edit: FindEdit, place: string): Spliced {
  const strip = source.bom > 0 && edit.find.startsWith('\ufeff') ? withoutBom : (text: string) => text;
  const find = strip(edit.find);
  const replace = strip(edit.replace);
  if (find === '') return refuse('invalid', `${place}: the text to find is empty. To insert, use a line edit.`);
  const needle = byteString(encode(withEnding(find, '\n')));
  const first = find.isWellFormed() ? source.text.indexOf(needle) : -1;
  if (first === -1) return refuseMiss(find, place);

  const second = edit.all ? -1 : source.text.indexOf(needle, first + 1);
  if (second !== -1) {
    const lineAt = (offset: number): number => offsetsOf(source.text.slice(0, offset), '\n').length + 1;
    return refuse(
      'ambiguous_match',
      `${place}: the text to find occurs more than once, first on lines ${lineAt(first)} and ${lineAt(second)}. Add surrounding text until it is unique, or set all: true.`,
    );
  }
  const offsets = edit.all ? offsetsOf(source.text, needle) : [first];
  if (offsets.length > MAX_PLACES) return refusePlaces(place);
  const refusal = checkWritten(replace, encode(find), place);
  if (refusal) return refusal;

  const multiline = replace.includes('\n');
  const encoded = new Map<Ending | undefined, Uint8Array>();
  const splices = offsets.map((offset) => {
    const ending = multiline ? endingAt(source, offset) : undefined;
    const bytes = encoded.get(ending) ?? encode(withEnding(replace, ending));
    encoded.set(ending, bytes);
    return { start: fileOffset(source, offset), end: fileOffset(source, offset + needle.length), bytes };
  });
  return { ok: true, splices };
}

function spliceLines(source: Source, starts: readonly number[], edit: LineEdit, place: string): Spliced {
  const from = starts[edit.startLine - 1];
  const to = starts[edit.endLine];
  if (from === undefined || to === undefined || to < from) {
    const lines = starts.length - 1;
    return refuse(
      'invalid',
      `${place}: lines ${edit.startLine} to ${edit.endLine} are not a range in a file of ${lines} lines. To append, use startLine ${lines + 1} and endLine ${lines}.`,
    );
  }
  const start = fileOffset(source, from);
  const end = fileOffset(source, to);
  const replace = from === 0 && source.bom > 0 ? withoutBom(edit.replace) : edit.replace;
  const lines = replace === '' || replace.endsWith('\n') ? replace : `${replace}\n`;
  const bytes = encode(withEnding(lines, endingAt(source, from)));
  return (
    checkWritten(replace, source.bytes.subarray(start, end), place) ?? { ok: true, splices: [{ start, end, bytes }] }
  );
}

const refusePlaces = (place: string): Refusal =>
  refuse('too_large', `${place} brings the change past ${MAX_PLACES} places. Split it up.`);

const refuseSize = (path: string): Refusal =>
  refuse('too_large', `${path} would grow past ${MAX_FILE_BYTES} bytes, the most that a change may write.`);

/** Applies edits that all refer to `before`. Every byte outside them survives. */
export function applyEdits(path: string, before: Uint8Array, edits: readonly Edit[]): Result<{ bytes: Uint8Array }> {
  if (isBinary(before)) return refuseBinary(path, before);
  const source = prepare(before);
  const starts = edits.some((edit) => !('find' in edit)) ? lineStarts(source.text) : [];
  // Line edits deal in whole lines. A last line without a line break borrows one, and gives it back afterwards.
  const borrows =
    source.text !== '' &&
    !source.text.endsWith('\n') &&
    edits.some((edit) => !('find' in edit) && edit.endLine === starts.length - 1);

  const splices: (Splice & { readonly number: number })[] = [];
  let size = before.length;
  for (const [index, edit] of edits.entries()) {
    const place = `Edit ${index + 1} of ${path}`;
    const made = 'find' in edit ? spliceFind(source, edit, place) : spliceLines(source, starts, edit, place);
    if (!made.ok) return made;
    if (splices.length + made.splices.length > MAX_PLACES) return refusePlaces(place);
    for (const { start, end, bytes } of made.splices) {
      splices.push({ start, end, bytes, number: index + 1 });
      size += bytes.length - (end - start);
    }
  }
  if (size > MAX_FILE_BYTES) return refuseSize(path);

  splices.sort((a, b) => a.start - b.start || a.end - b.end);
  for (const [index, splice] of splices.entries()) {
    const last = splices[index - 1];
    if (!last || (last.end <= splice.start && last.start !== splice.end)) continue;
    const numbers = `${Math.min(last.number, splice.number)} and ${Math.max(last.number, splice.number)}`;
    return refuse(
      'overlapping_edits',
      `Edits ${numbers} of ${path} touch the same place. Every edit refers to the file as you read it, so merge them into one.`,
    );
  }
  if (!borrows) return { ok: true, bytes: applySplices(before, splices) };

  // The borrowed line break goes in front of appended lines, unless the last line was replaced and brought its own.
  const appended = splices.at(-1)?.start === before.length ? splices.pop() : undefined;
  let bytes = applySplices(before, splices);
  if (appended && appended.bytes.length > 0) {
    const ended = bytes.length === source.bom || bytes.at(-1) === 10;
    const at = { start: bytes.length, end: bytes.length };
    bytes = applySplices(bytes, [
      { ...at, bytes: encode(ended ? '' : (source.ending ?? '\n')) },
      { ...at, bytes: appended.bytes },
    ]);
  }
  const lineBreak = bytes.at(-1) !== 10 ? 0 : bytes.at(-2) === 13 ? 2 : 1;
  return { ok: true, bytes: bytes.subarray(0, bytes.length - lineBreak) };
}

/** The bytes of a whole new text. Over an existing file, it takes that file's byte order mark and line endings. */
export function applyContent(path: string, before: Uint8Array | null, content: string): Result<{ bytes: Uint8Array }> {
  if (before && isBinary(before)) return refuseBinary(path, before);
  if (content.length > MAX_FILE_BYTES) return refuseSize(path);
  const source = prepare(before ?? new Uint8Array());
  const refusal = checkWritten(content, source.bytes, `The content for ${path}`);
  if (refusal) return refusal;
  const bytes = encode(withEnding(source.bom > 0 ? `\ufeff${withoutBom(content)}` : content, source.ending));
  return bytes.length > MAX_FILE_BYTES ? refuseSize(path) : { ok: true, bytes };
}
