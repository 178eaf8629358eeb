import assert from 'node:assert/strict';
import { parseIndex } from '../../../src/proposals/reach/git-index.js';
import { mutate, some, soup, type Target } from '../inputs.js';

// Indexes are written here with one character for each byte.
const number = (value: number, bytes: number): string =>
  Buffer.from(value.toString(16).padStart(bytes * 2, '0'), 'hex').toString('latin1');

/** Git's own encoding of a count in version 4. */
function varint(value: number, more = 0): string {
  return (value > 127 ? varint((value >> 7) - 1, 128) : '') + String.fromCharCode((value & 127) | more);
}

/** An index as gitformat-index describes it. */
function indexOf(version: number, paths: readonly string[]): string {
  let last = '';
  const entries = paths.map((path) => {
    const name = Buffer.from(path).toString('latin1');
    const flags = version === 3 ? `${number(0x4000 | name.length, 2)}\0\0` : number(name.length, 2);
    const head = '\0'.repeat(24) + number(0o100644, 4) + '\x01'.repeat(32) + flags;
    if (version < 4) return head + name + '\0'.repeat(8 - ((head.length + name.length) % 8));
    let shared = 0;
    while (shared < name.length && name[shared] === last[shared]) shared++;
    const entry = `${head}${varint(last.length - shared)}${name.slice(shared)}\0`;
    last = name;
    return entry;
  });
  return `DIRC${number(version, 4)}${number(paths.length, 4)}${entries.join('')}${'\x02'.repeat(20)}`;
}

const read = (index: string): string[] | undefined => parseIndex(Buffer.from(index, 'latin1'))?.map(({ path }) => path);

export const target: Target<{ version: number; paths: string[]; damaged: string }> = {
  make(random) {
    const version = 2 + random.below(3);
    const paths = some(random, 0, 6, () => soup(random, [...'aab/é😀'], 2 ** random.below(10))).sort();
    return { version, paths, damaged: mutate(random, indexOf(version, paths), [...'\0\xff\x80\x40a']) };
  },
  check({ version, paths, damaged }) {
    assert.deepEqual(read(indexOf(version, paths)), paths, 'a valid index is misread');
    read(damaged);
  },
};
