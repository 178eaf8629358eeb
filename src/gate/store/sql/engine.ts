import type { Batch, Store } from '../store.js';

/** What can be bound to a `?`. */
export type SqlValue = string | number | null;

/** One row of a result, by column name. */
export type SqlRow = Readonly<Record<string, unknown>>;

/** One statement. Only one that begins with SELECT gives rows. */
export type Statement = readonly [sql: string, ...values: SqlValue[]];

/**
 * A piece of work on the database: it yields statements and is handed their rows. So the logic is written once, though
 * PostgreSQL awaits each statement and SQLite must finish in one tick, since the host shares its handle.
 */
export type Program<T> = Generator<Statement, T, readonly SqlRow[]>;

/** Where the SQL of two databases differs. */
export interface Dialect {
  /** A text type that compares byte by byte. */
  readonly keyType: string;
  /** Selects the `name` of every table whose name begins with `countersign_`. */
  readonly tables: string;
  /** The fewest statements that make these writes, none of which depends on another. */
  combine(writes: readonly Statement[]): readonly Statement[];
}

/** Runs programs on one kind of database. */
export interface Engine {
  readonly dialect: Dialect;
  read<T>(program: () => Program<T>): Promise<T>;
  /**
   * Runs a program in a transaction that no other write to the scope overlaps, and rolls back if it gives `undefined`.
   * With `announce`, a commit wakes the scope's watchers.
   */
  write<T>(options: { scope: string; announce: boolean }, program: () => Program<T>): Promise<T>;
  /** Commits by a quicker way where there is one, and otherwise by `inTurn`. */
  commit?(batch: Batch, inTurn: () => ReturnType<Store['commit']>): ReturnType<Store['commit']>;
  /** Sets up the connection, once the database is known to be empty or usable. */
  configure?(): Promise<void>;
  watch(scope: string, listener: () => void): Promise<() => void>;
  /** Whether an error of the driver means that tables or pages are not what they should be. */
  isDamage(error: unknown): boolean;
}
