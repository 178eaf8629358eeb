import { describe, expect, test } from 'vitest';
import { makeTree } from '../proposals/workspace/disk.fixture.js';
import { nodeWorkspace } from '../proposals/workspace/disk.node.js';
import { memoryWorkspace } from '../proposals/workspace/memory.js';
import { workspaceConformance } from './workspace-conformance.js';

describe.each([
  ['memoryWorkspace', memoryWorkspace],
  ['nodeWorkspace', (files) => nodeWorkspace(makeTree(files))],
])('%s', (_, create) => {
  for (const { name, run } of workspaceConformance(create)) test(name, run);
});

test('fails a workspace that commits one file at a time', async () => {
  const checks = workspaceConformance((files) => {
    const real = memoryWorkspace(files);
    const commit = async (writes) => (await Promise.all(writes.map((write) => real.commit([write])))).at(-1);
    return { ...real, commit };
  });
  const check = checks.find(({ name }) => name === 'changes nothing if a file has another base');
  await expect(check.run()).rejects.toThrow('Expected');
});
