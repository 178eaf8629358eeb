import type { ClaudeOptions } from './options.js';

/** One call of a model's. */
export interface ScriptedCall {
  readonly id: string;
  readonly name: string;
  readonly input: Record<string, unknown>;
  readonly cwd: string;
  /** Whether one of Claude's own ask rules matches. */
  readonly askRule?: boolean;
}

/**
 * Stands in for Claude Code, which cannot be a dependency, in its documented order: the hook, ask rules, `canUseTool`,
 * the tool, and the hook after it. Gives what the model is told.
 */
export async function hostCalls(
  { hooks, canUseTool }: ClaudeOptions,
  { id, name, input, cwd, askRule }: ScriptedCall,
  execute: (input: Record<string, unknown>) => unknown,
): Promise<string> {
  const fire = async (event: keyof typeof hooks, more = {}): Promise<Record<string, unknown>> => {
    const request = { hook_event_name: event, cwd, tool_name: name, tool_input: input, tool_use_id: id, ...more };
    return (await hooks[event][0]?.hooks[0]?.(request, id))?.hookSpecificOutput ?? {};
  };
  const { permissionDecision, permissionDecisionReason } = await fire('PreToolUse');
  if (permissionDecision === 'deny') return String(permissionDecisionReason);
  const asked = permissionDecision === 'ask' || askRule ? await canUseTool(name, input, { toolUseID: id }) : undefined;
  if (asked?.behavior === 'deny') return asked.message;
  const tool_response = await execute(asked?.updatedInput ?? input);
  const { updatedToolOutput = tool_response, additionalContext = '' } = await fire('PostToolUse', { tool_response });
  return `${JSON.stringify(updatedToolOutput)}${additionalContext}`;
}
