import { sha256 } from '../../../core/digest.js';
import type { Batch, StoredRecord } from '../store.js';
import { KEYS_AT_ONCE, versionsNeeded, writesOf } from './commit.js';
import type { Program, SqlValue, Statement } from './engine.js';
import { keyOf } from './key.js';
import { CHANNEL } from './postgres-listener.js';
import { BY_KEY, keyValues } from './reads.js';
import { FORMAT } from './schema.js';

const WRITES_AT_ONCE = 50;
// A claim that a crash of the server could undo is no claim.
const DURABLE = "set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";

/** A number that stands for a scope in locks and notifications. Scopes that share one only wait for each other. */
export const topicOf = (scope: string): string =>
  String(Number.parseInt(sha256(`countersign ${scope}`).slice(0, 13), 16));

/** Starts a transaction, and waits for the scope's lock. */
export function begin(scope: string, announce: boolean): string {
  const topic = topicOf(scope);
  return [
    // Whatever the server's default, each statement must see what the lock's last holder wrote.
    'BEGIN ISOLATION LEVEL READ COMMITTED',
    // A host that freezes while it holds the lock must not stop the others.
    "SET LOCAL idle_in_transaction_session_timeout = '30s'",
    `SELECT ${DURABLE}`,
    `SELECT pg_advisory_xact_lock(${topic})`,
    // Sent only if the transaction commits.
    ...(announce ? [`NOTIFY ${CHANNEL}, '${topic}'`] : []),
  ].join('; ');
}

const partsOf = (writes: readonly Statement[], condition = ''): string =>
  writes.map(([sql], part) => `write${part} AS (${sql}${condition})`).join(', ');
const valuesOf = (statements: readonly Statement[]): SqlValue[] => statements.flatMap(([, ...values]) => values);

/** Joins writes, as each statement is a round trip that is made while the scope's lock is held. */
export const combine = (writes: readonly Statement[]): Statement[] =>
  Array.from({ length: Math.ceil(writes.length / WRITES_AT_ONCE) }, (_, at) => {
    const some = writes.slice(at * WRITES_AT_ONCE, (at + 1) * WRITES_AT_ONCE);
    return [`WITH ${partsOf(some)} SELECT`, ...valuesOf(some)];
  });

/** Whether {@link commitAtOnce} can take a batch. No lock shows that a row is still missing, unless it is inserted. */
export function fitsAtOnce({ put = [], remove = [], expect = [], audit = [] }: Batch): boolean {
  const size = put.length + remove.length + expect.length + audit.length;
  return audit.length > 0 && size <= KEYS_AT_ONCE && [...remove, ...expect].every(({ version }) => version > 0);
}

/**
 * Commits in one round trip, if the scope's lock is free, `last` is still its last record and every version is right.
 * Otherwise it changes nothing. Its snapshot is a moment older than its lock. For a commit made in that moment,
 * `FOR UPDATE` reads the newer version, and an insert fails on its primary key.
 */
export function* commitAtOnce(batch: Batch, last: StoredRecord): Program<StoredRecord[] | undefined> {
  const checks = versionsNeeded(batch).map(
    (key): Statement => [
      `coalesce((SELECT version FROM countersign_rows WHERE ${BY_KEY} FOR UPDATE), 0) = ?`,
      ...keyValues(key),
      key.version,
    ],
  );
  checks.push(
    [`(SELECT count(*) = 1 AND max(oldest_format) BETWEEN 1 AND ${FORMAT} FROM countersign_meta)`],
    [
      '(SELECT body FROM countersign_audit WHERE scope = ? ORDER BY seq DESC LIMIT 1) = ?',
      keyOf(batch.scope),
      JSON.stringify(last),
    ],
  );
  const { records, writes } = writesOf(batch, last);
  // CASE fixes the order: without the scope's lock, taking a row's could deadlock.
  const sql = `WITH turn AS (SELECT pg_notify('${CHANNEL}', ?), (SELECT ${DURABLE})
    WHERE CASE WHEN pg_try_advisory_xact_lock(?) THEN ${checks.map(([check]) => check).join(' AND ')} END),
    ${partsOf(writes, ' AND EXISTS (SELECT FROM turn)')} SELECT * FROM turn`;
  const topic = topicOf(batch.scope);
  const turns = yield [sql, topic, topic, ...valuesOf(checks), ...valuesOf(writes)];
  return turns.length > 0 ? records : undefined;
}
