import { isBinary } from '../core/bytes.js';
import { CountersignError, messageOf } from '../core/errors.js';
import { redactBinary } from './binary.js';
import { type Container, open } from './containers.js';
import { columnsOf, holdsId, isKubernetesData, nameOfField, nameOfItem } from './field-names.js';
import { hideInJson, parseJsonText } from './json-text.js';
import { marker } from './marker.js';
import { quickCleanTest } from './plain-data.js';
import { exceptPublic, isPublic, NO_PATHS, type Paths, pathsBelow } from './public-fields.js';
import { isColumnName, isSecretCell } from './rules/cells.js';
import { isMapName, isSecretInMap } from './rules/maps.js';
import { classOf, isSecretField } from './rules/names.js';
import { isIdName, isSecretBesideId } from './rules/neighbours.js';
import type { Finding, RedactedText } from './rules/rule.js';

export type { RedactedText };

/** Where a secret was in a structured value. `start` and `end` count within the string, or the key, at `path`. */
export interface ValueFinding extends Finding {
  /** The keys and indexes that lead to it. A key that was itself a secret is given redacted. */
  readonly path: readonly (string | number)[];
}

/** A value without its secrets. */
export interface RedactedValue<T> {
  /** The very same value where nothing was found. Otherwise a copy, which shares the parts that hold no secret. */
  readonly value: T;
  /** What was removed. */
  readonly findings: readonly ValueFinding[];
}

/** How to redact one value. */
export interface ValueOptions {
  /**
   * Fields that look secret but are not. Each is a dotted path, which also reaches through lists and into JSON text. In
   * these fields, only the redactor's own `values` and `rules` are hidden.
   */
  readonly publicFields?: readonly string[] | undefined;
}

/** The two ways to redact a text: by every rule, and by the host's own values and rules alone. */
export interface TextRedactors {
  all(text: string): RedactedText;
  known(text: string): RedactedText;
}

/** The context of a key or a value. */
interface Place {
  readonly key: unknown;
  /** The name of its field. The items of a list and the content of a wrapper inherit it. */
  readonly name?: string | undefined;
  /** The name of the map that it stands in, if that is a name for several secrets. */
  readonly map?: string | undefined;
  /** The column of a table that it stands in. */
  readonly column?: string | undefined;
  /** Whether a credential's id stands beside it. */
  readonly isBesideId?: boolean;
  /** The columns of the table that it is a row of. */
  readonly columns?: readonly string[] | undefined;
  readonly paths: Paths;
}

/** One object of the value. */
interface Part {
  readonly original: unknown;
  readonly container: Container;
  readonly place: Place;
  /** The parts that hold it. The first is the one through which it was found. */
  readonly holders: Part[];
  /** Its columns, if it is a list of rows. */
  readonly table: readonly string[] | undefined;
  /** Whether it is the data of a Kubernetes Secret. */
  readonly isSecret: boolean;
  /** Its name, if that is a name for several secrets. */
  readonly map: string | undefined;
  readonly holdsId: boolean;
  /** How many of its entries have been read. */
  read: number;
  /** Whether its copy has to wait for the end, because it leads into a cycle. */
  isKept: boolean;
  /** How often each redacted key has been given out. */
  keyCounts?: Map<unknown, number>;
}

// Getters can create new objects for ever, so the work is limited. Small plain data with no secret's name does not
// count towards these limits.
const MAX_OBJECTS = 2_000_000;
const MAX_KEPT = 100_000;
const MAX_DEPTH = 5000;
const LONG_TEXT = 256;

const hideWhole = (kind: string, length: number): RedactedText => ({
  text: marker(kind),
  findings: [{ kind, start: 0, end: length }],
});

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** Reads one value depth first, without recursion, and copies each object that leads to a secret as it leaves it. */
class Reading {
  readonly findings: ValueFinding[] = [];
  readonly #parts = new Map<unknown, Part>();
  /** Each object that held no secret, with the context in which it was read. */
  readonly #clean = new Map<unknown, unknown>();
  readonly #changed = new Set<Part>();
  /** The copy of each object that leads to a secret. */
  readonly #copies = new Map<unknown, unknown>();
  readonly #stack: Part[] = [];
  #opened = 0;
  #latest: { readonly text: string; readonly redacted: RedactedText } | undefined;

  constructor(
    private readonly texts: TextRedactors,
    private readonly isPlainlyClean: (value: unknown) => boolean,
  ) {}

