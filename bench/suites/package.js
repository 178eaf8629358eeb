// Measures dist/, as a user gets it, so `npm run build` comes first.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { race, report } from '../measure.js';

const root = fileURLToPath(new URL('../../', import.meta.url));

/** The size in KiB, minified and gzipped, of a browser's bundle of these exports and all that they depend on. */
async function sizeOf(names, from = 'countersign') {
  const stdin = { contents: `export ${names} from '${from}';`, resolveDir: root };
  // The checkout's tsconfig.json would lead to the source.
  const options = { bundle: true, minify: true, format: 'esm', write: false, tsconfigRaw: '{}', logLevel: 'error' };
  const { outputFiles } = await build({ stdin, ...options });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length / 1024;
}

for (const [what, size, most] of [
  ['the root entry', await sizeOf('*'), 100],
  ['createGate and definePolicy', await sizeOf('{ createGate, definePolicy }')],
  ['definePolicy', await sizeOf('{ definePolicy }')],
  ['redact', await sizeOf('{ redact }'), 15],
  ['countersign/ui', await sizeOf('*', 'countersign/ui')],
]) {
  const target = most === undefined ? '' : `≤ ${most} KiB: ${size <= most ? 'met' : '**missed**'}`;
  console.log(`| Gzipped bundle of ${what} | ${size.toFixed(1)} KiB | | | | ${target} |`);
}

// With no environment, since some variables make Node itself start more slowly.
const importing =
  (...names) =>
  () => {
    const args = ['--input-type=module', '-e', names.map((name) => `import '${name}';`).join('') || '0'];
    const { status, stderr } = spawnSync(process.execPath, args, { cwd: root, env: {} });
    if (status !== 0) throw new Error(String(stderr));
  };
const start = await race({
  bare: importing(),
  zod: importing('zod'),
  root: importing('countersign'),
  node: importing('countersign', 'countersign/node'),
});
report('Starting Node and importing countersign', start.root, 'importing nothing', start.bare);
report('Starting Node and importing countersign', start.root, 'importing zod alone', start.zod);
report('Starting Node and importing countersign and countersign/node', start.node, 'importing nothing', start.bare);
