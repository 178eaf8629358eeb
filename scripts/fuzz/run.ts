import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readdirSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { inputOf, show } from './inputs.js';

const HEAP_MB = 256;
const HANG_MS = 30_000;

/** The names of the targets. */
export const TARGETS = readdirSync(new URL('targets', import.meta.url)).map((file) => file.replace('.ts', ''));

/** What to run. It ends after `cases` cases or `minutes` of CPU time, whichever comes first. */
export interface Job {
  readonly target: string;
  readonly seed: number;
  readonly first: number;
  readonly cases: number;
  readonly minutes: number;
  /** Whether a case that is slow for its size is a fault. */
  readonly timed: boolean;
}

/** A case that broke a law, with the start of its input as JSON. */
export interface Fault {
  readonly number: number;
  readonly problem: string;
  readonly input: string;
}

/** Runs a job in another process with a capped heap, and goes on in a new one after a hang or a crash. */
export async function run(job: Job, report: (fault: Fault) => void): Promise<{ cases: number; minutes: number }> {
  const folder = mkdtempSync(join(tmpdir(), 'countersign-fuzz-'));
  const notes = openSync(join(folder, 'progress'), 'w+');
  const progress = new Float64Array([-1, 0]);
  const script = fileURLToPath(new URL('cases.ts', import.meta.url));
  const args = [`--max-old-space-size=${HEAP_MB}`, '--import', 'tsx', script, JSON.stringify(job)];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'pipe', notes] });
  createInterface(child.stdout as Readable).on('line', (line) => report(JSON.parse(line)));
  const watch = setInterval(() => {
    const [before] = progress;
    readSync(notes, progress, 0, 16, 0);
    if (progress[0] === before) child.kill('SIGKILL');
  }, HANG_MS);
  const [errors, [code]] = await Promise.all([text(child.stderr as Readable), once(child, 'close')]);
  clearInterval(watch);
  readSync(notes, progress, 0, 16, 0);
  closeSync(notes);
  rmSync(folder, { recursive: true });

  const [number = -1, cpuMs = 0] = progress;
  if (number < 0 && code !== 0) throw new Error(`The target ${job.target} did not start.\n${errors}`);
  const done = { cases: Math.max(0, number + 1 - job.first), minutes: cpuMs / 60_000 };
  if (code === 0) return done;
  const { target } = await import(`./targets/${job.target}.ts`);
  const problem = child.killed ? 'hang' : `crash: ${/^.*(?:ERROR|Error).*$/m.exec(errors)?.[0] ?? errors}`;
  report({ number, problem, input: show(inputOf(target, job.seed, number)) });
  const minutes = job.minutes - done.minutes - HANG_MS / 60_000;
  const left = { first: number + 1, cases: job.cases - done.cases, minutes };
  const rest = await run({ ...job, ...left }, report);
  return { cases: done.cases + rest.cases, minutes: done.minutes + rest.minutes };
}
