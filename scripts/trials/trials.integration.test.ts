import { loadSubjects } from './run.js';
import { testTrials } from './trials.fixture.js';
import { TRIALS } from './trials.js';

// TRIAL_SUBJECTS=ai.ts runs one file's subjects alone.
testTrials(await loadSubjects(process.env.TRIAL_SUBJECTS), TRIALS);
