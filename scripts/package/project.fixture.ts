import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ROOT } from '../docs/pages.js';

// A user's shell has nothing of the `npm run` or the test runner that started us.
const inherited = Object.entries(process.env).filter(
  ([name]) =>
    !/^(?:npm_(?!config_)|npm_config_local_prefix$|VITEST|NODE_(?:ENV|PATH|OPTIONS)$|DATABASE_URL$)/.test(name),
);
const PATH = process.env.PATH.split(':').filter((folder) => !folder.includes('node_modules'));
const ENV = { ...Object.fromEntries(inherited), PATH: PATH.join(':'), NO_COLOR: '1' };

/** The path of one of the checkout's development tools. */
export const tool = (name) => join(ROOT, 'node_modules/.bin', name);

/** Runs a program with no terminal. Gives its exit code and what it printed. */
export async function attempt(cwd, [program, ...args], { input = '', env = {}, timeout = 540_000 } = {}) {
  const child = spawn(program, args, { cwd, env: { ...ENV, ...env }, timeout });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

/** Runs a program, and gives its output. Throws with all that it printed unless it succeeds. */
export async function run(cwd, argv, options) {
  const { code, stdout, stderr } = await attempt(cwd, argv, options);
  if (code !== 0) throw new Error(`${argv.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** Writes files into a folder, and gives the folder. An object is written as JSON. */
export function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return folder;
}

/** A new project in `parent`, with these packages installed by npm. */
export async function install(parent, ...packages) {
  const folder = write(mkdtempSync(join(parent, 'project-')), { 'package.json': { private: true, type: 'module' } });
  await run(folder, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...packages]);
  return folder;
}

/** Type-checks files as a strict project would, and writes the JavaScript of each beside it. */
export function compile(folder, files, options = {}) {
  const compilerOptions = {
    strict: true,
    module: 'nodenext',
    target: 'es2022',
    types: ['node'],
    typeRoots: [join(ROOT, 'node_modules/@types')],
    ...options,
  };
  return run(write(folder, { 'tsconfig.json': { compilerOptions, files } }), [tool('tsc')]);
}
