import { safeHead, safeTail } from './cut.js';

const NEWLINE = 0x0a;

/** Keeps the start and the end of a stream of any length, in bounded memory. */
export class OutputBuffer {
  readonly #half: number;
  #head: Buffer[] = [];
  #tail: Buffer[] = [];
  #tailBytes = 0;
  #total = 0;

  constructor(maxBytes: number) {
    this.#half = Math.ceil(maxBytes / 2);
  }

  get truncated(): boolean {
    return this.#total > 2 * this.#half;
  }

  add(chunk: Buffer): void {
    const room = Math.max(0, this.#half - this.#total);
    this.#total += chunk.length;
    if (room > 0) this.#head.push(chunk.subarray(0, room));
    if (chunk.length <= room) return;
    this.#tail.push(chunk.subarray(room));
    this.#tailBytes += chunk.length - room;
    while (this.#tail[0] && this.#tailBytes - this.#tail[0].length >= this.#half) {
      this.#tailBytes -= this.#tail[0].length;
      this.#tail.shift();
    }
  }

  /** @param ended - If not, a line that is still being written is held back, since it may be half of a secret. */
  text(ended: boolean): string {
    const settled = (bytes: Buffer): string =>
      bytes.toString('utf8', 0, ended ? undefined : bytes.lastIndexOf(NEWLINE) + 1);
    if (!this.truncated) return settled(Buffer.concat([...this.#head, ...this.#tail]));
    const head = safeHead(Buffer.concat(this.#head).toString());
    const tail = safeTail(settled(Buffer.concat(this.#tail).subarray(this.#tailBytes - this.#half)));
    const missing = this.#total - Buffer.byteLength(head + tail);
    return `${head}${head === '' || head.endsWith('\n') ? '' : '\n'}[${missing} bytes of output left out]\n${tail}`;
  }
}
