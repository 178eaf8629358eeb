import type { ToolAction } from '../../core/action.js';
import type { Conversation, RunOptions, RunResult } from '../../gate/conversation-api.js';

/**
 * Gets leave for a host that runs a call itself. `grant` is called as the approval is spent, with the input that was
 * approved, and what it gives comes back unredacted. A stored outcome is no leave, since the host would run the call
 * again: where the call id is used up, the call is put to the gate as a new one.
 */
export async function permit<Value>(
  chat: Conversation,
  action: ToolAction<unknown>,
  grant: (input: unknown) => Value,
  options: RunOptions,
): Promise<RunResult<Value>> {
  let granted: { readonly value: Value } | undefined;
  const handler = ({ input }: ToolAction<unknown>): string => {
    granted = { value: grant(input) };
    return 'The host was given leave to run this.';
  };
  const outcome = await chat.run(action, handler, options);
  if (outcome.ok && granted) return { ...outcome, ...granted };
  if (!outcome.ok && outcome.code !== 'call_id_reused' && outcome.code !== 'already_applied') return outcome;
  return permit(chat, action, grant, { ...options, callId: undefined });
}
