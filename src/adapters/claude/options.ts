import { canonicalJson } from '../../core/canonical.js';
import { messageOf } from '../../core/errors.js';
import { checkOptions, withMethod } from '../../core/options.js';
import type { Conversation } from '../../gate/conversation-api.js';
import { CannotRun } from '../../gate/kinds/handler.js';
import { outputRedactionOf } from '../../gate/secrets/secrets.js';
import type { Reservation } from '../../gate/state/history.js';
import type { Decision } from '../../policy/decision.js';
import type { Redactor } from '../../redaction/redactor.js';
import { actionOf, type Fields, type HookRequest, inputOf, isFromMcp, type Ruling } from '../products/product.js';
import { objectionsTo, redactedResult, refused, rulingOn } from '../products/ruling.js';
import { permit } from '../shared/permit.js';
import { type ClaudeHookOutput, claude } from './protocol.js';

/** What `canUseTool` answers. */
export type ClaudePermission =
  { behavior: 'allow'; updatedInput: Record<string, unknown> } | { behavior: 'deny'; message: string };

/** One entry in the SDK's list of hooks for an event. */
export interface ClaudeHookMatcher {
  /** Called for every tool. */
  hooks: ((input: unknown, toolUseID?: string, options?: { signal: AbortSignal }) => Promise<ClaudeHookOutput>)[];
  /** Without this, a hook that fails lets the call through. */
  onFailure: 'block';
  /** In seconds. It is set for a hook that may wait for a person. */
  timeout?: number;
}

/** The part of the Claude Agent SDK's options that puts a query behind a conversation. */
export interface ClaudeOptions {
  /** Set explicitly, because the SDK may otherwise pick a mode in which a classifier answers instead of a person. */
  permissionMode: 'default';
  /** Hooks that judge every call and redact every result, including those of subagents and skills. */
  hooks: Record<'PreToolUse' | 'PreSkillShellCommand' | 'PostToolUse' | 'UserPromptSubmit', ClaudeHookMatcher[]>;
  /** Asks a person through the gate. Never rejects. */
  canUseTool(
    name: string,
    input: Record<string, unknown>,
    options: { signal?: AbortSignal; toolUseID: string; agentID?: string },
  ): Promise<ClaudePermission>;
  /**
   * The same hooks as one function, for events that reach you some other way, such as over HTTP. An invalid event is
   * denied, or rejects if it is a PostToolUse or UserPromptSubmit event. This is not an SDK option, so it is left out when the object is
   * spread.
   */
  hook(event: unknown, options?: { signal: AbortSignal }): Promise<ClaudeHookOutput>;
}

/** Options for `guardClaude`. */
export interface GuardClaudeOptions {
  /** The redactor for tool results, which never pass through the gate. Defaults to the gate's own. */
  readonly redactor?: Redactor | undefined;
}

/** What is kept of a call from one hook to the next. */
interface OpenCall {
  /** Set while a person is asked, since only a call that is allowed or approved is counted. */
  readonly isUncounted?: boolean;
  readonly reservation?: Reservation | undefined;
  /** Tells the model about an amendment, which only a hook can do. */
  readonly note?: string | undefined;
}

type Hook = ClaudeHookMatcher['hooks'][number];

const MAX_OPEN_CALLS = 1000;
const SKILL_TIMEOUT_SECONDS = 86_400;
const ASKS = { verdict: 'ask', tool: '*', id: 'claude', reason: "Claude's own settings ask about this" } as const;
const NO_LAYER =
  "The policy does not know Claude's tools, so nothing ran. The host must add claudeLayer() to its layers.";

/** Whether a built-in tool was judged with no declared effects, which would bypass path and command rules. */
function lacksLayer(name: string, { effects: [own] }: Decision): boolean {
  return claude.effects.has(name) && own?.kind === 'tool' && !own.declared;
}

/**
 * Returns the options that put a Claude Agent SDK query behind a conversation. Its policy needs `claudeLayer()`.
 * @example query({ prompt, options: { cwd: root, ...guardClaude(chat) } })
 */
