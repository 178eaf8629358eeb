import { type Container, type Entry, open } from './containers.js';
import { marker } from './marker.js';
import { classOf, isSecretField } from './rules/names.js';
import type { Finding } from './rules/rule.js';

/** Where a secret was in a structured value. `start` and `end` count within the string, or the key, at `path`. */
export interface ValueFinding extends Finding {
  /** The keys and indexes that lead to it. A key that was itself a secret is given redacted. */
  readonly path: readonly (string | number)[];
}

/** A text without its secrets. */
export interface RedactedText {
  /** The text with a marker for each secret. It has the same lines and line endings as the original. */
  readonly text: string;
  /** What was removed, in order. */
  readonly findings: readonly Finding[];
}

/** A value without its secrets. */
export interface RedactedValue<T> {
  /** The very same value where nothing was found. Otherwise a copy, which shares the parts that hold no secret. */
  readonly value: T;
  /** What was removed. */
  readonly findings: readonly ValueFinding[];
}

/** One object of the value. */
interface Part {
  readonly container: Container;
  /** The parts that hold it. The first is the one through which it was found. */
  readonly holders: Part[];
  /** Its key in its first holder. */
  readonly key: unknown;
  /** The name that it stands under, which the items of a list and the content of a wrapper take on. */
  readonly name: string | undefined;
  readonly depth: number;
  copy?: unknown;
}

/** Getters can make up objects for ever. An object that would lead past this many, or lies this deep, is hidden whole. */
const MAX_PARTS = 250_000;
const MAX_DEPTH = 1000;

/** Redacts every string in a value, without recursion, and copies only what leads to a secret. */
export function redactValue<T>(value: T, redactText: (text: string) => RedactedText): RedactedValue<T> {
  const findings: ValueFinding[] = [];
  const parts = new Map<unknown, Part>();
  const changed = new Set<Part>();
  let objects = 0;

  const hideWhole = (kind: string, length: number): RedactedText => ({
    text: marker(kind),
    findings: [{ kind, start: 0, end: length }],
  });

  function redactField(text: string, name: string | undefined): RedactedText {
    const result = redactText(text);
    return name !== undefined && isSecretField(name, result.text) ? hideWhole('secret-field', text.length) : result;
  }

  /** Counts the objects in a container before any is opened, so that too many take no memory. */
  function admit(container: Container | undefined): Container | undefined {
    const more = container?.entries.filter((entry) => entry.some(isObject)).length ?? 0;
    if (objects + more > MAX_PARTS) return undefined;
    objects += more;
    return container;
  }

  /** Gives what stands in for one key or value. An object stays for now, and is queued. */
  function visit(item: unknown, holder: Part, key: unknown, name: string | undefined): unknown {
    let result: RedactedText | undefined;
    if (typeof item === 'string') result = redactField(item, name);
    else if (typeof item === 'number' && name !== undefined && /pass(?:word|code)$/i.test(name) && item > 999) {
      result = redactField(String(item), name);
    } else if (isObject(item)) {
      const known = parts.get(item);
      const container = known || holder.depth >= MAX_DEPTH ? undefined : admit(tryOpen(item));
      if (known) known.holders.push(holder);
      else if (container) parts.set(item, { container, holders: [holder], key, name, depth: holder.depth + 1 });
      else result = hideWhole('unreadable', 0);
    }
    if (!result?.findings.length) return item;
    changed.add(holder);
    const path = pathOf(holder, key);
    for (const finding of result.findings) findings.push({ ...finding, path });
    return result.text;
  }

  /** A short flag, such as curl's `-u`, shows its meaning only in the whole command. */
  function redactCommand(part: Part): void {
    const { entries } = part.container;
    if (!entries.some(([, item]) => typeof item === 'string' && /^-[a-z-]/i.test(item))) return;
    const words = entries.map(([, item]) => (typeof item === 'string' ? item : ''));
    const flags = redactText(words.join(' ')).findings.filter(({ kind }) => kind === 'secret-flag');
    let offset = 0;
    let next = 0;
    for (const [index, entry] of entries.entries()) {
      const word = words[index] as string;
      while ((flags[next]?.start ?? offset) < offset) next++;
      const found = flags[next];
      if (found && found.start < offset + word.length) {
        const start = found.start - offset;
        entry[1] = word.slice(0, start) + marker(found.kind);
        findings.push({ kind: found.kind, start, end: word.length, path: pathOf(part, entry[0]) });
        changed.add(part);
      }
      offset += word.length + 1;
    }
  }

  const root: Part = {
    container: { entries: [[undefined, value]], shape: 'wrapper', create: (content) => content },
    holders: [],
    key: undefined,
    name: undefined,
    depth: 0,
  };
  parts.set(root, root);
  // A Map's iterator also gives what is added on the way, which makes it the queue.
  for (const part of parts.values()) {
    const { entries, shape } = part.container;
    const inherited = isKubernetesData(part) ? 'secret' : undefined;
    let before: unknown;
    for (const [index, entry] of entries.entries()) {
      const [key, item] = entry;
      if (shape === 'record') entry[0] = visit(key, part, undefined, undefined);
      const name =
        shape === 'record'
          ? (inherited ?? nameOfField(key, entries))
          : (nameOfItem(before, index, entries.length) ?? part.name);
      entry[1] = visit(item, part, entry[0], name);
      before = item;
    }
    if (shape === 'list') redactCommand(part);
  }
  return { value: changed.size === 0 ? value : (copyChanged(root, parts, changed) as T), findings };
}

