import { CountersignError } from '../../core/errors.js';

const LONGEST_TIMER = 2 ** 31 - 1;

/** Fills in the limits that were left out. Throws for one that is not a positive number, since NaN would lift it. */
export function readLimits<Name extends string>(
  defaults: Readonly<Record<Name, number>>,
  given: NoInfer<{ readonly [Key in Name]?: number | undefined }>,
): Record<Name, number> {
  const limits: Record<Name, number> = { ...defaults };
  for (const name of Object.keys(defaults) as Name[]) {
    const value = given[name] ?? defaults[name];
    if (typeof value !== 'number' || !(value > 0)) {
      throw new CountersignError('invalid_option', name, `${value} is not a positive number`, 'Give one, or omit it.');
    }
    // Timers fire at once for a longer delay. This one is over 24 days.
    limits[name] = Math.min(Math.ceil(value), name.endsWith('Ms') ? LONGEST_TIMER : Number.MAX_SAFE_INTEGER);
  }
  return limits;
}
