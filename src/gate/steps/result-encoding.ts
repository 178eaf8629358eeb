// A store holds JSON. What JSON lacks is stored as `{ $: type, content }`, so that a repeat gives the same result.
import { binaryOf, binaryTypeOf, bytesOf, fromBase64, isBinary, toBase64, typeOf } from '../../core/bytes.js';
import { isPlainObject, type Json } from '../../core/json.js';
import { hasPrivateContent } from '../../redaction/containers.js';

/** Roughly how many bytes one result may take. It has to fit in the memory store with room to spare. */
const MAX_WEIGHT = 24 * 1024 * 1024;
/** Well within what a row's digest allows. This also ends a cycle. */
const MAX_DEPTH = 150;

const isData = (item: unknown): boolean => item !== undefined && typeof item !== 'function';
/** A key that would be taken for a tag, would set a prototype, or is no valid text. */
const isAwkward = (key: string): boolean => key === '$' || key === '__proto__' || !key.isWellFormed();

/**
 * Encodes a result. An instance of a class becomes its JSON form. Throws for one that is too large, too deep or
 * circular, or whose content JSON cannot reach. `isPlain` says that the JSON is the result itself, with nothing to decode.
 */
export function encodeResult(result: unknown): { readonly json: Json; readonly isPlain: boolean } {
  let weight = 0;
  let isPlain = true;

  function weigh(bytes: number): void {
    weight += bytes;
    if (weight > MAX_WEIGHT) throw new RangeError('the result is too large');
  }

  function tagged(type: string, content: Json): Json {
    isPlain = false;
    return { $: type, content };
  }

  function encode(value: unknown, depth: number): Json {
    weigh(typeof value === 'string' ? value.length : 8);
    if (typeof value === 'string') return value.isWellFormed() ? value : tagged('string', JSON.stringify(value));
    if (typeof value === 'number') return Number.isFinite(value) ? value : tagged('number', `${value}`);
    if (typeof value === 'bigint') return tagged('bigint', `${value}`);
    if (typeof value === 'boolean' || value === null) return value;
    return typeof value === 'object' ? encodeObject(value, depth) : tagged('undefined', null);
  }

  function encodeObject(value: object, depth: number): Json {
    if (depth > MAX_DEPTH) throw new RangeError('the result is too deep');
    weigh(24);
    const inner = (content: unknown): Json => encode(content, depth + 1);
    if (Array.isArray(value)) {
      const items: Json[] = [];
      for (const item of value) items.push(inner(item));
      return items;
    }
    const isRecord = isPlainObject(value);
    const builtIn = isRecord ? undefined : encodeBuiltIn(value, inner);
    if (builtIn) return builtIn;
    if ('toJSON' in value && typeof value.toJSON === 'function') return inner(value.toJSON());
    if (!isRecord && (typeOf(value) !== 'Object' || hasPrivateContent(value)))
      throw new TypeError('the result is not data');
    const keys = Object.keys(value);
    if (keys.some(isAwkward)) return tagged('object', inner(Object.entries(value).filter(([, item]) => isData(item))));
    const fields: Record<string, Json> = {};
    for (const key of keys) {
      const item = (value as Record<string, unknown>)[key];
      if (isData(item)) fields[key] = inner(item);
    }
    return fields;
  }

  function encodeBuiltIn(value: object, inner: (content: unknown) => Json): Json | undefined {
    if (isBinary(value)) {
      weigh((value.byteLength * 4) / 3);
      return tagged(binaryTypeOf(value), toBase64(bytesOf(value)));
    }
    if (value instanceof Date) return tagged('Date', inner(value.getTime()));
    if (value instanceof URL) return tagged('URL', inner(value.href));
    if (value instanceof Map || value instanceof Set) return tagged(typeOf(value), inner([...value]));
    if (!(value instanceof Error)) return undefined;
    const { name, message, stack, cause } = value;
    return tagged('Error', inner({ ...value, name, message, stack, cause }));
  }

  const json = encode(result, 0);
  return { json, isPlain };
}

const DECODERS: Readonly<Record<string, (content: never) => unknown>> = {
  string: (text: string) => JSON.parse(text),
  number: Number,
  bigint: BigInt,
  undefined: () => undefined,
  object: Object.fromEntries,
  Date: (time: number) => new Date(time),
  URL: (href: string) => new URL(href),
  Map: (entries: [unknown, unknown][]) => new Map(entries),
  Set: (items: unknown[]) => new Set(items),
  Error: ({ message, ...fields }: { message: string }) => Object.assign(new Error(message), fields),
};

/** Undoes {@link encodeResult}. */
export function decodeResult(json: unknown): unknown {
  if (Array.isArray(json)) return json.map(decodeResult);
  if (!isPlainObject(json)) return json;
  if (typeof json.$ !== 'string')
    return Object.fromEntries(Object.entries(json).map(([key, item]) => [key, decodeResult(item)]));
  const decode = DECODERS[json.$];
  return decode ? decode(decodeResult(json.content) as never) : binaryOf(json.$, fromBase64(json.content as string));
}