  redact(value: unknown, paths: Paths): unknown {
    const root = {};
    const container: Container = { keys: [undefined], values: [value], shape: 'wrapper', create: (content) => content };
    this.#enter(root, container, { key: undefined, paths }, undefined);
    for (let part = this.#stack.at(-1); part; part = this.#stack.at(-1)) {
      if (part.read < part.container.values.length) this.#readEntry(part, part.read++);
      else this.#leave(part);
    }
    for (const part of this.#changed) for (const holder of part.holders) this.#changed.add(holder);
    return this.findings.length === 0 ? value : this.#copy(root);
  }

  #enter(original: object, container: Container, place: Place, holder: Part | undefined): void {
    if (this.#stack.length > MAX_DEPTH) throw new Error('it is nested more than 5,000 levels deep');
    if (++this.#opened > MAX_OBJECTS) throw new Error('it has more than 2,000,000 objects');
    if (this.#parts.size > MAX_KEPT) throw new Error('more than 100,000 of its objects lie in cycles');
    const table = container.shape === 'list' ? columnsOf(container, holder?.container) : undefined;
    const isSecret = holder !== undefined && isKubernetesData(holder.container, place.key);
    const part = {
      original,
      container,
      place,
      holders: holder ? [holder] : [],
      table,
      isSecret,
      map: isMapName(place.name) ? place.name : undefined,
      holdsId: holdsId(container),
      read: 0,
      isKept: false,
    };
    this.#parts.set(original, part);
    this.#stack.push(part);
  }

  #leave(part: Part): void {
    this.#stack.pop();
    if (part.container.shape === 'list' && !isPublic(part.place.paths)) this.#redactCommand(part);
    const { original, holders } = part;
    if (!part.isKept && this.#changed.has(part)) {
      try {
        this.#copy(original);
      } catch {
        // The copy may never be needed, if the object is a property of an instance that is replaced by its JSON form.
        this.#copies.delete(original);
        part.isKept = true;
      }
    }
    if (part.isKept) {
      for (const holder of holders) holder.isKept = true;
      return;
    }
    this.#parts.delete(original);
    if (this.#changed.delete(part)) for (const holder of holders) this.#changed.add(holder);
    else this.#clean.set(original, contextOf(part.place));
  }

  /** Copies an object and the changed ones in it. Every copy exists before any is filled, so cycles carry over. */
  #copy(original: unknown): unknown {
    const toFill: Part[] = [];
    const copyOf = (item: unknown): unknown => {
      if (this.#copies.has(item)) return this.#copies.get(item);
      const part = this.#parts.get(item);
      if (!part || !this.#changed.has(part)) return item;
      const { shape, values, create } = part.container;
      this.#copies.set(item, undefined);
      this.#copies.set(item, create(shape === 'wrapper' ? copyOf(values[0]) : undefined));
      toFill.push(part);
      return this.#copies.get(item);
    };
    const result = copyOf(original);
    for (const part of toFill) {
      const { keys, values, add } = part.container;
      const copy = this.#copies.get(part.original) as never;
      if (add) for (const [at, key] of keys.entries()) add(copy, copyOf(key) as never, copyOf(values[at]) as never);
    }
    return result;
  }

  #readEntry(part: Part, index: number): void {
    const { container, place, table } = part;
    const { keys, values, shape } = container;
    const [key, item] = [keys[index], values[index]];
    if (shape === 'record') {
      const paths = pathsBelow(place.paths, key);
      const name = part.isSecret ? 'secret' : nameOfField(container, key);
      keys[index] = distinct(part, key, this.#visit(key, part, { key: undefined, paths: NO_PATHS }));
      values[index] = this.#visit(item, part, {
        key: keys[index],
        name,
        map: part.map,
        paths,
        isBesideId: part.holdsId && !isIdName(key),
      });
      return;
    }
    // The names in a header row must not be read as a name followed by its value.
    const isHeader = place.columns?.[index] === item && typeof item === 'string' && isColumnName(item);
    const name = (isHeader ? undefined : nameOfItem(container, index)) ?? place.name;
    const column = place.columns?.[index];
    const redacted = this.#visit(item, part, {
      key,
      name,
      column,
      columns: table,
      paths: place.paths,
      isBesideId: part.holdsId,
    });
    values[index] = shape === 'set' ? distinct(part, item, redacted) : redacted;
  }

