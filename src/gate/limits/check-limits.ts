import { CountersignError } from '../../core/errors.js';

/**
 * Throws `invalid_option` for a limit that is not a number from 0 up. `Infinity` lifts a limit.
 * @param unknown - What was left of the options once the known ones were taken. A misspelt limit must not vanish.
 */
export function checkLimits(limits: Readonly<Record<string, unknown>>, unknown: object = {}): void {
  const [stray] = Object.keys(unknown);
  if (stray !== undefined) {
    const fix = `The limits here are ${Object.keys(limits).join(', ')}.`;
    throw new CountersignError('invalid_option', stray, 'is not an option', fix);
  }
  for (const [name, value] of Object.entries(limits)) {
    if (typeof value !== 'number' || !(value >= 0))
      throw new CountersignError('invalid_option', name, 'is not a limit', 'Pass a number from 0 up, or Infinity.');
  }
}
