import type { Rule } from './rules/rule.js';

/** One anchor of one rule. */
export interface Anchor {
  readonly text: string;
  readonly rule: Rule;
}

/** Finds the few places in a text where a rule is worth trying, at one table look-up per character. */
export class AnchorIndex {
  /** For each hash of three characters, the number of its bucket, or 0. */
  readonly #table = new Uint16Array(1 << 15);
  readonly #buckets: Anchor[][] = [[]];
  /** The first one and two characters of every anchor, in lower case. */
  readonly #openings = new Set<string>();

  constructor(rules: readonly Rule[]) {
    for (const rule of rules) {
      for (const text of rule.anchors) {
        const hash = hashAt(text, 0);
        this.#table[hash] ||= this.#buckets.push([]) - 1;
        this.candidatesAt(text, 0).push({ text, rule });
        this.#openings.add(text.slice(0, 1).toLowerCase()).add(text.slice(0, 2).toLowerCase());
      }
    }
  }

  /** The first place from `from` on where an anchor may start, or -1. */
  next(text: string, from: number): number {
    const table = this.#table;
    const length = text.length;
    if (from + 2 >= length) return -1;
    let hash = roll(roll(0, text.charCodeAt(from)), text.charCodeAt(from + 1));
    for (let i = from + 2; i < length; i++) {
      hash = roll(hash, text.charCodeAt(i));
      if (table[hash] !== 0) return i - 2;
    }
    return -1;
  }

  /** The anchors that may start at a place that `next` gave. */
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

/** Five bits a character, so that case makes no difference and the fourth character back has left the hash. */
function roll(hash: number, code: number): number {
  return ((hash << 5) | (code & 31)) & 0x7fff;
}

function hashAt(text: string, at: number): number {
  return roll(roll(roll(0, text.charCodeAt(at)), text.charCodeAt(at + 1)), text.charCodeAt(at + 2));
}
