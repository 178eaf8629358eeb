import type { RunContext, RunToolApprovalItem } from '@openai/agents';
import { digestOf } from '../../core/digest.js';
import type { Refusal, Result } from '../../core/result.js';
import type { RunResult } from '../../gate/conversation-api.js';
import type { GatedCall } from '../shared/call.js';
import { findCall } from '../shared/call-id.js';
import { asksItself, rejectionOf, runNow, UNAPPROVED, waitingOf } from '../shared/pause.js';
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
  const unpaused = new WeakMap<Request, { call: Result<GatedCall<Value>>; callId?: string }>();
  const woken = new Map<string, Set<string>>();
  const asks = (context: RunContext, request: Request, id: string) =>
    asksItself(() => tool.needsApproval(context, request, id));

  return {
    async needsApproval(context, request, id = '') {
      const call = await tool.callOf(request);
      // Only the Responses API has these tools, and it never gives an id twice.
      const filed = call.ok ? await findCall(chat, call.action, id) : undefined;
      const wanted = await asks(context, request, id);
      if (filed && (pause || wanted) && waitingOf(filed, wanted)) return true;
      unpaused.set(request, { call, callId: filed?.callId });
      return false;
    },

    async find({ rawItem }, context, waking) {
      const request = tool.requestOf(rawItem);
      if (!request || !('callId' in rawItem)) return undefined;
      const call = await tool.callOf(request);
      const filed = call.ok ? await findCall(chat, call.action, rawItem.callId) : { callId: rawItem.callId };
      const found = { filed, asks: await asks(context, request, rawItem.callId) };
      const key = digestOf(request);
      if (waking && !waitingOf(filed, found.asks) && rejectionOf(filed) === undefined)
        woken.set(key, (woken.get(key) ?? new Set<string>()).add(filed.callId));
      return found;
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
      return known.call.ok ? runNow(known.call, { callId: known.callId }) : known.call;
    },
  };
}
