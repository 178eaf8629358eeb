/**
 * Stores in SQLite and PostgreSQL.
 * @module
 */

export {
  type PostgresClient,
  type PostgresPool,
  type PostgresStoreOptions,
  postgresStore,
} from './gate/store/sql/postgres.js';
export { type SqliteDatabase, type SqliteStatement, sqliteStore } from './gate/store/sql/sqlite.js';
export type { Store } from './gate/store/store.js';
