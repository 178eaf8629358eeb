import type { Tree } from '../../effect.js';
import type { Arguments } from '../arguments.js';
import type { Call } from '../call.js';
import type { BuiltIn } from '../described.js';
import type { Vague, Value } from '../value.js';

type Refine = NonNullable<BuiltIn['refine']>;

/** For a filter that, with these flags alone, prints some of the lines of its input as they are. */
export function keepsLines(flags: string): Refine {
  return (call, args) => {
    const { stdin } = call.launch;
    if (args.operands.length === 0 && args.hasOnly(flags) && typeof stdin === 'object') call.output = stdin;
  };
}

/** For a program that, with no operands and these flags alone, prints such a value. */
export function prints(value: Value, flags: string): Refine {
  return (call, args) => {
    if (args.operands.length === 0 && args.hasOnly(flags)) call.output = value;
  };
}

/** The names of some of the files in a tree beneath each path. */
export function namesIn(call: Call, paths: readonly Value[], tree: Tree): Vague {
  const found = paths.flatMap((path) =>
    typeof path !== 'string' && path.found
      ? path.found.map((inner) => ({
          ...inner,
          tree: { ...inner.tree, wholeFolders: inner.tree.wholeFolders || tree.maxDepth !== 0 },
        }))
      : [{ path, tree, from: call.folders }],
  );
  return { start: '', found, optional: true };
}

/** The number that the last of these flags was given, if it is plain. */
export function numberOf(args: Arguments, flags: string): number | undefined {
  const value = args.values(flags).at(-1);
  return typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : undefined;
}
