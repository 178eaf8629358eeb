import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { CountersignError, messageOf } from '../../core/errors.js';
import { type SqliteDatabase, sqliteStore } from './sql/sqlite.js';
import type { Store } from './store.js';

/** A store on a SQLite file that Countersign opened. */
export interface SqliteFile extends Store {
  /** Closes the file. */
  close(): void;
}

/** Options for {@link openSqlite}. */
export interface OpenSqliteOptions {
  /** Whether to create a missing file and its folders. Defaults to `true`. */
  readonly create?: boolean | undefined;
}

type Handle = SqliteDatabase & { close(): unknown };
type Driver = new (path: string) => Handle;

/** The first SQLite driver that works. Throws `invalid_option` if there is none. */
export function loadDriver(): Driver {
  const require = createRequire(import.meta.url);
  for (const name of ['node:sqlite', 'better-sqlite3', 'libsql']) {
    try {
      const loaded = require(name);
      const driver: Driver = loaded.DatabaseSync ?? loaded;
      // better-sqlite3 loads its native part only now, and that may be missing or built for another Node.
      new driver(':memory:').close();
      return driver;
    } catch {
      // Try the next driver.
    }
  }
  const fix = 'Use Node 22.13 or later, or run `npm install libsql`.';
  throw new CountersignError('invalid_option', 'store', 'needs a SQLite driver, and none is installed', fix);
}

/** SQLite gives its journal files the mode of the database, so those are owner-only too. */
function createPrivately(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  closeSync(openSync(file, 'a', 0o600));
}

/**
 * Opens a SQLite file as a store, with `node:sqlite`, or else better-sqlite3 or libsql if one is installed. Files and
 * folders that it creates are for their owner only.
 * @throws `invalid_option` if there is no driver, or the file cannot be opened.
 * @example
 * ```ts
 * import { createGate, definePolicy } from 'countersign';
 * import { openSqlite } from 'countersign/node';
 *
 * const store = openSqlite('.countersign/store.sqlite');
 * export const gate = createGate({ policy: definePolicy({ root: process.cwd() }), store });
 * ```
 */
export function openSqlite(path: string, { create = true }: OpenSqliteOptions = {}): SqliteFile {
  const driver = loadDriver();
  // Made absolute, so that no driver takes it for a URL or for `:memory:`.
  const file = resolve(path);
  try {
    // An existing file is never opened here: closing it would drop this process's SQLite locks on it.
    if (!existsSync(file)) {
      if (!create) throw new Error('there is no such file; a store is made by the first call that it records');
      createPrivately(file);
    }
    const db = new driver(file);
    // The store waits for a lock without blocking the event loop.
    db.exec('PRAGMA busy_timeout = 0');
    return { ...sqliteStore(db), close: () => void db.close() };
  } catch (error) {
    throw new CountersignError('invalid_option', path, `cannot be opened (${messageOf(error)})`, 'Check the path.');
  }
}
