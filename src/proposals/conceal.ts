import type { Change, Edit } from '../core/action.js';
import { isPlainObject } from '../core/json.js';
import { marker } from '../redaction/marker.js';
import { createRedactor, type Redactor } from '../redaction/redactor.js';
import type { ProposedAction, Terms } from './proposal.js';

/** An action as it may be stored and shown. */
export interface Concealed {
  /** The very same action where it carries no secret. */
  readonly shown: ProposedAction;
  /** Hides those same secrets wherever else they turn up, out of their context: in effects, reasons and results. */
  readonly echoes?: Redactor | undefined;
}

const SECRET = marker('secret');

function stringsIn(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(stringsIn);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}

function withoutText(change: Change): Change {
  const blank = (edit: Edit): Edit => ({ ...edit, ...('find' in edit && { find: SECRET }), replace: SECRET });
  if ('content' in change) return { ...change, content: SECRET };
  return 'edits' in change && change.edits ? { ...change, edits: change.edits.map(blank) } : change;
}

/** What, besides a secret's own look, tells that an action carries one. */
export interface Clues {
  /** Fields of a tool's input that the tool declares secret. */
  readonly secretFields?: readonly string[] | undefined;
  /** The diffs of an edit. A new value alone may look harmless, while the line that it lands in does not. */
  readonly files?: Terms['files'] | undefined;
}

/** Redacts an action. */
export function conceal(
  action: ProposedAction,
  redactor: Redactor,
  { secretFields = [], files = [] }: Clues = {},
): Concealed {
  let marked = action;
  const values: string[] = [];
  if (action.kind === 'tool' && isPlainObject(action.input)) {
    const { input } = action;
    const fields = secretFields.filter((field) => input[field] !== undefined);
    values.push(...fields.flatMap((field) => stringsIn(input[field])));
    if (fields.length > 0)
      marked = { ...action, input: { ...input, ...Object.fromEntries(fields.map((field) => [field, SECRET])) } };
  } else if (action.kind === 'edit') {
    const addsSecret = files.some(({ diff }) =>
      diff.hunks.some(({ lines }) => lines.some((line) => line.hidden && line.type === 'add')),
    );
    if (addsSecret) marked = { ...action, changes: action.changes.map(withoutText) };
  }
  const { value: shown, findings } = redactor.value(marked);
  for (const { path, start, end } of findings) {
    const holder = path.reduce<unknown>((value, key) => Object(value)[key], marked);
    if (typeof holder === 'string') values.push(holder.slice(start, end));
  }
  return { shown, echoes: values.length > 0 ? createRedactor({ values }) : undefined };
}
