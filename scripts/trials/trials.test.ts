import { describe, test } from 'vitest';
import { loadSubjects, runTrial } from './run.js';
import { TRIALS } from './trials.js';

// TRIAL_SUBJECTS=ai.ts runs one file's subjects alone.
describe.each(await loadSubjects(process.env.TRIAL_SUBJECTS))('$name', (subject) => {
  test.each(TRIALS.filter(({ id }) => !subject.cannot?.[id]))('$title: $right', (trial) =>
    runTrial(trial, subject, 'guarded'),
  );
});
