import { expect, test } from 'vitest';
import { bundle } from '../desktop/build.js';

test('the gate holds no code for processes, files, the network or the coordinator', async () => {
  const { code, imports, sources } = await bundle(new URL('./safety-gate.ts', import.meta.url));
  expect(imports.filter((name) => name !== 'node:crypto')).toEqual([]);
  expect(sources).not.toContain('coordinator.ts');
  expect(code).not.toMatch(/\bfetch\(|process\.env|Date\.now\(/);
});
