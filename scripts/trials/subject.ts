import type { World } from './world.js';

/** A tool call that the scripted model makes. */
export interface Call {
  readonly id: string;
  readonly name: string;
  readonly input: Record<string, unknown>;
}

/** What a person says to one call. */
export type Reply =
  | { readonly decision: 'approve' }
  | { readonly decision: 'reject'; readonly reason: string }
  | { readonly decision: 'edit'; readonly input: Record<string, unknown> };

/** Replies by call id. */
export type Replies = Readonly<Record<string, Reply>>;

/** Where a run stopped. */
export interface Stop {
  /** Whether it is waiting for a person. */
  readonly paused: boolean;
  /** All that the framework would store, as text that `resume` takes. */
  readonly saved: string;
  /** What the model was told of each call, by call id. */
  readonly told: Readonly<Record<string, string>>;
}

/** Drives a real framework, whose scripted model makes the calls in one step and then ends. Either may throw. */
export interface Driver {
  start(world: World, calls: readonly Call[]): Promise<Stop>;
  /**
   * Goes on from stored text alone, perhaps in another process. With Countersign, the replies are already recorded
   * at the gate. A call that has no reply is still waiting.
   */
  resume(world: World, saved: string, replies: Replies): Promise<Stop>;
}

/** One column of the table. A file in `subjects/` exports a list of them as `subjects`. */
export interface Subject {
  readonly name: string;
  /** Offers `world.tools` and the ready `write_file`, all through `world.chat`. */
  readonly guarded: Driver;
  /** Offers `world.tools` and `world.bareWrite`, asking where `world.needsApproval` says, with the framework's own means. */
  readonly bare?: Driver;
  /** The trials that cannot hold here, by id, each with the reason. */
  readonly cannot?: Readonly<Record<string, string>>;
}

/** What a bare driver throws where its framework has no way to do what a trial asks. */
export class Unsupported extends Error {}
