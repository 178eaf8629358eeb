import { isPlainObject } from '../core/json.js';

/** A key and its value. In a list the key is the index. */
export type Entry = [key: unknown, value: unknown];

/** An object seen as entries, with the way to build one like it from other entries. */
export interface Container {
  readonly entries: Entry[];
  /** `list`: the keys are indexes. `wrapper`: the first entry stands for the object itself. */
  readonly shape: 'record' | 'list' | 'wrapper';
  /** An empty copy, or for a wrapper the whole copy, given its redacted content. */
  create(content: unknown): unknown;
  /** Puts an entry into the copy. */
  add?(copy: never, key: never, value: never): void;
}

/** Opens any object without changing it. */
export function open(value: object): Container {
  if (Array.isArray(value)) {
    return { entries: propertiesOf(value, Object.keys(value)), shape: 'list', create: () => [], add: define };
  }
  if (isPlainObject(value) && !hasToJson(value)) return record(value);
  if (value instanceof Error || Object.prototype.toString.call(value) === '[object Error]') return error(value);
  if (value instanceof Map) {
    const add = (copy: Map<unknown, unknown>, key: unknown, item: unknown) => copy.set(key, item);
    return { entries: [...value], shape: 'record', create: () => new Map(), add };
  }
  if (value instanceof Set) {
    const add = (copy: Set<unknown>, _index: unknown, item: unknown) => copy.add(item);
    return { entries: [...[...value].entries()], shape: 'list', create: () => new Set(), add };
  }
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return bytes(value);
  if (value instanceof URL) return wrapper(value.href, (href) => (URL.canParse(href) ? new URL(href) : href));
  if (value instanceof String) return wrapper(String(value), Object);
  // Told by tag, since several libraries bring their own Headers.
  if (/ (?:Headers|URLSearchParams|FormData)]/.test(Object.prototype.toString.call(value))) {
    const add = (copy: Headers, key: string, item: string) => copy.append(key, item);
    return {
      entries: [...(value as Headers)],
      shape: 'record',
      create: () => Reflect.construct(value.constructor, []),
      add,
    };
  }
  if (!hasToJson(value)) return record(value);
  // A serialiser sees what toJSON gives, and a logger sees the properties. A secret in either leaves the JSON form.
  const json = attempt(() => value.toJSON());
  if (json === value || json === UNREADABLE) return record(value, null);
  const container = wrapper(json, (content) => content);
  container.entries.push(...record(value).entries);
  return container;
}

const UNREADABLE = '[unreadable]';

function attempt(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return UNREADABLE;
  }
}

function hasToJson(value: object): value is { toJSON(): unknown } {
  return typeof attempt(() => (value as { toJSON?: unknown }).toJSON) === 'function';
}

function propertiesOf(value: object, keys: readonly string[]): Entry[] {
  return keys.map((key) => [key, attempt(() => (value as Record<string, unknown>)[key])]);
}

/** Defines rather than assigns, so that a key such as `__proto__` stays a key. */
function define(copy: object, key: string, value: unknown, enumerable = true): void {
  Object.defineProperty(copy, key, { value, enumerable, writable: true, configurable: true });
}

function record(value: object, prototype: object | null = Object.getPrototypeOf(value)): Container {
  const entries = propertiesOf(value, Object.keys(value));
  return { entries, shape: 'record', create: () => Object.create(prototype), add: define };
}

function error(value: object): Container {
  const inherited = ['name', 'message', 'stack', 'code', 'cause'].filter((key) => key in value);
  return {
    entries: propertiesOf(value, [...new Set([...inherited, ...Object.getOwnPropertyNames(value)])]),
    shape: 'record',
    create: () => Object.setPrototypeOf(new Error(), Object.getPrototypeOf(value)),
    add: (copy: object, key: string, item: unknown) =>
      define(copy, key, item, !(key in value) || Object.prototype.propertyIsEnumerable.call(value, key)),
  };
}

function bytes(value: ArrayBufferView | ArrayBuffer): Container {
  return wrapper(new TextDecoder('utf-8', { ignoreBOM: true }).decode(value), (text) => {
    const encoded = new TextEncoder().encode(text);
    if (value instanceof ArrayBuffer) return encoded.buffer;
    if (value instanceof DataView) return new DataView(encoded.buffer);
    // Through its own constructor, so that a Buffer stays a Buffer.
    return (value.constructor as Uint8ArrayConstructor).from(encoded);
  });
}

function wrapper<Content>(content: Content, create: (content: Content) => unknown): Container {
  return { entries: [[undefined, content]], shape: 'wrapper', create };
}
