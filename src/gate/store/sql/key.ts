import { sha256 } from '../../../core/digest.js';

// PostgreSQL refuses an index entry over about 2,700 bytes, and an entry holds up to five keys.
const MAX_LENGTH = 500;
const ESCAPED = /[^"-}]/g;

const escapeUnit = (unit: string): string =>
  (unit < '"' ? '!' : '~') + unit.charCodeAt(0).toString(16).padStart(4, '0');

/**
 * Spells any string as a key column holds it: in ASCII, since databases cut text at a NUL or change half of a surrogate
 * pair, which would make two keys one. `!` and `~` begin escapes, so that keys sort as their strings do by code unit.
 */
export function keyOf(text: string): string {
  const key = text.replace(ESCAPED, escapeUnit);
  return key.length < MAX_LENGTH ? key : key.slice(0, MAX_LENGTH - 64) + sha256(key);
}
