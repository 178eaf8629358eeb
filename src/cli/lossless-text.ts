import { isUtf8 } from 'node:buffer';

// A byte that is not UTF-8 travels as the lone surrogate U+DC00 + byte, which no valid text decodes to.
const STRAY_BASE = 0xdc00;
const STRAY = /([\udc80-\udcff]+)/u;

/** How many bytes the character has that starts with this one. */
const lengthOf = (lead: number): number => (lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1);

function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes
    .toString('latin1')
    .replace(/[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g, (run) => {
      if (run.length === 1) return String.fromCharCode(STRAY_BASE + run.charCodeAt(0));
      const own = Buffer.from(run, 'latin1');
      return isUtf8(own) ? own.toString() : String.fromCharCode(...Array.from(own, (byte) => STRAY_BASE + byte));
    });
}

/** Reads bytes as UTF-8, such that `toBytes` gives the same bytes back whatever they were. */
export async function* toText(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([held, chunk]);
    const unfinished = [1, 2, 3].find((back) => lengthOf(bytes.at(-back) ?? 0) > back) ?? 0;
    held = bytes.subarray(bytes.length - unfinished);
    yield decode(bytes.subarray(0, bytes.length - unfinished));
  }
  yield decode(held);
}

/** Writes text as UTF-8, and the bytes that `toText` could not read as they were. */
export async function* toBytes(chunks: AsyncIterable<string>): AsyncGenerator<Buffer> {
  let held = '';
  for await (const chunk of chunks) {
    const whole = held + chunk;
    held = /[\ud800-\udbff]/.test(whole.slice(-1)) ? whole.slice(-1) : '';
    const text = whole.slice(0, whole.length - held.length);
    // Latin-1 keeps the low byte of each code unit.
    const parts = text.isWellFormed() ? [text] : text.split(STRAY);
    yield Buffer.concat(parts.map((part, index) => Buffer.from(part, index % 2 === 0 ? 'utf8' : 'latin1')));
  }
}
