import type { Rule } from './rules/rule.js';

/** One anchor of one rule. */
export interface Anchor {
  readonly text: string;
  readonly rule: Rule;
}

const BLOCK = 4096;

/** Finds the few places in a text where a rule is worth trying, at one table look-up per character. */
export class AnchorIndex {
  /** For each hash of three characters, the number of its bucket, or 0. */
  readonly #table = new Uint16Array(1 << 15);
  readonly #buckets: Anchor[][] = [[]];
  /** For each bucket, a bit for each character that can come fourth. */
  readonly #fourth: number[] = [0];
  /** The first one and two characters of every anchor, in lower case. */
  readonly #openings = new Set<string>();
  readonly #block = new Uint8Array(BLOCK);
  readonly #encoder = new TextEncoder();

  constructor(rules: readonly Rule[]) {
    for (const rule of rules) {
      for (const text of rule.anchors) {
        const hash = hashAt(text, 0);
        this.#table[hash] ||= this.#buckets.push([]) - 1;
        this.candidatesAt(text, 0).push({ text, rule });
        const bucket = this.#table[hash] as number;
        this.#fourth[bucket] = (this.#fourth[bucket] ?? 0) | (text.length > 3 ? 1 << text.charCodeAt(3) : -1);
        this.#openings.add(text.slice(0, 1).toLowerCase()).add(text.slice(0, 2).toLowerCase());
      }
    }
  }

  /** Every place from `from` on where an anchor may start, in order. */
  find(text: string, from: number): number[] {
    const places: number[] = [];
    // Blocks overlap by the two characters at which no hash can start.
    for (let start = from; start + 2 < text.length; start += BLOCK - 2) {
      this.#search(this.#load(text.slice(start, start + BLOCK)), start, places);
    }
    return places;
  }

  /** Puts each character's low byte into the block, since bytes are read several times as fast as a string. */
  #load(text: string): number {
    const block = this.#block;
    const encoded = text.length < 64 ? undefined : this.#encoder.encodeInto(text, block);
    if (encoded?.read !== text.length || encoded.written !== text.length) {
      for (let i = 0; i < text.length; i++) block[i] = text.charCodeAt(i);
    }
    return text.length;
  }

  #search(length: number, start: number, places: number[]): void {
    const table = this.#table;
    const block = this.#block;
    for (let at = nextHit(table, block, 0, length); at !== -1; at = nextHit(table, block, at + 1, length)) {
      const bucket = table[hashOf(block[at] as number, block[at + 1] as number, block[at + 2] as number)] as number;
      // A shift counts modulo 32, which folds case as the hash does.
      if (at + 3 === length || ((this.#fourth[bucket] as number) >>> (block[at + 3] as number)) & 1)
        places.push(start + at);
    }
  }

  /** The anchors that may start at a place that `find` gave. */
  candidatesAt(text: string, at: number): Anchor[] {
    return this.#buckets[this.#table[hashAt(text, at)] as number] as Anchor[];
  }

  /** Where a text ends in the first one or two characters of an anchor; otherwise its length. */
  openingAtEnd(text: string, from: number): number {
    let at = Math.max(from, text.length - 2);
    while (at < text.length && !this.#openings.has(text.slice(at).toLowerCase())) at++;
    return at;
  }
}

/** Whether a text agrees with an anchor, for as far as the text goes. */
export function agrees(anchor: Anchor, text: string, at: number): boolean {
  const length = Math.min(anchor.text.length, text.length - at);
  const fold = anchor.rule.ignoreCase ? 32 : 0;
  for (let i = 0; i < length; i++) {
    if ((text.charCodeAt(at + i) | fold) !== (anchor.text.charCodeAt(i) | fold)) return false;
  }
  return true;
}

/** The hot loop. It calls nothing, so that the engine keeps everything in registers. */
function nextHit(table: Uint16Array, block: Uint8Array, from: number, length: number): number {
  let hash = 0;
  for (let i = from; i < length; i++) {
    hash = ((hash << 5) | ((block[i] as number) & 31)) & 0x7fff;
    if (table[hash] !== 0 && i >= from + 2) return i - 2;
  }
  return -1;
}

/** Five bits a character, so that case makes no difference. */
function hashOf(first: number, second: number, third: number): number {
  return ((first & 31) << 10) | ((second & 31) << 5) | (third & 31);
}

function hashAt(text: string, at: number): number {
  return hashOf(text.charCodeAt(at), text.charCodeAt(at + 1), text.charCodeAt(at + 2));
}
