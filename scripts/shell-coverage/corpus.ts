import { readFileSync } from 'node:fs';

/** One line of a corpus file. */
export interface Sample {
  readonly command: string;
  /** Such as `read-only`, `mutating` or `opaque`. */
  readonly label?: string;
  /** It names a path beyond the root. */
  readonly outside?: boolean;
}

/** The root that the commands of a corpus assume. */
export const CORPUS_ROOT = '/project';

/** Reads a file with one JSON object on each line. */
export function readCorpus(file: string): Sample[] {
  const lines = new TextDecoder().decode(readFileSync(file)).split('\n');
  return lines.flatMap((line, index) => {
    if (line.trim() === '') return [];
    try {
      const sample = JSON.parse(line) as Sample;
      if (typeof sample.command === 'string') return [sample];
    } catch {
      // Reported below, with the place.
    }
    throw new Error(`${file}:${index + 1}: expected a JSON object with a "command"`);
  });
}
