import { CountersignError } from '../core/errors.js';

/** The keys that lead to a value in a policy. */
export type Place = readonly PropertyKey[];

/** A place as an author writes it: `rules[2].verdict`. */
export function showPlace(place: Place): string {
  const steps = place.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return steps.join('').replace(/^\./, '') || 'policy';
}

/** A fault in a policy. It keeps its keys, so that the loader of a file can add line and column. */
export class PolicyError extends CountersignError {
  constructor(
    readonly keys: Place,
    problem: string,
    fix: string,
  ) {
    super('invalid_policy', showPlace(keys), problem, fix);
  }
}

/** Rejects a pattern. `at` gives it its place. */
export function malformed(pattern: string, problem: string, fix: string): never {
  throw new PolicyError([], `the pattern ${JSON.stringify(pattern)} ${problem}`, fix);
}

/** Runs `build`, and places any fault that it finds beneath `place`. */
export function at<T>(place: Place, build: () => T): T {
  try {
    return build();
  } catch (error) {
    throw error instanceof PolicyError ? new PolicyError([...place, ...error.keys], error.problem, error.fix) : error;
  }
}

function distance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const replace = (above[j] as number) + (a[i] === b[j] ? 0 : 1);
      row.push(Math.min(replace, (above[j + 1] as number) + 1, (row[j] as number) + 1));
    }
    above = row;
  }
  return above[b.length] as number;
}

/** The fix for a word that is not one of `known`: the one it most likely stands for, or else the list. */
export function suggest(word: string, known: readonly string[]): string {
  const typed = word.slice(0, 40).toLowerCase();
  const [best] = known.map((name) => ({ name, by: distance(typed, name.toLowerCase()) })).sort((a, b) => a.by - b.by);
  return best && best.by <= 2 && best.by < typed.length
    ? `Did you mean "${best.name}"?`
    : `Use one of: ${known.join(', ')}.`;
}
