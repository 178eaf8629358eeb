// Claude Code, Gemini CLI and Codex list hooks in one shape: { hooks: { <event>: [{ matcher?, hooks: [<handler>] }] } }.
import { isDeepStrictEqual } from 'node:util';
import { isPlainObject } from '../../core/json.js';
import { readDocument } from '../../policy/file/document.js';
import { append, isEmpty, remove, replace } from './json-edits.js';
import { commandBesideLaunch, type Launch, launchIn } from './launch.js';

/** One of Countersign's handlers in a settings file. */
export interface Entry {
  readonly event: string;
  readonly launch: Launch;
  readonly handler: Readonly<Record<string, unknown>>;
  /** Whether it is called for every tool, and waited for. */
  readonly isComplete: boolean;
  readonly path: readonly ['hooks', string, number, 'hooks', number];
}

type Events = Readonly<Record<string, unknown>>;

/** The settings in a file's text. An empty file has none. Throws for a faulty one. */
export function settingsIn(text: string, name: string): Readonly<Record<string, unknown>> {
  const { value } = readDocument(text.trim() === '' ? '{}' : text, name);
  if (isPlainObject(value) && (value.hooks === undefined || isPlainObject(value.hooks))) return value;
  throw new Error(`${name} must hold an object, and so must its "hooks". Correct the file.`);
}

const listed = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

/** Countersign's handlers in a file's text. */
export function entriesIn(text: string, name: string): Entry[] {
  return Object.entries((settingsIn(text, name).hooks ?? {}) as Events).flatMap(([event, groups]) =>
    listed(groups).flatMap((group, groupIndex) => {
      const { matcher, hooks } = Object(group);
      return listed(hooks).flatMap((each, index): Entry[] => {
        const handler = Object(each);
        const launch = typeof handler.command === 'string' && launchIn(handler.command);
        const isComplete = ['', '*', '.*'].includes(matcher ?? '') && !handler.if && !handler.async;
        return launch
          ? [{ event, launch, handler, isComplete, path: ['hooks', event, groupIndex, 'hooks', index] }]
          : [];
      });
    }),
  );
}

/** Removes a handler, and each list or object around it that is then empty. */
function withoutEntry(text: string, { path }: Entry): string {
  let edited = remove(text, [...path]);
  for (const depth of [3, 2, 1]) {
    // A group is of no use once its list of handlers is empty.
    if (!isEmpty(edited, path.slice(0, depth === 3 ? 4 : depth))) break;
    edited = remove(edited, path.slice(0, depth));
  }
  return edited;
}

/** Adds a group at the end, since Codex remembers which hooks are trusted by their place. */
function withGroup(text: string, name: string, event: string, handler: object): string {
  const groups = [{ hooks: [handler] }];
  const events = settingsIn(text, name).hooks as Events | undefined;
  if (events === undefined) return append(text, [], { [event]: groups }, 'hooks');
  if (events[event] === undefined) return append(text, ['hooks'], groups, event);
  if (!Array.isArray(events[event])) throw new Error(`In ${name}, hooks.${event} must be a list. Correct the file.`);
  return append(text, ['hooks', event], groups[0]);
}

/** A file's text with exactly these handlers of Countersign's, by event. Everything else in it stays. */
export function withHandlers(original: string, name: string, wanted: Readonly<Record<string, object>>): string {
  const entries = entriesIn(original, name);
  const kept = new Map(entries.filter((entry) => entry.isComplete).map((entry) => [entry.event, entry]));
  let text = original;
  // From the last to the first, so that the paths of the others hold.
  for (const entry of entries.toReversed()) {
    const own = commandBesideLaunch(entry.handler.command as string);
    if (own !== undefined)
      throw new Error(
        `In ${name}, the hook for ${entry.event} also runs "${own}". Move that to a hook of its own, and try again.`,
      );
    const handler = kept.get(entry.event) === entry && Object.hasOwn(wanted, entry.event) && wanted[entry.event];
    if (!handler) text = withoutEntry(text, entry);
    else if (!isDeepStrictEqual({ ...entry.handler }, handler)) text = replace(text, [...entry.path], handler);
  }
  for (const [event, handler] of Object.entries(wanted))
    if (!kept.has(event)) text = withGroup(text.trim() === '' ? '{}\n' : text, name, event, handler);
  return text;
}
