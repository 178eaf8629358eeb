import { existsSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../core/errors.js';
import { type Result, refuse } from '../../core/result.js';
import { openSqlite, type SqliteFile } from './open.node.js';
import { type SingleUse, singleUse } from './single-use.js';

/** Single-use ids in a file of their own, or why that cannot be relied on. */
export type SingleUseFile = Result<SingleUse & Pick<SqliteFile, 'close'>, 'store_lost' | 'store_failed'>;

/**
 * Opens single-use ids in a SQLite file. An empty file in its place would revive every id, so it is made only once: a
 * marker beside it, `<path>.made`, says that there has been one.
 */
export async function openSingleUse(path: string): Promise<SingleUseFile> {
  const lost = refuse('store_lost', 'The record of spent ids is gone or emptied, and is never made anew. Restore it.');
  const marker = `${path}.made`;
  const known = existsSync(marker);
  if (known && !existsSync(path)) return lost;
  let store: SqliteFile | undefined;
  try {
    store = openSqlite(path, { create: !known });
    // The file spends one id on itself, in a scope of its own, so that an emptied one can be told from a new one.
    const own = singleUse(store, { scope: 'file' });
    if (!known) await own.spend('made', null);
    const made = await own.check('made', null);
    if (made.ok && known) {
      store.close();
      return lost;
    }
    if (made.ok || made.code !== 'spent') throw new Error(made.ok ? 'it cannot be written' : made.message);
    if (!known) writeFileSync(marker, '', { mode: 0o600, flush: true });
    return { ok: true, ...singleUse(store), close: store.close };
  } catch (error) {
    store?.close();
    return refuse('store_failed', `The record of spent ids cannot be used, so nothing may run (${messageOf(error)}).`);
  }
}
