import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createRedactor, type Redactor, type Result, type Store } from 'countersign';
import { createVault, type Keystore, openSqlite, safeHome } from 'countersign/node';
import Database from 'libsql';
import { SECRETS, type SecretName } from './vocabulary.js';

export type Kind = 'event' | 'task' | 'plan' | 'memory' | 'title';

/** All that OpenOrc keeps on disk. */
export interface Profile {
  readonly plans: string;
  readonly store: Store;
  /** Also knows the saved secrets, whatever they look like. */
  readonly redactor: Redactor;
  /** The only way into the app's own table. */
  record(kind: Kind, thread: string, text: string): void;
  recall(kind: Kind): string[];
  saveSecret(name: SecretName, value: string): Promise<Result<unknown, string>>;
  hasSecret(name: SecretName): Promise<boolean>;
  close(): void;
}

export async function openProfile(folder: string, keystore: Keystore | undefined): Promise<Profile> {
  const home = await safeHome(folder);
  if (!home.ok) throw new Error(home.message);
  const plans = join(home.path, 'plans');
  mkdirSync(plans, { recursive: true, mode: 0o700 });

  const vault = createVault({ home: join(home.path, 'secrets'), keystore });
  const saved = await Promise.all(SECRETS.map((name) => vault.get(name)));
  const values = saved.flatMap((secret) => (secret.ok ? secret.value : []));
  let redactor = createRedactor({ values });

  // First, since it creates the file for its owner alone.
  const store = openSqlite(join(home.path, 'openorc.db'));
  const db = new Database(join(home.path, 'openorc.db'), { timeout: 5000 });
  db.exec('CREATE TABLE IF NOT EXISTS records (kind TEXT NOT NULL, thread TEXT NOT NULL, text TEXT NOT NULL)');
  const insert = db.prepare('INSERT INTO records VALUES (?, ?, ?)');
  const select = db.prepare('SELECT text FROM records WHERE kind = ? ORDER BY rowid');

  return {
    plans,
    store,
    redactor: {
      text: (text) => redactor.text(text),
      value: (value) => redactor.value(value),
      stream: () => redactor.stream(),
    },
    record: (kind, thread, text) => void insert.run(kind, thread, redactor.text(text).text),
    recall: (kind) => (select.all(kind) as { text: string }[]).map(({ text }) => text),
    saveSecret(name, value) {
      redactor = createRedactor({ values: [...values, value] });
      values.push(value);
      return vault.set(name, value);
    },
    async hasSecret(name) {
      const found = await vault.has(name);
      return found.ok && found.exists;
    },
    close() {
      db.close();
      store.close();
    },
  };
}
