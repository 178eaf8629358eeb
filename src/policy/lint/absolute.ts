import { expandBraces, segmentsOf } from '../match/glob.js';
import type { Paths } from '../paths.js';
import { listOf, type Rule, targetOf } from '../rule.js';

/** The folders at the top of a Linux or macOS disk. */
const SYSTEM_FOLDER =
  /^(?:applications|boot|cores|dev|etc|home|lib(?:32|64)?|library|media|mnt|nix|opt|private|proc|root|run|s?bin|snap|srv|sys|system|tmp|users|usr|var|volumes)$/i;

/** In `.gitignore`, a slash at the start means the project's folder. Here it means the top of the disk. */
export function mistakenAbsolutePaths(rule: Rule, { root, home }: Paths): { problem: string; fix: string }[] {
  const { kind, patterns } = targetOf(rule);
  if (kind !== 'read' && kind !== 'write') return [];
  const known = ['*', '**', segmentsOf(root ?? '')[0], segmentsOf(home ?? '')[0]];
  const startsElsewhere = (path: string): boolean => {
    const [top] = segmentsOf(path);
    return top !== undefined && !known.includes(top) && !SYSTEM_FOLDER.test(top);
  };
  return [...patterns, ...listOf((rule.except ?? []) as string | readonly string[])]
    .filter((pattern) => /^\/[^/]/.test(pattern) && expandBraces(pattern).every(startsElsewhere))
    .map((pattern) => ({
      problem: `${JSON.stringify(pattern)} starts at the top of the disk`,
      fix: `For a path in the project, write ${JSON.stringify(`.${pattern}`)}. If you mean the disk, write ${JSON.stringify(`/${pattern}`)}.`,
    }));
}
