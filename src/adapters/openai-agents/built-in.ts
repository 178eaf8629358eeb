import type { RunContext, RunToolApprovalItem } from '@openai/agents';
import { digestOf } from '../../core/digest.js';
import type { Refusal, Result } from '../../core/result.js';
import type { RunResult } from '../../gate/conversation-api.js';
import type { GatedCall } from '../shared/call.js';
import { asksItself, runNow, type Standing, standingOf, UNAPPROVED } from '../shared/pause.js';
import type { Setting } from './function-tool.js';
import type { Finder } from './registry.js';

type Predicate<Request> = (context: RunContext, request: Request, id?: string) => Promise<boolean>;

/** What tells the shell tool from the patch tool. */
export interface BuiltIn<Request, Value> {
  readonly needsApproval: Predicate<Request>;
  requestOf(item: RunToolApprovalItem['rawItem']): Request | undefined;
  callOf(request: Request): Promise<Result<GatedCall<Value>>>;
}

/** The three places where a built-in tool meets the gate. */
export interface Hooks<Request, Value> {
  readonly needsApproval: Predicate<Request>;
  readonly find: Finder;
  run(request: Request): Promise<RunResult<Value> | Refusal>;
}

/**
 * The SDK runs its shell and patch tools without their call id. For a call that did not pause, the request is the very
 * object that the approval hook saw. After a pause it is a copy, so `guard.resume` leaves the id under its digest.
 */
export function builtInHooks<Request extends object, Value>(
  { chat, pause }: Setting,
  tool: BuiltIn<Request, Value>,
): Hooks<Request, Value> {
  const unpaused = new WeakMap<Request, { call: Result<GatedCall<Value>>; callId: string; ask?: boolean }>();
  const woken = new Map<string, Set<string>>();

  /** Only the Responses API has these tools, and it never gives a call id twice. */
  async function file(context: RunContext, request: Request, callId: string) {
    const call = await tool.callOf(request);
    const asks = await asksItself(() => tool.needsApproval(context, request, callId));
    const asked = call.ok ? await chat.propose(call.action, { callId }) : call;
    const standing: Standing = asked.ok ? standingOf({ callId, proposal: asked.proposal }, asks) : {};
    return { call, asks, standing };
  }

  return {
    async needsApproval(context, request, callId = '') {
      const { call, asks, standing } = await file(context, request, callId);
      if (standing.waiting && (pause || asks)) return true;
      // Where the store has just failed, nothing is filed, and the run must still ask.
      unpaused.set(request, { call, callId, ask: asks });
      return false;
    },

    async find(item, context, waking) {
      const request = tool.requestOf(item);
      if (!request || !('callId' in item)) return {};
      const { standing } = await file(context, request, item.callId);
      const key = digestOf(request);
      if (waking && !standing.waiting && standing.refusal === undefined)
        woken.set(key, (woken.get(key) ?? new Set<string>()).add(item.callId));
      return standing;
    },

    async run(request) {
      let known = unpaused.get(request);
      if (!known) {
        const key = digestOf(request);
        const [callId, ...rest] = woken.get(key) ?? [];
        if (callId === undefined) return UNAPPROVED;
        if (rest.length > 0) woken.set(key, new Set(rest));
        else woken.delete(key);
        known = { call: await tool.callOf(request), callId };
      }
      return known.call.ok ? runNow(known.call, { callId: known.callId, ask: known.ask }) : known.call;
    },
  };
}
