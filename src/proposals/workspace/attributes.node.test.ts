import fs from 'node:fs';
import { createGate, definePolicy, sha256 } from 'countersign';
import native from 'fs-native-extensions';
import { describe, expect, test } from 'vitest';
import { makeTree } from './disk.fixture.js';
import { nodeWorkspace } from './disk.node.js';
import { withFile } from './system.node.js';

// As Linux stores `user::rw-, user:1234:rw-, group::---, mask::rw-, other::---`. The mode then reads 660.
const ACL = '0200000001000600ffffffff02000600d204000004000000ffffffff10000600ffffffff20000000ffffffff';
const base = sha256('old');

const set = (path, name, hex) => withFile(path, 'r', (fd) => native.setAttrSync(fd, name, Buffer.from(hex, 'hex')));
const describeFile = (path) =>
  withFile(path, 'r', (fd) => ({
    mode: fs.fstatSync(fd).mode,
    ...Object.fromEntries(native.listAttrsSync(fd).map((name) => [name, native.getAttrSync(fd, name)])),
  }));

describe.runIf(process.platform === 'linux').each([
  ['an edit', { content: 'new' }, 'f'],
  ['a move', { moveTo: 'g' }, 'g'],
  ['a deletion', { delete: true }, undefined],
])('%s, and its revert,', (_, change, result) => {
  test.for([
    ['keep an ACL and extended attributes', { 'system.posix_acl_access': ACL, 'user.a': '00ff', 'user.b': '' }, 'f'],
    ["do not let in those whom the folder's default ACL names", { 'system.posix_acl_default': ACL }, '.'],
  ])('%s', async ([, attributes, holder], { skip }) => {
    const root = makeTree({ f: 'old' });
    try {
      for (const [name, value] of Object.entries(attributes)) set(`${root}/${holder}`, name, value);
    } catch (error) {
      skip(error.code === 'ENOTSUP', 'this disk has no extended attributes');
      throw error;
    }
    const before = describeFile(`${root}/f`);
    const gate = createGate({ policy: definePolicy({ root }), workspace: nodeWorkspace(root) });
    const changes = [{ path: 'f', base, ...change }];
    const { proposal } = await gate.conversation({ mode: 'auto' }).propose({ kind: 'edit', changes });
    expect(await gate.apply(proposal.id)).toMatchObject({ ok: true });
    if (result) expect(describeFile(`${root}/${result}`)).toEqual(before);
    expect(await gate.revert(proposal.id)).toMatchObject({ ok: true });
    expect(describeFile(`${root}/f`)).toEqual(before);
  });
});
