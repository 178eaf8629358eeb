// Usage: npx tsx scripts/fuzz/main.ts [target...] [--minutes N] [--seed S] [--case C]
// The minutes are CPU time, shared among the targets. No generated command is ever run.
import { parseArgs } from 'node:util';
import { run, TARGETS } from './run.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { minutes: { type: 'string' }, seed: { type: 'string' }, case: { type: 'string' } },
});
const targets = positionals.length > 0 ? positionals : TARGETS;
const [minutes, seed, first] = [Number(values.minutes ?? 5), Number(values.seed ?? 1), Number(values.case ?? 0)];
if (!targets.every((name) => TARGETS.includes(name)) || !(minutes > 0) || ![seed, first].every(Number.isSafeInteger)) {
  console.error(`Give minutes above 0, a whole seed and case, and targets among: ${TARGETS.join(', ')}.`);
  process.exit(2);
}

for (const target of targets) {
  let faults = 0;
  const cases = values.case === undefined ? Number.MAX_SAFE_INTEGER : 1;
  const job = { target, seed, first, cases, minutes: minutes / targets.length, timed: true };
  const done = await run(job, ({ number, problem, input }) => {
    faults++;
    process.exitCode = 1;
    console.log(`${problem}\n  ${input}\n  replay: ${target} --seed ${seed} --case ${number}`);
  });
  console.log(`${target}: ${done.cases} cases, ${done.minutes.toFixed(2)} CPU minutes, ${faults} faults`);
}
