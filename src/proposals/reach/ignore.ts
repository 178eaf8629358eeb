import { braceExpand } from 'minimatch';
import { beneath, type Maybe, matches } from './names.js';

/** One line of an ignore file, or one `--glob`. */
export interface IgnoreRule {
  /** The folder that it is relative to. */
  readonly from: string;
  readonly negated: boolean;
  readonly foldersOnly: boolean;
  /** One list of segments for each alternative. A single segment matches a name at any depth. */
  readonly alternatives: readonly (readonly string[])[];
}

const MAX_ALTERNATIVES = 64;

/** Reads lines in the syntax of `.gitignore`, with ripgrep's braces. */
export function parseIgnore(lines: readonly string[], from: string): IgnoreRule[] {
  return lines.flatMap((line) => {
    const text = line.trimEnd();
    if (text === '' || text.startsWith('#')) return [];
    const pattern = text.replace(/^!|\/$/g, '');
    const expanded = pattern.includes('{') ? braceExpand(pattern, { braceExpandMax: MAX_ALTERNATIVES }) : [pattern];
    // A backslash makes a pattern one whose matches cannot be told.
    const unsure = expanded.length >= MAX_ALTERNATIVES || expanded.some((choice) => choice.includes('{'));
    const alternatives = (unsure ? ['\\'] : expanded).map((choice) =>
      choice.includes('/') ? ['', ...choice.replace(/^\//, '').split('/')] : [choice],
    );
    return [{ from, negated: text.startsWith('!'), foldersOnly: text.endsWith('/'), alternatives }];
  });
}

function matchesSegments(patterns: readonly string[], names: readonly string[]): Maybe {
  let sure = true;
  let reached = [0];
  for (const [index, pattern] of patterns.entries()) {
    // A final `**` needs at least one name.
    const first = (reached[0] as number) + (index === patterns.length - 1 ? 1 : 0);
    reached =
      pattern === '**'
        ? Array.from({ length: names.length - first + 1 }, (_, skipped) => first + skipped)
        : reached.flatMap((at) => {
            const match = at < names.length && matches(pattern, names[at] as string);
            sure &&= match !== undefined;
            return match === false ? [] : [at + 1];
          });
    if (reached.length === 0) return false;
  }
  return reached.includes(names.length) && (sure || undefined);
}

function matchesRule(rule: IgnoreRule, path: string, name: string): Maybe {
  let answer: Maybe = false;
  for (const segments of rule.alternatives) {
    const relative = segments.length === 1 ? name : beneath(rule.from, path);
    const match =
      segments.length === 1
        ? matches(segments[0] as string, name)
        : relative === undefined
          ? undefined
          : matchesSegments(segments, ['', ...relative.split('/')]);
    if (match) return true;
    if (match === undefined) answer = undefined;
  }
  return answer;
}

/**
 * The last rule that matches. Where it cannot be told, a rule matches if it would let the path through, which is what
 * a negated one does if `negatedAdmits`.
 */
export function lastMatch(
  rules: readonly IgnoreRule[],
  entry: { readonly path: string; readonly name: string; readonly isFolder: boolean },
  negatedAdmits: boolean,
): IgnoreRule | undefined {
  return rules.findLast(
    (rule) =>
      (entry.isFolder || !rule.foldersOnly) &&
      (matchesRule(rule, entry.path, entry.name) ?? rule.negated === negatedAdmits),
  );
}
