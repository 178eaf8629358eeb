import { accessSync, constants, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';

function readCache(cache: string): Buffer | undefined {
  try {
    return readFileSync(cache);
  } catch {
    return undefined;
  }
}

function writeCache(cache: string, script: Script): void {
  const draft = `${cache}.${process.pid}`;
  try {
    accessSync(dirname(cache), constants.W_OK);
    // V8 takes a cache on trust, so it gets its name only once it is whole and on the disk.
    writeFileSync(draft, script.createCachedData(), { flag: 'wx', mode: 0o644, flush: true });
    renameSync(draft, cache);
  } catch {
    // A package that cannot be written to only starts more slowly.
  }
}

/**
 * Runs a script that is one function of `require` and its own URL, and keeps what V8 compiled for the next run.
 * That cache is code, so it lies beside the script and nowhere else: whoever can change it could change the script.
 * V8 does not compare the two, so the script's name must change with its text.
 */
export function runBundle(file: string): void {
  const cache = `${file}.${process.version}-${process.arch}.cache`;
  const cachedData = readCache(cache);
  const script = new Script(readFileSync(file, 'utf8'), { filename: file, cachedData });
  if (cachedData === undefined || script.cachedDataRejected) process.once('exit', () => writeCache(cache, script));
  script.runInThisContext()(createRequire(file), pathToFileURL(file).href);
}
