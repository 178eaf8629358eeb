import { sha256 } from '../../core/digest.js';
import { newToken, TOKEN_LENGTH } from './tokens.js';

/** What a host stores for a device, beside fields of its own. */
export interface Device {
  /** The hex SHA-256 of its key. It cannot be used as the key. */
  readonly keyHash: string;
}

/** A key that has just been made. */
export interface IssuedDeviceKey extends Device {
  /** Show it once, and store it nowhere. */
  readonly key: string;
}

/** Makes a device key. It is 32 random bytes, so a fast hash is enough to store it by. */
export function issueDeviceKey(): IssuedDeviceKey {
  const key = newToken('csd_');
  return { key, keyHash: sha256(key) };
}

function sameInConstantTime(hash: string, stored: string): boolean {
  let difference = hash.length ^ stored.length;
  for (let i = 0; i < hash.length; i++) difference |= hash.charCodeAt(i) ^ stored.charCodeAt(i);
  return difference === 0;
}

/** The device that a presented key belongs to, if any. Compares every hash in full, whichever matches. */
export function findDevice<D extends Device>(key: unknown, devices: Iterable<D>): D | undefined {
  if (typeof key !== 'string' || key.length !== TOKEN_LENGTH) return undefined;
  const hash = sha256(key);
  let found: D | undefined;
  for (const device of devices) if (sameInConstantTime(hash, device.keyHash)) found = device;
  return found;
}
