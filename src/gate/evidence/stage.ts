import * as z from 'zod/mini';
import { messageOf } from '../../core/errors.js';
import { type Refusal, refuse } from '../../core/result.js';
import { hostsBeyond } from '../../policy/compare/host-gap.js';
import { pathsBeyond } from '../../policy/compare/path-gap.js';
import { expandBraces, parseGlob } from '../../policy/match/glob.js';
import { parseHostPattern } from '../../policy/match/host-index.js';
import { checkPathSpaces } from '../../policy/match/spaces.js';
import type { Paths } from '../../policy/paths.js';
import type { Disk } from '../../policy/rule-set.js';
import { textUpTo } from '../text-schema.js';
import { parse } from './parse.js';

/** What one stage of a plan may do. A list that is left out permits nothing. */
export type StagePolicy = {
  /** Paths or globs, as in a `read` rule. A folder's name covers what is in it. */
  readonly reads?: readonly string[] | undefined;
  /** Paths or globs, as in a `write` rule. Permission to write a path does not include reading it. */
  readonly writes?: readonly string[] | undefined;
  /** Hosts or origins, as in a `net` rule. */
  readonly network?: readonly string[] | undefined;
  /** How long the stage may run. */
  readonly durationMs: number;
};

/** One thing that a stage asks for beyond what was approved. */
export interface StageWidening {
  /** The permission that would be widened. */
  readonly field: keyof StagePolicy;
  /** The pattern or duration that was requested. */
  readonly requested: string | number;
}

/** The refusal for a stage that asks for more than was approved, and so needs a new decision. */
export interface WidenedStage extends Refusal<'widened'> {
  /** Everything that it asks for beyond what was approved. */
  readonly widenings: readonly StageWidening[];
}

// The real root and home folder are not known here, so these placeholders are used. No pattern can contain a NUL, which
// keeps `a`, `../a`, `~/a` and `/a` distinct.
const ANY_DISK: Disk = {
  paths: { root: '/\0'.repeat(16), home: '/\0\0'.repeat(16) } as Paths,
  caseSensitive: true,
};

let schema: z.ZodMiniType<StagePolicy> | undefined;

/**
 * Anchors a pattern at the root. As an exception to an `ask` rule, a leading `**` would also match outside the root.
 */
export function inRoot(pattern: string): string[] {
  if (!pattern.includes('**')) return [pattern];
  return expandBraces(pattern.replaceAll('\\', '/')).map((one) => one.replace(/^(?=\*\*|$)/, './'));
}

/** Throws for a malformed stage or pattern. */
function parseStage(given: StagePolicy, name: string): StagePolicy {
  if (!schema) {
    const patterns = z.optional(
      z.array(z.pipe(textUpTo(4096), z.string().check(z.minLength(1)))).check(z.maxLength(1000)),
    );
    schema = z.strictObject({
      reads: patterns,
      writes: patterns,
      network: patterns,
      durationMs: z.number().check(z.positive()),
    });
  }
  const stage = parse(schema, given, name);
  const paths = [...(stage.reads ?? []), ...(stage.writes ?? [])];
  for (const pattern of [...paths, ...paths.flatMap(inRoot)]) {
    parseGlob(pattern, ANY_DISK.paths);
    checkPathSpaces(pattern);
  }
  for (const pattern of stage.network ?? []) parseHostPattern(pattern);
  return stage;
}

/**
 * Checks that a stage asks for nothing beyond what was approved. Patterns are compared by what they match, without
 * a look at the disk. One that is too complex to compare counts as wider.
 * An agent writes `requested`, so one that is malformed is refused as `invalid`.
 * @throws `invalid_option` or `invalid_policy` where `approved` is malformed.
 */
export function checkStage(
  approved: StagePolicy,
  requested: StagePolicy,
): { readonly ok: true } | WidenedStage | Refusal<'invalid'> {
  let after: StagePolicy;
  try {
    after = parseStage(requested, 'requested');
  } catch (error) {
    return refuse('invalid', messageOf(error));
  }
  const before = parseStage(approved, 'approved');
  const widenings = (['reads', 'writes', 'network'] as const).flatMap((field): StageWidening[] => {
    const beyond = field === 'network' ? hostsBeyond : pathsBeyond;
    return beyond(before[field] ?? [], [...new Set(after[field])], ANY_DISK).map((requested) => ({ field, requested }));
  });
  if (after.durationMs > before.durationMs) widenings.push({ field: 'durationMs', requested: after.durationMs });
  if (widenings.length === 0) return { ok: true };
  const list = widenings.map(({ field, requested }) => `${field} ${JSON.stringify(requested)}`).join(', ');
  return {
    ...refuse('widened', `The stage asks for more than was approved: ${list}. Ask for a new decision.`),
    widenings,
  };
}
