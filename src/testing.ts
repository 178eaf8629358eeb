/**
 * Tests, lints and compares policies, and checks a store or workspace of your own.
 * @module
 */

import type {} from 'vitest';
import type { PolicyMatchers } from './testing/matchers.js';

export { type Comparison, comparePolicies, type Widening } from './policy/compare/index.js';
export type { EarlierCall, EarlierStep } from './policy/history/earlier.js';
export { type LintFinding, lintPolicy } from './policy/lint/index.js';
export { type ActionArbitraries, actionArbitraries } from './testing/arbitraries.js';
export { type Coverage, type RuleUse, type TrackedPolicy, trackCoverage } from './testing/coverage.js';
export { type FakeClock, fakeClock } from './testing/fake-clock.js';
export {
  type Circumstances,
  historyOf,
  type PolicyMatcher,
  type PolicyMatchers,
  policyMatchers,
  type Subject,
} from './testing/matchers.js';
export { type ScriptedApprover, type ScriptedStep, scriptedApprover } from './testing/scripted-approver.js';
export { type StoreCheck, storeConformance } from './testing/store-conformance.js';
export { type WorkspaceCheck, workspaceConformance } from './testing/workspace-conformance.js';

// Types alone: in a project without vitest this does nothing.
declare module 'vitest' {
  // biome-ignore lint/suspicious/noExplicitAny: it must repeat vitest's own type parameter.
  interface Matchers<T = any> extends PolicyMatchers<T> {}
}
