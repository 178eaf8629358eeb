import { expect, test } from 'vitest';
import { buildReport } from './report.js';

test('holds only allowlisted fields and values', () => {
  const shape = { version: 'version', last: { status: { min: 100, max: 599 }, outcome: ['failed'], retry: 'boolean' } };
  const facts = { version: '1.2.3', prompt: 'private', last: { status: 500, outcome: 'private', retry: 'yes' } };
  expect(buildReport(shape, facts)).toEqual({
    version: '1.2.3',
    last: { status: 500, outcome: 'unknown', retry: 'unknown' },
  });
});
