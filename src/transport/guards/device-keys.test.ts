import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { findDevice, issueDeviceKey } from './index.js';

test('a key is 32 random bytes, stored as its SHA-256', () => {
  const issued = Array.from({ length: 50 }, issueDeviceKey);
  expect(new Set(issued.map(({ key }) => key)).size).toBe(50);
  for (const device of issued) {
    expect(device.key).toMatch(/^csd_[\w-]{43}$/);
    expect(device.keyHash).toBe(createHash('sha256').update(device.key).digest('hex'));
    expect(findDevice(device.key, issued)).toBe(device);
  }
});

test('nothing else finds a device', () => {
  const { key, keyHash } = issueDeviceKey();
  for (const wrong of [issueDeviceKey().key, keyHash, `${key}x`, '', undefined, [key]]) {
    expect(findDevice(wrong, [{ keyHash }])).toBeUndefined();
  }
  expect(findDevice(key, [{ keyHash: '' }, { keyHash: `${keyHash}0` }])).toBeUndefined();
});
