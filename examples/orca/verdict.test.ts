import { expect, test } from 'vitest';
import { criteriaSchema, judgeRun } from './verdict.js';

const startup = { kind: 'clean_startup', ms: 1000 };
const exit = { kind: 'expected_exit', exit_code: 7 };
const exited = { state: 'exited', exitCode: 7 };

test.each([
  [undefined, {}, 'unverified'],
  [startup, {}, 'passed'],
  [startup, { ranMs: 999 }, 'pending'],
  [startup, exited, 'failed'],
  [startup, { state: 'exited', exitCode: 0, ranMs: 10 }, 'failed'],
  [startup, { state: 'stopped' }, 'failed'],
  [startup, { stderr: 'SCRIPT ERROR: null' }, 'failed'],
  [startup, { truncated: true }, 'inconclusive'],
  [{ ...startup, required_stdout: ['up'] }, {}, 'pending'],
  [{ ...startup, forbidden_output: ['bad'] }, { stderr: 'bad', truncated: true }, 'failed'],
  [exit, {}, 'pending'],
  [exit, exited, 'passed'],
  [exit, { ...exited, exitCode: 0 }, 'failed'],
  [{ ...exit, required_stdout: ['up'] }, exited, 'failed'],
])('%j with %j is %s', (criteria, run, verdict) => {
  const seen = { state: 'running', ranMs: 1000, stdout: '', stderr: '', truncated: false, ...run };
  expect(judgeRun(criteria && criteriaSchema.parse(criteria), seen).verdict).toBe(verdict);
});
