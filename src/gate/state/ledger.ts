import { messageOf } from '../../core/errors.js';
import type { Json } from '../../core/json.js';
import type { EventEntry } from '../events.js';
import type { AuditEntry, Row, RowQuery, Store } from '../store/store.js';
import type { Feed } from './feed.js';
import type { Keyring } from './keyring.js';

/** The store could not be read or written. Whatever depended on it does not happen. */
export class StoreFailure extends Error {}

/** What a step gives when another writer got in first, so that it must start again from what is stored now. */
export const RETRY = Symbol('retry');
export type Retry = typeof RETRY;

const MAX_ATTEMPTS = 100;

/** Runs a step until no other writer gets in its way. */
export async function attempt<T>(step: () => Promise<T | Retry>): Promise<T> {
  for (let count = 0; count < MAX_ATTEMPTS; count++) {
    const result = await step();
    if (result !== RETRY) return result;
  }
  throw new StoreFailure('other writers kept changing the same records');
}

/** A row, with its data typed. */
export interface Held<Data, State extends string = string> extends Omit<Row, 'data' | 'status'> {
  readonly status: State;
  readonly data: Data;
  /** Whether it is signed with this gate's key; or, for a gate with no key, unsigned. No other row carries authority. */
  readonly trusted: boolean;
  /** It is signed, but with no key that this gate has. Writing it would void it for the gates that do. */
  readonly foreign: boolean;
}

/** A row's next version. */
export function revise<H extends Held<unknown>>(
  held: H,
  changes: Partial<Pick<H, 'status' | 'tag' | 'due' | 'spare' | 'data'>>,
): H {
  return Object.assign({}, held, changes, { version: held.version + 1 });
}

/** A row's first version. */
export function fresh<Data, State extends string>(
  row: Pick<Held<Data, State>, 'kind' | 'scope' | 'id' | 'status' | 'owner' | 'created' | 'due' | 'data'>,
): Held<Data, State> {
  const { kind, scope, id, status, owner, created, due, data } = row;
  return {
    kind,
    scope,
    id,
    version: 1,
    status,
    owner,
    tag: null,
    created,
    due,
    spare: false,
    data,
    trusted: true,
    foreign: false,
  };
}

/** Writes that happen together or not at all. */
export interface Writes {
  readonly put?: readonly Held<unknown>[];
  readonly remove?: readonly Held<unknown>[];
  /** Rows that must not have changed since they were read. */
  readonly expect?: readonly Held<unknown>[];
  readonly events?: readonly EventEntry[];
}

interface Envelope {
  readonly value: unknown;
  readonly signature?: string;
}

/** What a signature covers: all that gives a row its meaning. */
function signed({ kind, scope, id, version, status, owner }: Omit<Row, 'data'>, value: unknown): unknown {
  return [kind, scope, id, version, status, owner, value];
}

/** Marks an error as the store's. */
export function failure(error: unknown): never {
  throw new StoreFailure(messageOf(error), { cause: error });
}

/** The gate's way to its store: it signs what it writes, checks what it reads, and tells listeners. */
export class Ledger {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring | undefined,
    private readonly feed: Feed,
  ) {}

  async get<H extends Held<unknown>>(kind: string, scope: string, id: string): Promise<H | undefined> {
    try {
      const row = await this.store.get({ kind, scope, id });
      return row && this.#hold<H>(row);
    } catch (error) {
      return failure(error);
    }
  }

  async list<H extends Held<unknown>>(query: RowQuery): Promise<H[]> {
    // Whoever subscribes and then reads must find each change in one or the other.
    const starting = query.scope === undefined ? undefined : this.feed.of(query.scope)?.ready;
    if (starting) await starting;
    try {
      return (await this.store.list(query)).map((row) => this.#hold<H>(row));
    } catch (error) {
      return failure(error);
    }
  }

  /** Every row that matches, however many. */
  async all<H extends Held<unknown>>(query: Omit<RowQuery, 'limit' | 'after'>): Promise<H[]> {
    const limit = 500;
    const rows: H[] = [];
    for (let full = true; full; ) {
      const page = await this.list<H>({ ...query, after: rows.at(-1), limit });
      rows.push(...page);
      full = page.length === limit;
    }
    return rows;
  }

  async records(...query: Parameters<Store['records']>): ReturnType<Store['records']> {
    await this.feed.of(query[0])?.ready;
    try {
      return await this.store.records(...query);
    } catch (error) {
      return failure(error);
    }
  }

  /** Whether the writes happened. They do not if another writer got in first. */
  async commit(scope: string, { put, remove, expect, events }: Writes): Promise<boolean> {
    const starting = this.feed.of(scope)?.ready;
    if (starting) await starting;
    try {
      const audit = events as readonly AuditEntry[] | undefined;
      const key = ({ kind, id, version }: Held<unknown>) => ({ kind, scope, id, version });
      const batch = {
        scope,
        put: put?.map((held) => this.#row(held)),
        remove: remove?.map(key),
        expect: expect?.map(key),
        audit,
      };
      const records = await this.store.commit(batch);
      if (records) this.feed.of(scope)?.push(records);
      return records !== undefined;
    } catch (error) {
      return failure(error);
    }
  }

  #hold<H extends Held<unknown>>(row: Row): H {
    const { kind, scope, id, version, status, owner, tag, created, due, spare } = row;
    const { value, signature } = row.data as unknown as Envelope;
    const trusted = this.keyring
      ? typeof signature === 'string' && this.keyring.verify(signed(row, value), signature)
      : signature === undefined;
    const foreign = !trusted && signature !== undefined;
    return { kind, scope, id, version, status, owner, tag, created, due, spare, data: value, trusted, foreign } as H;
  }

  #row(held: Held<unknown>): Row {
    const { kind, scope, id, version, status, owner, tag, created, due, spare, data: value } = held;
    if (held.foreign) throw new Error(`a stored ${kind} is signed with a key that this gate lacks`);
    // Writing a row again must not vouch for what someone else put in it.
    const signature = held.trusted ? this.keyring?.sign(signed(held, value)) : undefined;
    const data: Envelope = signature === undefined ? { value } : { value, signature };
    return { kind, scope, id, version, status, owner, tag, created, due, spare, data: data as unknown as Json };
  }
}