/** Every entry of a Kubernetes Secret is a secret, whatever its name. */
function isKubernetesData({ key, holders }: Part): boolean {
  if (key !== 'data' && key !== 'stringData') return false;
  return holders[0]?.container.entries.some(([field, item]) => field === 'kind' && item === 'Secret') === true;
}

/** A field's key, or in a pair such as `{ name: 'DB_PASSWORD', value }` the name beside it. */
function nameOfField(key: unknown, entries: readonly Entry[]): string | undefined {
  const isPair = key === 'value' || key === 'Value';
  const name = isPair
    ? entries.find(([other]) => typeof other === 'string' && /^(?:name|key)$/i.test(other))?.[1]
    : key;
  return typeof name === 'string' ? name : undefined;
}

/** The item before, where it is a flag, the first of a pair, or a header's name in a flat list. */
function nameOfItem(before: unknown, index: number, length: number): string | undefined {
  if (typeof before !== 'string' || !/^[\w-]+$/.test(before)) return undefined;
  const isHeader = index % 2 === 1 && (length === 2 || /^(?:x-.*|.*authorization|(?:set-)?cookie)$/i.test(before));
  return (before.startsWith('--') || isHeader) && classOf(before) ? before : undefined;
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function tryOpen(value: object): Container | undefined {
  try {
    // Entries take many times the memory of a list, so a long one is counted first.
    const isLong = Array.isArray(value) && value.length > MAX_PARTS;
    return isLong && Object.values(value).filter(isObject).length > MAX_PARTS ? undefined : open(value);
  } catch {
    return undefined;
  }
}

function pathOf(holder: Part, key: unknown): (string | number)[] {
  const path: (string | number)[] = [];
  for (let part: Part | undefined = holder, step = key; part; step = part.key, part = part.holders[0]) {
    if (part.container.shape === 'list' && Number.isInteger(Number(step))) path.push(Number(step));
    else if (typeof step === 'string' || typeof step === 'number') path.push(step);
  }
  return path.reverse();
}

/** Copies the changed parts and all that hold them. Every copy exists before any is filled, so cycles carry over. */
function copyChanged(root: Part, parts: ReadonlyMap<unknown, Part>, changed: Set<Part>): unknown {
  for (const part of changed) for (const holder of part.holders) changed.add(holder);
  const copyOf = (item: unknown): unknown => {
    const part = parts.get(item);
    if (!part || !changed.has(part)) return item;
    if (!('copy' in part)) {
      const { shape, entries, create } = part.container;
      part.copy = undefined;
      part.copy = create(shape === 'wrapper' ? copyOf(entries[0]?.[1]) : undefined);
    }
    return part.copy;
  };
  for (const [original, part] of parts) {
    const { entries, add } = part.container;
    if (!add || !changed.has(part)) continue;
    for (const [key, item] of entries) add(copyOf(original) as never, copyOf(key) as never, copyOf(item) as never);
  }
  return copyOf(root);
}
