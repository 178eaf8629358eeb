import type { StandardSchemaV1 } from '@standard-schema/spec';
import * as z from 'zod/mini';
import type { Action, WriteAction } from '../core/action.js';
import { keysOfIssue, messageOf } from '../core/errors.js';
import { isPlainObject } from '../core/json.js';
import { type Refusal, type Result, refuse } from '../core/result.js';
import { parseWith } from '../core/schema.js';
import { showPlace } from './problem.js';
import type { DeclaredEffect, Tool } from './tool.js';

const name = z.string().check(z.minLength(1));
const strings = z.record(z.string(), z.string());

/** The hash of a file that an action depends on. */
export const baseSchema = z.string().check(z.regex(/^[\da-f]{64}$/, 'must be the sha256 that reading the file gave'));

/** Picks a schema by the key that tells it apart, so that a fault is reported against the shape that was meant. */
function byKey(shapes: Readonly<Record<string, z.ZodMiniType>>): z.ZodMiniType {
  return z.pipe(
    z.unknown(),
    z.transform((value, context) => {
      const key = Object.keys(shapes).find((candidate) => isPlainObject(value) && value[candidate] !== undefined);
      const parsed = key === undefined ? undefined : parseWith(shapes[key] as z.ZodMiniType, value);
      if (parsed?.success) return parsed.data;
      const { message = `needs one of: ${Object.keys(shapes).join(', ')}`, path = [] } = parsed?.error.issues[0] ?? {};
      context.issues.push({ code: 'custom', message, path, input: value });
      return z.NEVER;
    }),
  );
}

function changeSchema(): z.ZodMiniType {
  const line = z.int().check(z.gte(0));
  const edits = z
    .array(
      byKey({
        find: z.strictObject({ find: name, replace: z.string(), all: z.optional(z.boolean()) }),
        startLine: z.strictObject({ startLine: line.check(z.gte(1)), endLine: line, replace: z.string() }),
      }),
    )
    .check(z.minLength(1));

  return byKey({
    moveTo: z.strictObject({ path: name, base: baseSchema, moveTo: name, edits: z.optional(edits) }),
    edits: z.strictObject({ path: name, base: baseSchema, edits }),
    content: z.strictObject({ path: name, base: z.nullable(baseSchema), content: z.string() }),
    delete: z.strictObject({ path: name, base: baseSchema, delete: z.literal(true) }),
  });
}

/** The two kinds of command. */
function commandSchemas() {
  const listOf = (item: z.ZodMiniType<string>) => z.optional(z.array(item).check(z.maxLength(100)));
  const address = name.check(
    z.regex(
      /^(?:https?:\/\/)?(?:[\p{L}\p{N}_.-]+|\[[\da-fA-F:.]+\])(?::\d{1,5})?\/?$/u,
      'must be a host, such as example.com or localhost:5432',
    ),
  );
  const access = z.union(
    [z.strictObject({ read: listOf(name), write: listOf(name), net: listOf(address) }), z.literal('unconfined')],
    'must be "unconfined", or lists of paths under read and write, and of hosts such as localhost:5432 under net',
  );
  const command = {
    cwd: z.optional(name),
    env: z.optional(strings),
    stdin: z.optional(z.string()),
    access: z.optional(access),
  };
  return [
    z.strictObject({ kind: z.literal('shell'), command: z.string(), ...command }),
    z.strictObject({ kind: z.literal('exec'), argv: z.array(z.string()).check(z.minLength(1)), ...command }),
  ] as const;
}

const method = z.optional(z.string().check(z.regex(/^[A-Za-z-]+$/, 'must be an HTTP method')));

// Built on first use, since most actions take the short way through `plainAction`.
const actionSchema = z.lazy(() =>
  z.discriminatedUnion('kind', [
    z.strictObject({ kind: z.literal('read'), path: name }),
    z.strictObject({ kind: z.literal('write'), path: name }),
    z.strictObject({ kind: z.literal('edit'), changes: z.array(z.lazy(changeSchema)).check(z.minLength(1)) }),
    ...commandSchemas(),
    z.strictObject({
      kind: z.literal('fetch'),
      url: name,
      method,
      headers: z.optional(strings),
      body: z.optional(z.string()),
    }),
    z.strictObject({ kind: z.literal('tool'), name, input: z.optional(z.unknown()) }),
  ]),
);

