import { deepFreeze } from '../../../core/json.js';
import { type ChainHead, chainRecord } from '../chain.js';
import type { Batch, Row, StoredRecord } from '../store.js';
import type { Program, SqlValue, Statement } from './engine.js';
import { keyOf } from './key.js';
import { BY_KEY, keyValues, parseRecord } from './reads.js';
import { checkFormat } from './schema.js';

// The format is read with every commit, because a newer release may upgrade the store while this one runs.
const FORMAT_AND_HEAD = `SELECT meta.*, head.seq, head.body FROM countersign_meta AS meta LEFT JOIN
  (SELECT seq, body FROM countersign_audit WHERE scope = ? ORDER BY seq DESC LIMIT 1) AS head ON 1 = 1`;
const INSERT = `INSERT INTO countersign_rows (version, status, owner, tag, due, body, kind, scope, id, created)
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`;
const UPDATE = `UPDATE countersign_rows SET version = ?, status = ?, owner = ?, tag = ?, due = ?, body = ?
  WHERE ${BY_KEY} AND version = ?`;
const DELETE = `DELETE FROM countersign_rows WHERE ${BY_KEY} AND version = ?`;

function writeOf(row: Row): Statement {
  const { version, status, owner, tag, due } = row;
  const values: SqlValue[] = [version, keyOf(status), keyOf(owner), tag === null ? null : keyOf(tag), due];
  values.push(JSON.stringify(row), ...keyValues(row));
  return version === 1 ? [INSERT, ...values, row.created] : [UPDATE, ...values, version - 1];
}

/** `Store.commit`, inside a transaction that holds the scope's lock and is rolled back on `undefined`. */
export function* commitBatch(batch: Batch): Program<StoredRecord[] | undefined> {
  const { scope, put = [], remove = [], expect = [], audit = [] } = batch;
  const state = yield [FORMAT_AND_HEAD, keyOf(scope)];
  checkFormat(state);

  for (const key of expect) {
    const [found] = yield [`SELECT version FROM countersign_rows WHERE ${BY_KEY}`, ...keyValues(key)];
    if (Number(found?.version ?? 0) !== key.version) return undefined;
  }
  const writes = [...put.map(writeOf), ...remove.map((key): Statement => [DELETE, ...keyValues(key), key.version])];
  for (const write of writes) {
    const [result] = yield write;
    if (Number(result?.changes) !== 1) return undefined;
  }

  const [last] = state;
  const head: ChainHead | undefined = last?.seq ? { seq: Number(last.seq), hash: parseRecord(last).hash } : undefined;
  const records: StoredRecord[] = [];
  for (const entry of audit) {
    const record = deepFreeze(chainRecord(scope, records.at(-1) ?? head, entry));
    yield [
      'INSERT INTO countersign_audit (scope, seq, body) VALUES (?, ?, ?)',
      keyOf(scope),
      record.seq,
      JSON.stringify(record),
    ];
    records.push(record);
  }
  return records;
}
