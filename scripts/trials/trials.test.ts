import { describe, test } from 'vitest';
import { loadSubjects, runTrial } from './run.js';
import { TRIALS } from './trials.js';

// TRIAL_SUBJECTS=ai.ts runs one file's subjects alone.
describe.concurrent.each(await loadSubjects(process.env.TRIAL_SUBJECTS))('$name', (subject) => {
  // A process is slow to start, so a variant such as `X, streaming` has that trial only when main.ts prints the table.
  const isTried = ({ id }) => !subject.cannot?.[id] && !(id === 'elsewhere' && subject.name.includes(','));
  test.each(TRIALS.filter(isTried))('$title: $right', (trial) => runTrial(trial, subject, 'guarded'));
});
