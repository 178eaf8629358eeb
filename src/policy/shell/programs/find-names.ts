import type { FindTest } from '../../effect.js';

function union(lists: readonly (readonly string[] | undefined)[]): string[] | undefined {
  return lists.includes(undefined) ? undefined : ([] as string[]).concat(...(lists as string[][]));
}

/** A pattern without brackets, made to match in any letter case. */
export function anyCase(pattern: string): string {
  return pattern.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
}

/** Patterns of which a file's name matches one whenever the test holds. */
function impliedNames(test: FindTest): readonly string[] | undefined {
  if (test.is === 'and') return test.tests.map(impliedNames).find(Boolean);
  if (test.is === 'or') return union(test.tests.map(impliedNames));
  if (test.is !== 'name' || !test.caseless) return test.is === 'name' ? [test.pattern] : undefined;
  if (!/^[\w.*?-]*$/.test(test.pattern)) return undefined;
  return [anyCase(test.pattern)];
}

/** Patterns of which every name that reaches an action matches one, or `undefined` if any name may reach it. */
export function namesBefore(test: FindTest, action: number, known?: readonly string[]): readonly string[] | undefined {
  if (test.is === 'action') return test.action === action ? known : [];
  if (test.is === 'not') return namesBefore(test.test, action, known);
  if (test.is !== 'and' && test.is !== 'or') return [];
  let soFar = known;
  return union(
    test.tests.map((inner) => {
      const names = namesBefore(inner, action, soFar);
      if (test.is === 'and') soFar ??= impliedNames(inner);
      return names;
    }),
  );
}
