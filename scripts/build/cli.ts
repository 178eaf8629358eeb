import { basename } from 'node:path';
import { type BuildOptions, build } from 'esbuild';

const SHARED = { bundle: true, platform: 'node', target: 'node20.19', format: 'cjs', logLevel: 'warning' } as const;

/** Bundles a program with its dependencies, in the form that `runBundle` takes. Gives the file's name. */
async function bundle(entry: string, { define, alias }: Pick<BuildOptions, 'define' | 'alias'>): Promise<string> {
  const { metafile } = await build({
    ...SHARED,
    entryPoints: [entry],
    outdir: 'dist',
    entryNames: 'cli-[name]-[hash]',
    metafile: true,
    mainFields: ['module', 'main'],
    minify: true,
    alias,
    external: ['esbuild'],
    banner: { js: '(function (require, bundleUrl) {"use strict";' },
    footer: { js: '})' },
    define: { ...define, 'import.meta.url': 'bundleUrl' },
    supported: { 'dynamic-import': false },
  });
  return basename(Object.keys(metafile.outputs)[0] as string);
}

/** Builds the command line. It starts as CommonJS, which Node starts faster than an ES module. */
export async function buildCli(define: Readonly<Record<string, string>>): Promise<void> {
  const [main, hook] = await Promise.all([
    bundle('src/cli/main.ts', { define }),
    bundle('src/cli/hook-main.ts', { alias: { 'node:crypto': './scripts/build/lazy-crypto.ts' } }),
  ]);
  await build({
    ...SHARED,
    entryPoints: ['src/cli/bin.ts'],
    outfile: 'dist/cli.cjs',
    define: { BUNDLES: JSON.stringify({ main, hook }), 'import.meta.dirname': '__dirname' },
  });
}