export function guardClaude(chat: Conversation, settings: GuardClaudeOptions = {}): ClaudeOptions {
  checkOptions('guardClaude', settings, { redactor: withMethod('value', 'a redactor') });
  const { redactor, refresh } = outputRedactionOf(chat, settings.redactor);
  // Shared between the hooks and `canUseTool`. Only a hook learns an agent's folder.
  const folders = new Map<string | undefined, string>();
  const calls = new Map<string | undefined, OpenCall>();
  const failure = (error: unknown): string => redactor.text(`This could not be checked: ${messageOf(error)}`).text;

  async function judge(request: HookRequest, id: string | undefined, signal?: AbortSignal): Promise<Ruling> {
    const action = actionOf(claude, request.name, request.input, request.cwd);
    const how = { signal, openWorld: isFromMcp(request.name) };
    const decided = await chat.decide(action, { ...how, reserve: true });
    if (!decided.ok) return refused(claude, request, decided);
    if (lacksLayer(request.name, decided)) return { verdict: 'deny', reason: NO_LAYER };
    const asks = objectionsTo(request, decided)[0]?.verdict === 'ask';
    if (asks && !request.canAsk) {
      // No call of `canUseTool` follows a skill's command, so the gate asks now.
      const unchanged = (approved: unknown): void => {
        if (canonicalJson(approved) !== canonicalJson(action.input))
          throw new CannotRun("A skill's command cannot be changed.");
      };
      const outcome = await permit(chat, action, unchanged, { ...how, callId: id });
      return outcome.ok ? { verdict: 'allow' } : refused(claude, request, outcome);
    }
    if (decided.verdict !== 'deny') calls.set(id, { isUncounted: asks, reservation: decided.reservation });
    // No hook follows a call that fails or is turned down.
    if (calls.size > MAX_OPEN_CALLS) calls.delete(calls.keys().next().value);
    return rulingOn(claude, request, decided, () => true);
  }

  const before: Hook = async (input, toolUseID, options) => {
    const { hook_event_name: event, agent_id: agent, tool_use_id: id } = Object(input);
    try {
      const request = claude.read(input as Fields);
      folders.set(agent, request.cwd);
      return claude.before(await judge(request, toolUseID ?? id, options?.signal), request);
    } catch (error) {
      return claude.before({ verdict: 'deny', reason: failure(error) }, { event });
    }
  };

  async function recordEnd({ name, input, result, cwd }: HookRequest, isUncounted?: boolean): Promise<void> {
    const action = actionOf(claude, name, input, cwd);
    // Without `canUseTool`, Claude has asked its user itself.
    if (isUncounted) await chat.decide(action, { reserve: 'always', openWorld: isFromMcp(name) });
    await chat.report(action, result);
  }

  const after: Hook = async (input, toolUseID) => {
    const request = claude.read(input as Fields);
    const id = toolUseID ?? Object(input).tool_use_id;
    const { note, isUncounted } = calls.get(id) ?? {};
    calls.delete(id);
    // The output must be redacted even if it cannot be recorded.
    if (!request.isFailure) await recordEnd(request, isUncounted).catch(() => {});
    await refresh();
    return claude.after(redactedResult(request.result, redactor), request, note);
  };

  const ask: ClaudeOptions['canUseTool'] = async (name, input, { signal, toolUseID, agentID }) => {
    const action = actionOf(claude, name, input, folders.get(agentID));
    const how = { signal, reservation: calls.get(toolUseID)?.reservation, openWorld: isFromMcp(name) };
    const decided = await chat.decide(action, how);
    if (!decided.ok) return { behavior: 'deny', message: decided.message };
    if (lacksLayer(name, decided)) return { behavior: 'deny', message: NO_LAYER };
    // The hook has allowed this already, so Claude has a reason of its own to ask, such as an ask rule.
    const asker =
      decided.verdict === 'allow' ? chat.child({ id: `${chat.id}/claude`, mode: 'auto', rules: [ASKS] }) : chat;
    const grant = (approved: unknown) => inputOf(claude, action, approved);
    const outcome = await permit(asker, action, grant, { ...how, callId: toolUseID });
    if (!outcome.ok) return { behavior: 'deny', message: outcome.message };
    calls.set(toolUseID, { note: outcome.note });
    return { behavior: 'allow', updatedInput: outcome.value };
  };

  const hook: ClaudeOptions['hook'] = (event, options) => {
    const isAfter = ['PostToolUse', 'UserPromptSubmit'].includes(Object(event).hook_event_name);
    return (isAfter ? after : before)(event, undefined, options);
  };

  const options: ClaudeOptions = {
    permissionMode: 'default',
    hooks: {
      PreToolUse: [{ hooks: [before], onFailure: 'block' }],
      PreSkillShellCommand: [{ hooks: [before], onFailure: 'block', timeout: SKILL_TIMEOUT_SECONDS }],
      PostToolUse: [{ hooks: [after], onFailure: 'block' }],
      UserPromptSubmit: [{ hooks: [after], onFailure: 'block' }],
    },
    canUseTool: (...call) => ask(...call).catch((error) => ({ behavior: 'deny', message: failure(error) })),
    hook,
  };
  return Object.defineProperty(options, 'hook', { enumerable: false });
}
