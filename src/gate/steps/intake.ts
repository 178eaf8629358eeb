import * as z from 'zod';
import type { Refusal, Result } from '../../core/result.js';
import { invalidAction } from '../../policy/action-schema.js';
import type { Engine } from '../../policy/engine.js';
import { showPlace } from '../../policy/problem.js';
import type { BoundFile, ProposedAction } from '../../proposals/proposal.js';
import type { ProposeOptions } from '../conversation-api.js';
import { frozenCopy } from './copy.js';

/** A request, copied at the moment of the call so that nothing the caller does later changes it. */
export interface Intake {
  /** As it was asked for. This is what a repeat under the same call id must equal. */
  readonly asked: ProposedAction;
  /** As it will run: a tool's input is parsed. */
  readonly action: ProposedAction;
  /** The files that the host binds it to. */
  readonly bound?: readonly BoundFile[] | undefined;
}

const text = z.string().trim().min(1).max(4000);
const boundFiles = z
  .array(z.strictObject({ path: z.string().min(1), base: z.string().regex(/^[\da-f]{64}$/) }))
  .max(1000)
  .optional();
const hostOptions = z.object({ files: boundFiles, reason: text.optional() });
const hostMade = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('mode'), mode: text, reason: text }),
  z.strictObject({
    kind: z.literal('consent'),
    stage: text.refine((stage) => stage !== 'apply' && stage !== 'mode', 'must be a name of its own'),
    summary: text,
    subject: z.unknown().optional(),
    files: boundFiles,
    saved: z.boolean().optional(),
    about: z.unknown().optional(),
  }),
]);

const [whole, words, flag] = [z.int().optional(), z.string().optional(), z.boolean().optional()];
const lookSchema = z.discriminatedUnion('as', [
  z.strictObject({ as: z.literal('lines'), startLine: whole, endLine: whole }),
  z.strictObject({ as: z.literal('list'), glob: words, recursive: flag, limit: whole }),
  z.strictObject({ as: z.literal('search'), query: z.string(), ignoreCase: flag, glob: words, limit: whole }),
]);

function faultIn(schema: z.ZodType, value: unknown): Refusal | undefined {
  const issue = schema.safeParse(value).error?.issues[0];
  return issue && invalidAction(`${showPlace(issue.path)}: ${issue.message}`);
}

/** Checks what the host passed beside a request, and copies the files that it binds. */
export function takeOptions(intake: Result<Intake>, { files, reason }: ProposeOptions): Result<Intake> {
  if (!intake.ok || (files === undefined && reason === undefined)) return intake;
  return faultIn(hostOptions, { files, reason }) ?? { ...intake, bound: structuredClone(files) };
}

/** Checks and copies an action that a model asked for. */
export function takeAction(engine: Engine, value: unknown): Result<Intake> {
  const asked = frozenCopy<ProposedAction>(value);
  const parsed = asked.ok ? engine.parse(asked.value) : asked;
  if (!asked.ok || !parsed.ok) return parsed as Exclude<typeof parsed, { ok: true }>;
  const { action } = parsed;
  if (action.kind === 'write') return invalidAction('a write must carry its content, so use the kind edit');
  // A schema may give anything, such as a Date, and only plain JSON can be shown and stored exactly.
  const exact =
    action.kind === 'tool' && engine.tools.get(action.name)?.input ? frozenCopy<ProposedAction>(action) : asked;
  return exact.ok ? { ok: true, asked: asked.value, action: exact.value } : exact;
}

/** Checks and copies a request for a mode or for consent. Only the host's own calls make these, never a model's action. */
export function takeRequest(engine: Engine, value: unknown): Result<Intake> {
  const asked = frozenCopy<ProposedAction>(value);
  if (!asked.ok) return asked;
  const fault = faultIn(hostMade, asked.value);
  if (fault) return fault;
  if (asked.value.kind !== 'consent' || asked.value.about === undefined)
    return { ok: true, asked: asked.value, action: asked.value };
  const about = engine.parse(asked.value.about);
  const action = about.ok ? frozenCopy<ProposedAction>({ ...asked.value, about: about.action }) : about;
  return action.ok ? { ok: true, asked: asked.value, action: action.value } : action;
}

/** Checks and copies a read, with the query that goes with it. */
export function takeLook(
  engine: Engine,
  { look, ...read }: { readonly look?: unknown; readonly [field: string]: unknown },
): Result<Intake> {
  const plain = takeAction(engine, read);
  if (!plain.ok || look === undefined) return plain;
  const action = faultIn(lookSchema, look) ?? frozenCopy<ProposedAction>({ ...read, look });
  return action.ok ? { ok: true, asked: action.value, action: action.value } : action;
}
