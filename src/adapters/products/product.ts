import type { ToolAction } from '../../core/action.js';
import { isPlainObject } from '../../core/json.js';
import { CannotRun } from '../../gate/kinds/handler.js';
import type { PathEffect } from '../../policy/effect.js';
import { isAbsolute } from '../../policy/paths.js';
import type { Rule } from '../../policy/rule.js';
import type { DeclaredEffect, Tool } from '../../policy/tool.js';

/** How long a request waits in the inbox by default. Most products give a hook ten minutes. */
export const WAIT_SECONDS = 540;

/** A JSON object from a product: a hook's event, or a tool's input. */
export type Fields = Readonly<Record<string, unknown>>;

/** The environment of the hook's process. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** A hook's event, in the terms that all products share. */
export interface HookRequest {
  /** `before` asks for a verdict on a call. `after` brings text that is about to reach the model. */
  readonly phase: 'before' | 'after';
  /** The product's own name for the event. */
  readonly event: string;
  /** The tool. One of an MCP server is named `mcp__<server>__<tool>` in every product. */
  readonly name: string;
  readonly input: Fields;
  /** The folder from which the call's relative paths start. */
  readonly cwd: string;
  /** The id that a session shares with its subagents. */
  readonly session: string | undefined;
  /** The mode that is most like the product's own. */
  readonly mode?: string | undefined;
  /** Whether the product understands `ask`. */
  readonly canAsk?: boolean;
  /** The product understands `ask`, but probably has nobody to show it to. */
  readonly isUnattended?: boolean;
  /** The product has a reason to ask that no policy covers, so the hook must not skip its prompt. */
  readonly keepsPrompt?: boolean;
  /** The call is a shell command that the hook may replace, and that the product waits for. */
  readonly canConfine?: boolean;
  /** The call is part of another, which was judged as a whole. */
  readonly isJudged?: boolean;
  /** Whether the product keeps this file for itself, as it does a plan or a saved result. */
  readonly isOwnFile?: (effect: PathEffect & { readonly path: string }) => boolean;
  /** After a call: what the model is about to be shown. */
  readonly result?: unknown;
  /** After a call: `result` is not that of a call that succeeded. */
  readonly isFailure?: boolean;
}

/** What a hook says about a call. With `pass`, the product's own settings decide. */
export interface Ruling {
  readonly verdict: 'pass' | 'allow' | 'ask' | 'deny';
  readonly reason?: string | undefined;
  /** The input to run in place of the model's. */
  readonly input?: Fields | undefined;
}

/** What a product's built-in tools do. */
export interface Toolset {
  /** The tools whose effects follow from their input. The folder of the call is given as `cwd`. */
  readonly effects: ReadonlyMap<string, (input: Fields) => DeclaredEffect[]>;
  /** The tools that only control the session. Each call that a subagent makes is judged separately. */
  readonly sessionTools: readonly string[];
  /** `tool` rules that belong to the description of these tools. */
  readonly rules?: readonly Rule[];
  /** For each search tool, a sentence that tells the model how to leave files out. */
  readonly searchAdvice?: ReadonlyMap<string, string>;
}

/** An agent product, as its hook sees it. */
export interface Product extends Toolset {
  /** The name that people know it by. */
  readonly title: string;
  /** How long the hook waits for the inbox. It is less than the time that the product gives a hook by default. */
  readonly waitSeconds: number;
  /** The folder in which the session started, if the hook itself may be started in another. */
  startFolder?(env: Environment): string | undefined;
  /** Throws for an event that is not valid. Unknown fields are accepted, since later versions add some. */
  read(event: Fields, env: Environment): HookRequest;
  /** The answer to a `before` request. */
  before(ruling: Ruling, request: HookRequest): object;
  /** The answer to an `after` request. `redacted` is `undefined` if the result holds no secret. */
  after(redacted: unknown, request: HookRequest): object;
}

/** Throws unless something about a hook's event is true. */
export function checkEvent(holds: boolean, problem: string): asserts holds {
  if (!holds) throw new Error(`The hook's request is not valid: ${problem}.`);
}

/** Reads the fields that every product's tool events have. `phases` gives the phase of each event that is known. */
export function readToolEvent(fields: unknown, phases: Readonly<Record<string, HookRequest['phase']>>): HookRequest {
  checkEvent(isPlainObject(fields), 'it must be a JSON object');
  const { hook_event_name: event, cwd, tool_name: name, tool_input: input, session_id: session } = fields;
  const phase = typeof event === 'string' && Object.hasOwn(phases, event) ? phases[event] : undefined;
  checkEvent(phase !== undefined, `hook_event_name must be ${Object.keys(phases).join(' or ')}`);
  checkEvent(typeof cwd === 'string' && isAbsolute(cwd), 'cwd must be an absolute path');
  checkEvent(typeof name === 'string' && name !== '', 'tool_name must be text');
  checkEvent(isPlainObject(input), 'tool_input must be an object');
  checkEvent(session === undefined || typeof session === 'string', 'session_id must be text');
  return { phase, event: event as string, name, input, cwd, session, result: fields.tool_response };
}

/** Whether a tool's result comes from an MCP server. A hook is not given the server's annotations. */
export const isFromMcp = (name: string): boolean => /^(?:mcp__|read_?mcp_?resource)/i.test(name);

/** One of a product's built-in tools as a policy knows it, or nothing for any other tool. */
export function toolsNamed({ effects, sessionTools }: Toolset, name: string): Tool[] {
  const declared = effects.get(name) ?? (sessionTools.includes(name) ? [] : undefined);
  return declared ? [{ name, effects: declared }] : [];
}

/** A call as an action. Its folder becomes part of a built-in tool's input, and so of the digest. */
export function actionOf(tools: Toolset, name: string, input: Fields, cwd: string | undefined): ToolAction<Fields> {
  const { cwd: _, ...own } = input;
  return { kind: 'tool', name, input: tools.effects.has(name) ? { ...own, ...(cwd && { cwd }) } : input };
}

/** The input to give the product for an approved action, which a reviewer may have amended. */
export function inputOf(tools: Toolset, asked: ToolAction<Fields>, approved: unknown): Record<string, unknown> {
  const copy = structuredClone(approved) as Record<string, unknown>;
  if (!tools.effects.has(asked.name)) return copy;
  const { cwd, ...own } = copy;
  if (cwd !== asked.input.cwd) throw new CannotRun('An amendment cannot change the folder that the agent is in.');
  return own;
}
