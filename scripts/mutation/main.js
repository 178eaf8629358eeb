// Mutation testing with Stryker, from the repository's root: `node scripts/mutation/main.js [group [file[:from-to]…]]`.
// Each group leaves a report in coverage/mutation. A mutant that survives must not turn a refusal into an execution.
import { fileURLToPath } from 'node:url';
import { Stryker } from '@stryker-mutator/core';
import { GROUPS, SKIPPED } from './groups.js';

const REPORTS = 'coverage/mutation';
const [group, ...files] = process.argv.slice(2);
if (group !== undefined && !Object.hasOwn(GROUPS, group))
  throw new Error(`There is no group named ${group}. The groups are ${Object.keys(GROUPS).join(', ')}.`);

for (const name of group === undefined ? Object.keys(GROUPS) : [group]) {
  const { mutate, tests } = GROUPS[name];
  await new Stryker({
    mutate: files.length > 0 ? files : mutate,
    plugins: ['./runner.js', './messages.js'].map((file) => fileURLToPath(new URL(file, import.meta.url))),
    ignorers: ['messages'],
    testRunner: 'in-process',
    inProcess: { files: tests, skip: SKIPPED },
    concurrency: 1,
    timeoutMS: 10_000,
    maxTestRunnerReuse: 1000,
    disableTypeChecks: false,
    warnings: { slow: false },
    ignorePatterns: ['/*', '!/src', '!/package.json', '!/tsconfig.json'],
    tempDirName: `${REPORTS}/sandbox`,
    reporters: ['progress', 'clear-text', 'html', 'json'],
    clearTextReporter: { reportTests: false, reportMutants: false },
    htmlReporter: { fileName: `${REPORTS}/${name}.html` },
    jsonReporter: { fileName: `${REPORTS}/${name}.json` },
  }).runMutationTest();
}
