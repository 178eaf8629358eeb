import type { ToolAction } from '../../core/action.js';
import { canonicalJson } from '../../core/canonical.js';
import { type Result, refuse } from '../../core/result.js';
import type { Conversation } from '../../gate/conversation-api.js';
import { CannotRun } from '../../gate/kinds/handler.js';
import type { Decision, Reason } from '../../policy/decision.js';
import { permit } from '../shared/permit.js';
import type { AcpToolCall, OpenCall } from './call.js';
import { actionOf, type CallAction } from './tools.js';

const NO_LAYER = refuse(
  'denied',
  "The policy does not know an agent's calls. The host must add acpLayer() to its layers.",
);

const NO_FOLDER = 'The agent did not say in which folder this call starts, so it may use other files than those named.';

/** A call of a known kind is judged as that kind, but what the policy says of the tool's own name must still apply. */
function actionsOf(call: OpenCall): CallAction & { readonly byName?: ToolAction<unknown> } {
  const { name, rawInput } = call;
  const found = actionOf(call);
  return found.described && name
    ? { ...found, byName: { kind: 'tool', name, input: structuredClone(rawInput ?? {}) } }
    : found;
}

/** The protocol does not say which tools are an MCP server's, but agents commonly name them in this way. */
const isOpenWorld = ({ name }: AcpToolCall): boolean => /^mcp[_.:]/.test(name ?? '');

/** What a rule or the history has against a call. That the policy does not know a tool's name is no objection. */
const objectionIn = ({ reasons }: Decision): Reason | undefined =>
  reasons.find(({ verdict, rule, remedy }) => verdict !== 'allow' && (rule ?? remedy) !== undefined);

/** Gets permission for an agent's call, and counts it. `current` gives the call as the agent last described it. */
export async function permissionFor(
  chat: Conversation,
  current: () => OpenCall,
  callId: string,
  signal?: AbortSignal,
): Promise<Result> {
  const { action, described, lacksFolder, substance, byName } = actionsOf(current());
  const how = { signal, openWorld: isOpenWorld(current()) };
  function checkUnchanged(approved: unknown, asked: ToolAction<unknown>): void {
    if (canonicalJson(approved) !== canonicalJson(asked.input) || actionOf(current()).substance !== substance)
      throw new CannotRun("What was approved is not the agent's call as it now stands.");
  }
  const permitAs = (asked: ToolAction<unknown>, options: object): Promise<Result> =>
    permit(chat, asked, (approved) => checkUnchanged(approved, asked), { ...how, ...options });
  if (!described) return permitAs(action, { callId });

  const decided = await chat.decide(action, { signal });
  if (!decided.ok) return decided;
  const [own] = decided.effects;
  if (own?.kind === 'tool' && !own.declared) return NO_LAYER;
  const usesFiles = decided.effects.some(({ kind }) => kind === 'read' || kind === 'write');
  const doubt = lacksFolder && usesFiles ? { ask: true, reason: NO_FOLDER } : undefined;
  if (!byName) return permitAs(action, { callId, ...doubt });
  const named = await chat.decide(byName, { signal });
  const objection = named.ok ? objectionIn(named) : undefined;
  if (objection?.verdict === 'deny') return refuse('denied', objection.message);
  const [first, second] = objection && !doubt && decided.verdict === 'allow' ? [byName, action] : [action, byName];
  const permitted = await permitAs(first, {
    callId,
    reason: first === action ? objection?.message : undefined,
    ...doubt,
  });
  if (!permitted.ok || !named.ok) return permitted;

  // Rules may count the call under its other name too, and parallel calls may have raised those totals meanwhile.
  const counted = await chat.decide(second, { ...how, reserve: 'always' });
  if (!counted.ok) return counted;
  const late = objectionIn(counted);
  if (late?.verdict === 'deny') return refuse('denied', late.message);
  if (late && !(second === byName && objection))
    return permitAs(second, { callId: `${callId} ${second.name}`, reservation: counted.reservation });
  checkUnchanged(first.input, first);
  return permitted;
}

/** Records a call that has ended: its result, and if the agent ran it without asking, its amounts and marks. */
export async function recordEnd(chat: Conversation, call: OpenCall, callId: string): Promise<void> {
  // An agent may well call a call completed that it was not allowed to make.
  if (call.permission === 'asked') return;
  const { action, byName } = actionsOf(call);
  const result = call.rawOutput ?? call.content?.map((part) => part.content);
  const how = { reserve: 'always', openWorld: isOpenWorld(call) } as const;
  for (const each of byName ? [action, byName] : [action]) {
    const decided = call.permission ? undefined : await chat.decide(each, { ...how, callId });
    if (decided?.ok && decided.repeated) {
      // An agent tells of every earlier call again when a session is reloaded. But some models also reuse ids.
      if (!call.wasRunning) return;
      await chat.decide(each, how);
    }
    if (call.status === 'completed') await chat.report(each, result);
  }
}
