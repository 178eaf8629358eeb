import { describe, test } from 'vitest';
import { runTrial } from './run.js';

/** Makes a test of each of these trials for each subject that can take it. */
export function testTrials(subjects, trials) {
  describe.concurrent.each(subjects)('$name', (subject) => {
    const tried = trials.filter(({ id }) => !subject.cannot?.[id]);
    test.each(tried)('$title: $right', (trial) => runTrial(trial, subject, 'guarded'));
  });
}
