import { canonicalJson } from '../../core/canonical.js';
import { messageOf } from '../../core/errors.js';
import { isPlainObject } from '../../core/json.js';
import type { Refusal } from '../../core/result.js';
import type { Conversation } from '../../gate/conversation-api.js';
import { CannotRun } from '../../gate/kinds/handler.js';
import type { HandlerCall } from '../../gate/options.js';
import { invalidAction } from '../../policy/action-schema.js';
import { redact } from '../../redaction/redactor.js';
import { type GatedCall, hostCall, type ResultTraits } from './call.js';

/** The result of parsing an input with a framework's schema. */
export type Parsed = { readonly success: true; readonly value: unknown } | { readonly success: false };

/** A call whose input a framework's own schema has parsed. */
export interface ParsedCall<Value> {
  readonly traits?: ResultTraits;
  readonly name: string;
  /** What the tool's function will get, so this is what is judged and shown. */
  readonly input: unknown;
  parse(input: unknown): Parsed | PromiseLike<Parsed>;
  /** Runs the tool: with `amended` where there is one, and otherwise as the model called it. */
  execute(
    amended: { readonly given: unknown; readonly parsed: unknown } | undefined,
    call: HandlerCall,
  ): Value | Promise<Value>;
}

/** A call's arguments, if they are one JSON object. */
export function parseArguments(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isPlainObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Converts dates and URLs, which schemas often produce, to strings. The gate refuses anything else that is not JSON.
 */
function plain(value: unknown): unknown {
  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (Array.isArray(value)) return value.map(plain);
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)]));
}

const same = (parsed: unknown, stored: unknown): boolean => canonicalJson(plain(parsed)) === canonicalJson(stored);

/** Gates a framework's tool. An amendment runs only if the tool's schema takes it and leaves it as it was approved. */
export function parsedCall<Value>(chat: Conversation, tool: ParsedCall<Value>): GatedCall<Value> {
  async function execute(stored: unknown, call: HandlerCall): Promise<Value> {
    if (same(tool.input, stored)) return tool.execute(undefined, call);
    const parsed = await tool.parse(stored);
    if (!parsed.success || !same(parsed.value, stored))
      throw new CannotRun(`The schema of ${tool.name} rejects or changes the input.`);
    return tool.execute({ given: stored, parsed: parsed.value }, call);
  }
  return hostCall(chat, tool.name, plain(tool.input), execute, tool.traits);
}

/** The refusal of an input that a tool's schema refused. Nobody is asked about it. */
export function invalidInput(name: string, error: unknown): Refusal {
  // Redact the message, because a schema's custom checks are the host's code and may quote anything.
  return invalidAction(`the input of ${name}: ${redact(messageOf(error).replace(/\s+/g, ' ')).text}`);
}
