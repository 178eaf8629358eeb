import { fileOffset, type Source } from './source.js';
import { countWhile, textOf } from './text.js';

/** A part of a text or of a file. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Gives the parts of a text that a model is not shown, in order. */
export type FindSecrets = (text: string) => readonly Span[];

/** Where in a file's bytes its secrets lie. */
export function secretsIn({ bytes, bom }: Source, findSecrets: FindSecrets): Span[] {
  const text = textOf(bytes);
  const isAscii = (index: number): boolean => text.charCodeAt(index) < 128;
  const nextAscii = (from: number): number => {
    let byte = from;
    while ((bytes[byte] ?? 0) >= 128) byte++;
    return byte;
  };
  // Only ASCII pairs off with bytes whatever the encoding, so a secret takes in a run of other characters at its edge.
  let [index, byte] = [0, bom];
  const afterAsciiBefore = (offset: number): number => {
    for (; index < offset; index++) if (isAscii(index)) byte = nextAscii(byte) + 1;
    return byte;
  };
  return findSecrets(text).map(({ start, end }) => ({
    start: isAscii(start) ? nextAscii(afterAsciiBefore(start)) : afterAsciiBefore(start),
    end: isAscii(end - 1) ? afterAsciiBefore(end) : nextAscii(afterAsciiBefore(end)),
  }));
}

/**
 * Where a byte string occurs in `source.text`, up to `most` times. A place that starts or ends inside a secret does not
 * count: it would let a model spell the secret out by trial, and let an edit of other text damage it unseen.
 */
export function occurrences(
  source: Source,
  needle: string,
  { secrets, most, overlapping }: { secrets: readonly Span[]; most: number; overlapping: boolean },
): number[] {
  const splitsSecret = (offset: number): boolean => {
    if (secrets.length === 0) return false;
    const byte = fileOffset(source, offset);
    return (secrets[countWhile(secrets, ({ end }) => end <= byte)]?.start ?? byte) < byte;
  };
  const offsets: number[] = [];
  for (let at = source.text.indexOf(needle); at !== -1; ) {
    const counts = !splitsSecret(at) && !splitsSecret(at + needle.length);
    if (counts && offsets.push(at) === most) break;
    at = source.text.indexOf(needle, at + (counts && !overlapping ? needle.length : 1));
  }
  return offsets;
}
