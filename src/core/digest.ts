import { sha256 } from '#sha256';
import { canonicalJson } from './canonical.js';

export { sha256 };

/** The hex SHA-256 of a value's canonical JSON (RFC 8785). Throws `not_json` for anything but plain JSON. */
export function digestOf(value: unknown): string {
  return sha256(canonicalJson(value));
}