const flag = z.optional(z.boolean());
const declaredSchema = z.lazy(() =>
  z.array(
    z.discriminatedUnion('kind', [
      z.strictObject({ kind: z.literal('read'), path: name, recursive: flag, namesOnly: flag }),
      z.strictObject({ kind: z.literal('write'), path: name, recursive: flag, deletes: flag }),
      z.strictObject({ kind: z.literal('net'), url: name, method }),
      z.strictObject({ kind: z.literal('unreadable'), why: name }),
      ...commandSchemas(),
    ]),
  ),
);

function describeIssues(issues: readonly StandardSchemaV1.Issue[]): string {
  const described = issues.slice(0, 5).map((issue) => {
    const keys = keysOfIssue(issue);
    return keys.length > 0 ? `${showPlace(keys)}: ${issue.message}` : issue.message;
  });
  return described.join('; ');
}

/** The refusal of something that is not a valid action. */
export function invalidAction(problem: string): Refusal {
  return refuse('invalid', `The action is not valid (${problem}). Correct it and send it again.`);
}

const MAIN_FIELDS: ReadonlyMap<unknown, string> = new Map(
  Object.entries({ read: 'path', write: 'path', fetch: 'url', shell: 'command', exec: 'argv', tool: 'name' }),
);

/** A copy of an action that has just its kind, its main field and a tool's input. Most actions do, and the schema is slow. */
function plainAction(value: unknown): Action | WriteAction | undefined {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  const { kind } = value as Action | WriteAction;
  const field = MAIN_FIELDS.get(kind);
  if (field === undefined) return undefined;
  for (const key in value)
    if (key !== 'kind' && key !== field && (kind !== 'tool' || key !== 'input')) return undefined;
  const fields = value as Record<string, unknown>;
  const main = fields[field];
  const isName = typeof main === 'string' && main !== '';
  if (kind === 'read' || kind === 'write') return isName ? { kind, path: main } : undefined;
  if (kind === 'tool') return isName && 'input' in fields ? { kind, name: main, input: fields.input } : undefined;
  // A getter of a class is no key.
  if (kind === 'fetch') {
    const isBare = fields.method === undefined && fields.headers === undefined && fields.body === undefined;
    return isName && isBare ? { kind, url: main } : undefined;
  }
  const { cwd, env, stdin, access } = fields;
  if (cwd !== undefined || env !== undefined || stdin !== undefined || access !== undefined) return undefined;
  if (kind === 'shell') return typeof main === 'string' ? { kind, command: main } : undefined;
  const words = Array.isArray(main) ? [...main] : [];
  return words.length > 0 && words.every((word) => typeof word === 'string')
    ? { kind: 'exec', argv: words }
    : undefined;
}

/** Checks an action's shape, and gives a copy in which a tool's input is as its schema parsed it. Never throws. */
export function parseAction(
  value: unknown,
  tools: ReadonlyMap<string, Tool>,
): Result<{ readonly action: Action | WriteAction }> {
  try {
    let action = plainAction(value);
    if (action === undefined) {
      const parsed = parseWith(actionSchema, value);
      if (!parsed.success) return invalidAction(describeIssues(parsed.error.issues));
      action = parsed.data as Action | WriteAction;
    }
    const schema = action.kind === 'tool' ? tools.get(action.name)?.input : undefined;
    if (action.kind !== 'tool' || schema === undefined) return { ok: true, action };
    const input = schema['~standard'].validate(action.input);
    if (input instanceof Promise) {
      input.catch(() => {});
      return invalidAction(`the schema of ${action.name} threw or is asynchronous`);
    }
    if (input.issues) return invalidAction(`the input of ${action.name}: ${describeIssues(input.issues)}`);
    return { ok: true, action: { ...action, input: input.value } };
  } catch (error) {
    return invalidAction(messageOf(error));
  }
}

/** Checks what a tool's `effects` gave. Throws for anything but a list of declared effects. */
export function parseDeclaredEffects(value: unknown): readonly DeclaredEffect[] {
  if (value instanceof Promise) value.catch(() => {});
  const parsed = parseWith(declaredSchema, value);
  if (!parsed.success) throw new Error(describeIssues(parsed.error.issues));
  return parsed.data;
}
