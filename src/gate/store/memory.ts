import { CountersignError } from '../../core/errors.js';
import { deepFreeze, weightOf } from '../../core/json.js';
import { checkBatch, tagConditions } from './batch.js';
import { type ChainHead, chainRecord } from './chain.js';
import { Droppable, type Place } from './droppable.js';
import { compareRows, RowIndex, type Slot } from './row-index.js';
import type { Batch, Row, RowKey, Store, StoredRecord } from './store.js';
import { Watchers } from './watchers.js';

/** Options for {@link memoryStore}. */
export interface MemoryStoreOptions {
  /**
   * How many audit records and finished rows to keep in total. The oldest are dropped first. Defaults to 20,000. At
   * most 32 MiB of finished rows are kept.
   */
  readonly history?: number | undefined;
}

/** The rest of the stated 32 MiB is for the default number of audit records, and for the indexes. */
const MAX_WEIGHT = 25 * 1024 * 1024;

interface Chain {
  head: ChainHead | undefined;
  /** Its records up to the head. The first `dropped` items are empty, until there are enough of them to cut off. */
  records: ({ record: StoredRecord; readonly place: Place<Slot | Chain> } | undefined)[];
  dropped: number;
}

/** Where a record is in `chain.records`, or would be. */
const indexOf = ({ head, records }: Chain, seq: number): number => records.length - 1 - (head?.seq ?? 0) + seq;

/**
 * A store in this process's memory, and a gate's default. It forgets its oldest history once it holds too much, and
 * never anything else: pending proposals, claims and conversations stay until the gate removes them.
 * @example
 * const gate = createGate({ policy, store: memoryStore({ history: 1000 }) });
 */
export function memoryStore({ history = 20_000 }: MemoryStoreOptions = {}): Store {
  if (!(history >= 0))
    throw new CountersignError('invalid_option', 'history', 'is not a count', 'Pass a number, 0 or more.');
  const kinds = new Map<string, Map<string, RowIndex>>();
  const chains = new Map<string, Chain>();
  const watchers = new Watchers();
  /** A chain stands here once for each of its records. */
  const droppable = new Droppable<Slot | Chain>();

  const find = ({ kind, scope, id }: RowKey): Slot | undefined => kinds.get(kind)?.get(scope)?.byId.get(id);
  const versionOf = (key: RowKey): number => find(key)?.row.version ?? 0;
  const differs = (key: RowKey & { version: number }): boolean => versionOf(key) !== key.version;

  function keep(slot: Slot): void {
    if (slot.place) droppable.remove(slot.place as Place<Slot | Chain>);
    slot.place = undefined;
  }

  function write(row: Row): void {
    let scopes = kinds.get(row.kind);
    if (!scopes) {
      scopes = new Map();
      kinds.set(row.kind, scopes);
    }
    let index = scopes.get(row.scope);
    if (!index) {
      index = new RowIndex();
      scopes.set(row.scope, index);
    }
    deepFreeze(row.data);
    const slot = index.put(Object.freeze(row));
    keep(slot);
    if (row.spare) slot.place = droppable.add(slot, weightOf(row.data));
  }

  function erase(key: RowKey): void {
    const index = kinds.get(key.kind)?.get(key.scope);
    const slot = index?.byId.get(key.id);
    if (!index || !slot) return;
    index.remove(slot);
    keep(slot);
    if (index.byId.size === 0) kinds.get(key.kind)?.delete(key.scope);
  }

  function append(record: StoredRecord): void {
    const chain = chains.get(record.scope) ?? { head: undefined, records: [], dropped: 0 };
    if (!chain.head) chains.set(record.scope, chain);
    chain.head = record;
    // The text in a record is truncated, so limiting the number of records also limits their size.
    chain.records.push({ record, place: droppable.add(chain, 0) });
  }

  function dropOldestRecord(chain: Chain): void {
    droppable.remove(chain.records[chain.dropped]?.place as Place<Slot | Chain>);
    chain.records[chain.dropped++] = undefined;
    if (2 * chain.dropped < chain.records.length) return;
    chain.records = chain.records.slice(chain.dropped);
    chain.dropped = 0;
  }

  function trim(): void {
    while (droppable.oldest && (droppable.size > history || droppable.weight > MAX_WEIGHT)) {
      const { item } = droppable.oldest;
      if ('row' in item) erase(item.row);
      else dropOldestRecord(item);
    }
  }

  async function commit(batch: Batch): Promise<readonly StoredRecord[] | undefined> {
    checkBatch(batch);
    const { scope, put = [], remove = [], expect = [], audit = [] } = batch;
    if (put.some((row) => versionOf(row) !== row.version - 1) || remove.some(differs) || expect.some(differs)) return;
    for (const condition of tagConditions(batch))
      if ((kinds.get(condition.kind)?.get(scope)?.hasTag(condition) ?? false) !== condition.isUsed) return;
    // Hashing can throw, so it comes before the first write.
    const records: StoredRecord[] = [];
    for (const entry of audit)
      records.push(deepFreeze(chainRecord(scope, records.at(-1) ?? chains.get(scope)?.head, entry)));
    for (const row of put) write(row);
    for (const key of remove) erase(key);
    for (const record of records) append(record);
    trim();
    if (records.length > 0) watchers.wake(scope);
    return records;
  }

  return {
    durable: false,
    checksTags: true,
    commit,
    get: async (key) => find(key)?.row,
    async list(query) {
      const scopes = kinds.get(query.kind);
      const found: Row[] = [];
      if (query.scope !== undefined) scopes?.get(query.scope)?.collect(query, found);
      else for (const index of scopes?.values() ?? []) index.collect(query, found);
      if (found.length > 1) found.sort(compareRows);
      if (query.newestFirst) found.reverse();
      return found.length > query.limit ? found.slice(0, query.limit) : found;
    },
    async records(scope, { after = 0, newestFirst, limit }) {
      const chain = chains.get(scope);
      if (!chain?.head) return [];
      const last = chain.head.seq;
      const first = Math.max(after, last - chain.records.length + chain.dropped) + 1;
      return Array.from(
        { length: Math.min(limit, last - first + 1) },
        (_, step) => chain.records[indexOf(chain, newestFirst ? last - step : first + step)]?.record as StoredRecord,
      );
    },
    async replaceRecords(scope, records) {
      const chain = chains.get(scope);
      for (const record of records) {
        const kept = chain?.records[indexOf(chain, record.seq)];
        if (kept) kept.record = deepFreeze(record);
      }
    },
    async dropRecords(scope, before) {
      const chain = chains.get(scope);
      while (chain && (chain.records[chain.dropped]?.record.seq ?? before) < before) dropOldestRecord(chain);
    },
    watch: async (scope, listener) => watchers.add(scope, listener),
    watchAll: async (listener) => watchers.add(undefined, listener),
    heads: async () => Array.from(chains, ([scope, { head }]) => ({ scope, seq: head?.seq ?? 0 })),
  };
}
