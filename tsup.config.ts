import { readFileSync } from 'node:fs';
import { defineConfig } from 'tsup';
import { bundlePage } from './src/transport/inbox/bundle-page.node.js';

// Each entry point `countersign/<name>` is `src/<name>.ts`; package.json lists them once.
const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const names = Object.keys(exports)
  .filter((name) => exports[name].types)
  .map((name) => (name === '.' ? 'index' : name.slice(2)));
const entry = Object.fromEntries(names.map((name) => [name, `src/${name}.ts`]));

export default defineConfig(async () => ({
  entry: {
    ...entry,
    sha256: 'src/core/sha256.ts',
    'sha256.node': 'src/core/sha256.node.ts',
    // A chunk of its own, so that a bundle of `redact` alone takes nothing else along.
    redact: 'src/redaction/redactor.ts',
  },
  dts: { entry },
  format: 'esm',
  target: 'es2023',
  external: ['#sha256', 'esbuild', 'vitest'],
  define: { INBOX_SCRIPT: JSON.stringify(await bundlePage()) },
  minifySyntax: true,
  removeNodeProtocol: false,
  clean: true,
}));
