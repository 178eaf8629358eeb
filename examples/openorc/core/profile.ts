import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Redactor, Store } from 'countersign';
import { createVault, type Keystore, openSqlite, safeHome, type Vault } from 'countersign/node';
import Database from 'libsql';

export type Kind = 'event' | 'task' | 'plan' | 'memory' | 'title';

/** All that OpenOrc keeps on disk. */
export interface Profile {
  readonly plans: string;
  readonly store: Store;
  readonly secrets: Vault;
  /** Also knows the saved secrets, whatever they look like. */
  readonly redactor: Redactor;
  /** The only way into the app's own table. */
  record(kind: Kind, thread: string, text: string): void;
  recall(kind: Kind): string[];
  close(): void;
}

export async function openProfile(folder: string, keystore: Keystore | undefined): Promise<Profile> {
  const home = await safeHome(folder);
  if (!home.ok) throw new Error(home.message);
  const plans = join(home.path, 'plans');
  mkdirSync(plans, { recursive: true, mode: 0o700 });

  const secrets = createVault({ home: join(home.path, 'secrets'), keystore });
  const redactor = await secrets.redactor();

  // First, since it creates the file for its owner alone.
  const store = openSqlite(join(home.path, 'openorc.db'));
  const db = new Database(join(home.path, 'openorc.db'), { timeout: 5000 });
  db.exec('CREATE TABLE IF NOT EXISTS records (kind TEXT NOT NULL, thread TEXT NOT NULL, text TEXT NOT NULL)');
  const insert = db.prepare('INSERT INTO records VALUES (?, ?, ?)');
  const select = db.prepare('SELECT text FROM records WHERE kind = ? ORDER BY rowid');

  return {
    plans,
    store,
    secrets,
    redactor,
    record: (kind, thread, text) => void insert.run(kind, thread, redactor.text(text).text),
    recall: (kind) => (select.all(kind) as { text: string }[]).map(({ text }) => text),
    close() {
      db.close();
      store.close();
    },
  };
}
