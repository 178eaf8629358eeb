import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Result, refuse, type SingleUse, singleUse } from 'countersign';
import { openSqlite, type SqliteFile, safeHome } from 'countersign/node';

/** The id that a ledger spends on itself when it is made. No probe id can hold a space. */
const BIRTH = 'ledger created';
const UNAVAILABLE = refuse('authorization_ledger_unavailable', 'The ledger cannot be used, so nothing ran.');
const MISSING = refuse('authorization_ledger_missing', 'The ledger is gone or emptied, and is never made anew.');

export const LEDGER_REFUSALS = {
  spent: refuse('authorization_reused', 'This authorization has been used. A new probe needs a new id.'),
  spent_on_other: refuse('authorization_specification_mismatch', 'This id has been used for another probe.'),
  store_failed: UNAVAILABLE,
} as const;

/**
 * Opens the record of spent authorizations. A marker beside it says that there has been one, since starting an empty
 * ledger in its place would revive every id.
 */
export async function openLedger(stateRoot: string): Promise<Result<{ ids: SingleUse; store: SqliteFile }, string>> {
  const home = await safeHome(stateRoot);
  if (!home.ok) return refuse('state_root_unsafe', home.message);
  const [file, marker] = [join(home.path, 'ledger.sqlite3'), join(home.path, 'initialized-v1')];
  const known = existsSync(marker);
  if (known && !existsSync(file)) return MISSING;
  let store: SqliteFile | undefined;
  try {
    store = openSqlite(file, { create: !known });
    const ids = singleUse(store);
    if (!known) await ids.spend(BIRTH, null);
    const birth = await ids.check(BIRTH, null);
    if (birth.ok || birth.code !== 'spent') {
      store.close();
      return birth.ok && known ? MISSING : UNAVAILABLE;
    }
    if (!known) writeFileSync(marker, '', { mode: 0o600, flush: true });
    return { ok: true, ids, store };
  } catch {
    store?.close();
    return UNAVAILABLE;
  }
}
