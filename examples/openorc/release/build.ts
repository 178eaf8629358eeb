import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** Bundles the app's own code. In a release, what is behind `DEVELOPMENT` is dropped, and not just switched off. */
export async function buildApp({ development }: { readonly development: boolean }): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('./entry.ts', import.meta.url))],
    define: { DEVELOPMENT: String(development) },
    bundle: true,
    minifySyntax: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    external: ['countersign'],
    write: false,
  });
  return outputFiles.map(({ text }) => text).join('');
}
