import { readFileSync } from 'node:fs';
import { defineConfig } from 'tsup';

// Each entry point `countersign/<name>` is `src/<name>.ts`; package.json lists them once.
const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const names = Object.keys(exports)
  .filter((name) => !name.endsWith('.json'))
  .map((name) => (name === '.' ? 'index' : name.slice(2)));
const entry = Object.fromEntries(names.map((name) => [name, `src/${name}.ts`]));

export default defineConfig({
  entry: { ...entry, sha256: 'src/core/sha256.ts', 'sha256.node': 'src/core/sha256.node.ts' },
  dts: { entry },
  format: 'esm',
  target: 'es2023',
  external: ['#sha256'],
  removeNodeProtocol: false,
  clean: true,
});
