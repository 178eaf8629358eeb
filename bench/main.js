// Usage: npm run bench [-- <suite>...]. Each suite runs in a process of its own, so that none warms or fills another's heap.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const folder = fileURLToPath(new URL('./suites/', import.meta.url));
const all = readdirSync(folder).map((file) => file.replace(/\.js$/, ''));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = chosen.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no suite named ${unknown}. Choose from: ${all.join(', ')}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} cores of ${cpus()[0].model}`);
for (const name of chosen) {
  console.log(`\n## ${name}\n\n| Case | Countersign | Beside | Its time | Ratio | Target |\n|---|---|---|---|---|---|`);
  // Cedar's Wasm crashes Node 20 without the second flag.
  const flags = ['--expose-gc', '--no-turbo-inline-js-wasm-calls', ...process.execArgv];
  if (spawnSync(process.execPath, [...flags, `${folder}${name}.js`], { stdio: 'inherit' }).status !== 0)
    process.exitCode = 1;
}
