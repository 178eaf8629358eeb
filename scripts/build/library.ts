/*
 * The library is built twice, because its two kinds of reader want opposite things. A bundler drops whole files best,
 * and shares dependencies with the rest of the program. Node pays for every file that it loads and every byte that it
 * parses. Each entry point in dist/ only re-exports `#build/<name>.js`, which package.json maps to one or the other.
 */
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Options } from 'tsup';
import { asciiOnly } from './ascii-only.js';
import { ENTRIES } from './entries.js';
import { BUNDLED, type EsbuildPlugin, INCLUDED_PACKAGES, SHARED } from './shared.js';

/** Parts that are useful without the rest. Naming one as an entry point gives it a file of its own for bundlers. */
const PARTS = [
  'core/index',
  'redaction/redactor',
  'redaction/index',
  'policy/index',
  'policy/file/index',
  'proposals/index',
  'gate/index',
  'gate/evidence/index',
  'gate/limits/index',
  'gate/store/index',
  'system/process/index.node',
  'system/home/index.node',
  'transport/channel/index',
  'transport/endpoints/index',
  'transport/guards/index',
  'transport/loopback/index.node',
  'transport/socket/index.node',
  'ui/inbox/inbox',
  'ui/inbox/element',
];

const entry = Object.fromEntries(ENTRIES.map((name) => [name, `src/${name}.ts`]));

/**
 * Makes every entry point import the root one, so that esbuild keeps all of the root's code in a single file. To esbuild,
 * a module that is loaded on first use is an entry point too.
 */
const keepRootWhole: EsbuildPlugin = {
  name: 'keep-root-whole',
  setup({ onLoad, onResolve }) {
    const root = resolve('src/index.ts');
    const entries = new Set(Object.values(entry).map((path) => resolve(path)));
    onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
      if (kind === 'dynamic-import') entries.add(resolve(resolveDir, path.replace(/\.js$/, '.ts')));
      return undefined;
    });
    onLoad({ filter: /\.ts$/ }, ({ path }) =>
      entries.has(path) && path !== root
        ? { contents: `import ${JSON.stringify(root)};\n${readFileSync(path, 'utf8')}`, loader: 'ts' }
        : undefined,
    );
  },
};

/**
 * Reading an MCP tool's JSON Schema takes all of zod, which the root would otherwise have to carry. An MCP host has
 * loaded the installed zod already, with its SDK.
 */
const installedZodForMcp: EsbuildPlugin = {
  name: 'installed-zod-for-mcp',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^zod$/ }, ({ importer }) => (/adapters.mcp/.test(importer) ? { external: true } : undefined)),
};

/** The two builds of every entry point: one for bundlers and one for Node. */
export function libraryBuilds(define: Readonly<Record<string, string>>): Options[] {
  const library: Options = {
    ...SHARED,
    format: 'esm',
    target: 'es2023',
    define: { ...define, 'process.env.NODE_ENV': '"production"' },
    minifySyntax: true,
  };
  const forBundlers: Options = {
    ...library,
    outDir: 'dist/bundler',
    entry: {
      ...entry,
      ...Object.fromEntries(PARTS.map((path) => [`parts/${path}`, `src/${path}.ts`])),
      sha256: 'src/core/sha256.ts',
      'sha256.node': 'src/core/sha256.node.ts',
    },
    external: [...SHARED.external, '#sha256'],
    noExternal: BUNDLED,
    async onSuccess() {
      rmSync('dist/bundler/parts', { recursive: true });
      for (const name of ENTRIES) writeFileSync(`dist/${name}.js`, `export * from '#build/${name}.js';\n`);
    },
  };
  const forNode: Options = {
    ...library,
    outDir: 'dist/node',
    entry,
    noExternal: INCLUDED_PACKAGES,
    esbuildPlugins: [keepRootWhole, installedZodForMcp],
    plugins: [asciiOnly],
    // Names are kept, so that a stack trace can still be read.
    minifyWhitespace: true,
    // Tools that tell an ES module by a pattern, such as publint, miss an `export` that has no space before it.
    footer: { js: 'export {};' },
    esbuildOptions: (options) => Object.assign(options, { lineLimit: 200, legalComments: 'none' }),
  };
  return [forBundlers, forNode];
}
