import { hash } from 'node:crypto';

/** The hex SHA-256 of bytes, or of a string's UTF-8 form. */
export function sha256(data: Uint8Array | string): string {
  return hash('sha256', data);
}
