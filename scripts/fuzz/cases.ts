// The fuzzed process. It notes each case's number in file 3 first, so that a hang or a crash can be traced to it.
import { writeSync } from 'node:fs';
import { messageOf } from '../../src/core/errors.js';
import { inputOf, show, type Target } from './inputs.js';
import type { Fault, Job } from './run.js';

// A case may take this long, and this much more for each character. Quadratic work on a large input takes far longer.
const BASE_MS = 1000;
const MS_PER_CHARACTER = 0.02;
const MAX_SHRINK_MS = 3000;

const job: Job = JSON.parse(process.argv[2] as string);
const { target }: { target: Target } = await import(`./targets/${job.target}.js`);

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

async function problemWith(input: unknown): Promise<string | undefined> {
  try {
    await target.check(input);
    return undefined;
  } catch (error) {
    return messageOf(error).split('\n')[0]?.slice(0, 200);
  }
}

/** Copies of a value that each lack one part of a text or a list. */
function* smaller(value: unknown): Generator<unknown> {
  if (typeof value === 'string' || Array.isArray(value)) {
    for (let size = value.length >> 1; size > 0; size >>= 1) {
      for (let at = 0; at < value.length; at += size) yield value.slice(0, at).concat(value.slice(at + size) as never);
    }
  }
  if (typeof value !== 'object' || value === null) return;
  for (const [key, child] of Object.entries(value)) {
    for (const less of smaller(child)) yield Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: less });
  }
}

async function shrink(input: unknown, problem: string, until: number): Promise<unknown> {
  for (const less of smaller(input)) {
    if (cpuMs() > until) break;
    if ((await problemWith(less)) === problem) return shrink(less, problem, until);
  }
  return input;
}

const seen = new Map<string, number>();
for (let number = job.first; number < job.first + job.cases && cpuMs() < job.minutes * 60_000; number++) {
  const started = cpuMs();
  writeSync(3, Float64Array.of(number, started), 0, 16, 0);
  let input = inputOf(target, job.seed, number);
  const made = cpuMs();
  let problem = await problemWith(input);
  const spent = cpuMs() - made;
  const isSlow = job.timed && spent > BASE_MS && spent > BASE_MS + JSON.stringify(input).length * MS_PER_CHARACTER;
  if (problem === undefined && !isSlow) continue;
  if (problem === undefined) problem = `slow: ${Math.round(spent)} ms`;
  else {
    // A few examples of one problem are enough.
    const kind = problem.slice(0, 40);
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    if ((seen.get(kind) as number) > 5) continue;
    input = await shrink(input, problem, cpuMs() + MAX_SHRINK_MS);
  }
  writeSync(1, `${JSON.stringify({ number, problem, input: show(input) } satisfies Fault)}\n`);
}
