export const DIGITS = '0123456789';
export const LOWER = 'abcdefghijklmnopqrstuvwxyz';
export const UPPER = LOWER.toUpperCase();
export const ALNUM = DIGITS + LOWER + UPPER;
export const HEX = `${DIGITS}abcdef`;
export const BASE64 = `${ALNUM}+/`;
export const BASE64_URL = `${ALNUM}-_`;

/** Made-up values from a seed, so that no test secret has to be committed. */
export interface Random {
  below(limit: number): number;
  pick<Item>(items: readonly Item[]): Item;
  text(alphabet: string, length: number): string;
  uuid(): string;
}

/** Starts a repeatable sequence. */
export function createRandom(seed: number): Random {
  let state = seed;
  const below = (limit: number): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const text = (alphabet: string, length: number): string =>
    Array.from({ length }, () => alphabet[below(alphabet.length)]).join('');
  return {
    below,
    text,
    pick: (items) => items[below(items.length)] as (typeof items)[number],
    uuid: () => [8, 4, 4, 4, 12].map((length) => text(HEX, length)).join('-'),
  };
}
