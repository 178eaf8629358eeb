import type { Json } from '../../core/json.js';

/** What names a row. Rows of different scopes never meet. */
export interface RowKey {
  /** What the row holds, such as `proposal` or `conversation`. */
  readonly kind: string;
  /** The tenant; `''` for a host that has only one. */
  readonly scope: string;
  /** Unique within its kind and scope. */
  readonly id: string;
}

/** One stored record. A store keeps and indexes rows; only the gate knows what they mean. */
export interface Row extends RowKey {
  /** 1 for a new row, and one more with each write. */
  readonly version: number;
  /** A word that rows can be listed by. */
  readonly status: string;
  /** The conversation that the row belongs to, or `''`. */
  readonly owner: string;
  /** A second look-up key, or `null`. */
  readonly tag: string | null;
  /** When the row was first written, in milliseconds. Never changes. */
  readonly created: number;
  /** When the gate next needs to look at the row, or `null` for never. */
  readonly due: number | null;
  /** The row is history alone, so a store that is short of room may drop it. */
  readonly spare: boolean;
  /** Deeply frozen. Comes back equal, though not always with its keys in the same order. */
  readonly data: Json;
}

/** Which rows to list. Every field that is given must match. */
export interface RowQuery {
  /** Only rows of this kind. */
  readonly kind: string;
  /** Left out only by the gate's own upkeep, which covers every scope. */
  readonly scope?: string | undefined;
  /** Only rows with one of these. */
  readonly status?: readonly string[] | undefined;
  /** Only rows of this conversation. */
  readonly owner?: string | undefined;
  /** Only rows with this tag. */
  readonly tag?: string | undefined;
  /** Only rows whose `due` is at or before this time. Which of them fall within `limit` is then up to the store. */
  readonly dueBy?: number | undefined;
  /** Rows come ordered by `created`, then `id` by code unit; this reverses both. */
  readonly newestFirst?: boolean | undefined;
  /** Only rows that come after this one in that order. */
  readonly after?: Pick<Row, 'created' | 'id'> | undefined;
  /** The most rows to give. */
  readonly limit: number;
}

/** What the gate asks to have recorded. Already redacted. */
export interface AuditEntry {
  /** The kind of event. */
  readonly type: string;
  /** When it happened, in milliseconds. */
  readonly at: number;
  readonly [field: string]: Json | undefined;
}

/** An entry in its place in a scope's hash chain. `chainRecord` builds one. */
export interface StoredRecord extends AuditEntry {
  /** The tenant whose chain it is in. */
  readonly scope: string;
  /** 1 for the first record of a scope, with no gaps. */
  readonly seq: number;
  /** The hash of the record before, or `null` for the first. */
  readonly previous: string | null;
  /** The digest of all its other fields. */
  readonly hash: string;
}

/** Writes to one scope that happen together or not at all. */
export interface Batch {
  /** The tenant. */
  readonly scope: string;
  /** Each is written only if the stored row has exactly the version before it; version 1 only if there is none. */
  readonly put?: readonly Row[];
  /** Each is removed only if the stored row has exactly this version. */
  readonly remove?: readonly (RowKey & { readonly version: number })[];
  /** Rows that must still have exactly this version, and are left as they are. */
  readonly expect?: readonly (RowKey & { readonly version: number })[];
  /** Appended to the scope's chain, in order. */
  readonly audit?: readonly AuditEntry[];
}

/** Where a gate keeps its state. `commit` is the atomic claim that "at most once" rests on. */
export interface Store {
  /** Whether what is stored leaves this process. A store that does is never given a pending secret in clear. */
  readonly durable: boolean;
  /** The absolute path of the file that holds the store, if there is one. A gate keeps agents from reading or writing it. */
  file?(): Promise<string | undefined>;
  /** The row with this key, if there is one. */
  get(key: RowKey): Promise<Row | undefined>;
  /** The rows that match. */
  list(query: RowQuery): Promise<readonly Row[]>;
  /**
   * Applies a batch atomically and durably, and gives the records it appended. Gives `undefined`, having changed
   * nothing, when any version differs. Rejects on any other failure.
   */
  commit(batch: Batch): Promise<readonly StoredRecord[] | undefined>;
  /** A scope's records in order of `seq`, from the one following `after`; or its last ones, newest first. */
  records(
    scope: string,
    query: { after?: number; newestFirst?: boolean; limit: number },
  ): Promise<readonly StoredRecord[]>;
  /**
   * Calls `listener` soon after anyone, in any process, appends to the scope's chain. It may also be called when
   * nothing is new, and is called after any gap in which news could have been missed. Resolves once it is listening,
   * with the function that stops it.
   */
  watch(scope: string, listener: () => void): Promise<() => void>;
}
