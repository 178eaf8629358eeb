import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { csp } from './capability.js';

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Ordelis</title>
<script type="module" src="page.js"></script>
</html>
`;

/** One file of code, with the names of what it still imports and of the files that went into it. */
export interface Bundle {
  readonly code: string;
  readonly imports: readonly string[];
  readonly sources: readonly string[];
}

export interface DesktopBuild {
  /** A module that exports `createDesktop`. */
  readonly host: string;
  /** The interface's files by path, and the policy to serve them under. */
  readonly assets: Record<string, { type: string; body: string }>;
  readonly csp: string;
}

export async function bundle(entry: URL): Promise<Bundle> {
  const { outputFiles, metafile } = await build({
    entryPoints: [fileURLToPath(entry)],
    bundle: true,
    format: 'esm',
    // For the page too: a built-in then stays among the imports, where it can be seen.
    platform: 'node',
    mainFields: ['module', 'main'],
    metafile: true,
    write: false,
    logLevel: 'silent',
  });
  const outputs = Object.values(metafile.outputs);
  return {
    code: outputFiles.map(({ text }) => text).join(''),
    imports: outputs.flatMap(({ imports }) => imports.map(({ path }) => path)),
    sources: outputs.flatMap(({ inputs }) => Object.keys(inputs).map((path) => basename(path))),
  };
}

/** Builds both sides. It judges what ended up in the bundles, so a stray import fails just as the option does. */
export async function buildDesktop(options: { release: boolean; devRuntime?: boolean }): Promise<DesktopBuild> {
  const [host, page] = await Promise.all([
    bundle(new URL(options.devRuntime ? './development.ts' : './desktop.ts', import.meta.url)),
    bundle(new URL('./page.ts', import.meta.url)),
  ]);
  if (
    options.release &&
    (host.sources.includes('development.ts') || host.imports.some((name) => name.endsWith('child_process')))
  )
    throw new Error('A release build cannot hold the development runtime, or any other code that starts a process.');
  if (page.imports.length > 0) throw new Error(`The interface cannot use ${page.imports.join(', ')}.`);
  const assets = {
    '/': { type: 'text/html; charset=utf-8', body: PAGE },
    '/page.js': { type: 'text/javascript; charset=utf-8', body: page.code },
  };
  return { host: host.code, assets, csp };
}