  /** Returns the redacted form of one key or value. An object is returned as it is, and queued to be read next. */
  #visit(item: unknown, holder: Part, place: Place): unknown {
    if (typeof item === 'string' || isSecretNumber(item, place)) {
      const { text, findings } = this.#redactText(String(item), place);
      return this.#note(holder, place.key, findings) ? text : item;
    }
    if (!isObject(item)) return item;
    if (isBinary(item)) {
      const { value, findings } = redactBinary(item, (text) => this.#redactText(text, place));
      this.#note(holder, place.key, findings);
      return value;
    }
    const known = this.#parts.get(item);
    if (known) {
      known.holders.push(holder);
      holder.isKept = true;
      return item;
    }
    if (this.#copies.has(item)) {
      this.#changed.add(holder);
      return item;
    }
    const context = contextOf(place);
    if (!isKubernetesData(holder.container, place.key) && !isMapName(place.name)) {
      if (this.#clean.get(item) === context) return item;
      const isShallow = this.#stack.length < MAX_DEPTH / 2;
      if (isShallow && context === NO_PATHS && !isTable(item) && this.isPlainlyClean(item)) return item;
    }
    this.#enter(item, open(item), place, holder);
    return item;
  }

  /** An MCP result holds its text twice, so the latest long text is not searched again. */
  #redactByAll(text: string): RedactedText {
    if (text.length < LONG_TEXT) return this.texts.all(text);
    if (this.#latest?.text !== text) this.#latest = { text, redacted: this.texts.all(text) };
    return this.#latest.redacted;
  }

  #redactText(text: string, { name, map, column, paths, isBesideId }: Place): RedactedText {
    const redacted = isPublic(paths) ? this.texts.known(text) : this.#redactByAll(text);
    const isSecret =
      (name !== undefined && isSecretField(name, redacted.text)) ||
      (isBesideId && isSecretBesideId(name ?? column, redacted.text)) ||
      (map !== undefined && isSecretInMap(map, name ?? '', redacted.text)) ||
      (column !== undefined && isSecretCell(column, redacted.text));
    if (isSecret && !isPublic(paths)) return hideWhole('secret-field', text.length);
    const parsed = redacted.findings.length > 0 ? parseJsonText(text) : undefined;
    if (parsed === undefined) return redacted;
    const { findings } = redacted;
    return hideInJson(
      text,
      paths.length > 0 ? exceptPublic({ text, parsed }, findings, paths, this.texts.known) : findings,
    );
  }

  /** Records findings, and tells whether there were any. */
  #note(holder: Part, key: unknown, findings: readonly Finding[]): boolean {
    if (findings.length === 0) return false;
    this.#changed.add(holder);
    const path = pathOf(holder, key);
    for (const finding of findings) this.findings.push({ ...finding, path });
    return true;
  }

  /** A short flag, such as curl's `-u`, shows its meaning only in the whole command. */
  #redactCommand(part: Part): void {
    const { keys, values } = part.container;
    if (!values.some((item) => typeof item === 'string' && /^-[a-z-]/i.test(item))) return;
    const words = values.map((item) => (typeof item === 'string' ? item : ''));
    const flags = this.texts.all(words.join(' ')).findings.filter(({ kind }) => kind === 'secret-flag');
    let offset = 0;
    let next = 0;
    for (const [index, word] of words.entries()) {
      while ((flags[next]?.start ?? offset) < offset) next++;
      const found = flags[next];
      if (found && found.start < offset + word.length) {
        const start = found.start - offset;
        values[index] = word.slice(0, start) + marker(found.kind);
        this.#note(part, keys[index], [{ kind: found.kind, start, end: word.length }]);
      }
      offset += word.length + 1;
    }
  }
}

/** The context that affects whether an object holds a secret, or `NO_PATHS` if only its content matters. */
function contextOf({ paths, columns, name }: Place): unknown {
  if (paths.length > 0) return paths;
  return columns ?? (name !== undefined && classOf(name) ? name : NO_PATHS);
}

/** Whether a value is a list of rows, whose columns may be named beside it. */
const isTable = (value: object): boolean => Array.isArray(value) && Array.isArray(value[0]);

function isSecretNumber(item: unknown, { name, column = name }: Place): boolean {
  if (column === undefined || (typeof item !== 'number' && typeof item !== 'bigint')) return false;
  return item > 999 && (/pass(?:word|code)$/i.test(column) || (item > 9_999_999 && classOf(column) === 'credential'));
}

/** Numbers the keys that redaction makes equal, so that no entry takes the place of another. */
function distinct(part: Part, key: unknown, redacted: unknown): unknown {
  if (redacted === key || typeof redacted !== 'string') return redacted;
  part.keyCounts ??= new Map();
  const count = (part.keyCounts.get(redacted) ?? 0) + 1;
  part.keyCounts.set(redacted, count);
  return count === 1 ? redacted : `${redacted} (${count})`;
}

function pathOf(holder: Part, key: unknown): (string | number)[] {
  const path: (string | number)[] = [];
  for (let part: Part | undefined = holder, step = key; part; step = part.place.key, part = part.holders[0]) {
    if (typeof step !== 'string' && typeof step !== 'number') continue;
    path.push(part.container.shape === 'list' && Number.isInteger(Number(step)) ? Number(step) : step);
  }
  return path.reverse();
}

/** Makes the function that redacts every string in a value, and copies only what leads to a secret. */
export function valueRedactor(texts: TextRedactors): <T>(value: T, options?: ValueOptions) => RedactedValue<T> {
  const isPlainlyClean = quickCleanTest((text) => texts.all(text).findings.length === 0);
  return <T>(value: T, options?: ValueOptions) => {
    if (isPlainlyClean(value)) return { value, findings: [] };
    const paths = options?.publicFields?.map((field) => field.split('.')) ?? NO_PATHS;
    const reading = new Reading(texts, isPlainlyClean);
    try {
      return { value: reading.redact(value, paths) as T, findings: reading.findings };
    } catch (error) {
      const fix = 'Pass less of it at a time, or plain data.';
      throw new CountersignError('not_redactable', 'value', texts.all(messageOf(error)).text, fix);
    }
  };
}
