/**
 * Runs commands in a sandbox that holds their writes back for review.
 * @module
 */

export type {
  ChangeClass,
  Collected,
  CollectOptions,
  EntryState,
  HeldChange,
  HeldChanges,
  HeldChangesStore,
  HeldPreview,
  HeldStatus,
  OverlayLayer,
} from './proposals/held-changes.js';
export type {
  Blocked,
  ConfinedCommand,
  ConfinedOutput,
  ConfinedProcess,
  ConfinedResult,
  ConnectionAnswer,
  ConnectionRequest,
  Sandbox,
  SandboxProblem,
  SandboxSupport,
  SandboxView,
} from './proposals/sandbox.js';
export { createSandbox } from './system/sandbox/create-sandbox.node.js';
export type { Resolver } from './system/sandbox/network/route.node.js';
export type { SandboxOptions } from './system/sandbox/options.node.js';
