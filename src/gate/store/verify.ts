import { digestOf } from '../../core/digest.js';
import { CountersignError } from '../../core/errors.js';
import { anInteger, anything, aString, type Checks, checkOptions, mustBe } from '../../core/options.js';
import { type Refusal, refuse } from '../../core/result.js';
import { type ChainHead, erasedForm } from './chain.js';
import type { Store, StoredRecord } from './store.js';

/** Options for {@link verifyAudit}. */
export interface VerifyOptions {
  /** The tenant whose chain to check. Defaults to `''`. */
  readonly scope?: string | undefined;
  /**
   * The `head` from an earlier check, saved outside the store. Without it, a truncated or wholly rewritten chain cannot
   * be detected.
   */
  readonly head?: ChainHead | undefined;
  /** The gate's option of the same name. The chain may then lack its oldest records, if they are older than this. */
  readonly auditWindowMs?: number | undefined;
  /** The time that the window is counted back from. Defaults to the present. */
  readonly now?: number | undefined;
}

/** The result for a chain that passes every check. */
export interface IntactChain {
  /** Always `true`. */
  readonly ok: true;
  /** How many records were checked. */
  readonly count: number;
  /** How many of the oldest records are gone, because a memory store dropped them or `auditWindowMs` had passed. */
  readonly dropped: number;
  /** The last record, to save for the next check, or `undefined` if there is none. */
  readonly head: ChainHead | undefined;
}

/** The first problem found in a chain. */
export interface BrokenChain extends Refusal<'altered' | 'removed' | 'reordered' | 'truncated'> {
  /** The number of the record at which the chain breaks. */
  readonly seq: number;
}

const PAGE = 1000;

const broken = (code: BrokenChain['code'], seq: number, what: string): BrokenChain => ({
  ...refuse(code, `Audit record ${seq} ${what}.`),
  seq,
});

function matchesItsHash({ hash, ...content }: StoredRecord): boolean {
  try {
    return digestOf(erasedForm(content)) === hash;
  } catch {
    return false;
  }
}

/** Yields a scope's records a page at a time. An unreadable record is yielded as `null`, and ends the sequence. */
async function* pagesOf(store: Store, scope: string): AsyncGenerator<readonly (StoredRecord | null)[]> {
  for (let after = 0, limit = PAGE; ; ) {
    try {
      const page = await store.records(scope, { after, limit });
      yield page;
      if (page.length < limit) return;
      after = Math.max(after + limit, Number(page.at(-1)?.seq) || 0);
    } catch (error) {
      if (!(error instanceof CountersignError && error.place.startsWith('audit record'))) throw error;
      if (limit === 1) return yield [null];
      limit = 1;
    }
  }
}

/** Works out whether the record `seq`, which is not where it belongs, was moved or removed. */
async function explainGap(store: Store, scope: string, seq: number): Promise<BrokenChain> {
  for await (const page of pagesOf(store, scope)) {
    if (page.some((record) => record?.seq === seq)) return broken('reordered', seq, 'is out of its place');
  }
  const hint = seq === 1 ? '. If the gate deletes old records, verify with its audit window' : '';
  return broken('removed', seq, `is missing${hint}`);
}

/** Whether this is the oldest record that the store still has. */
async function isOldestKept(store: Store, record: StoredRecord): Promise<boolean> {
  const [oldest] = await store.records(record.scope, { limit: 1 });
  return !oldest || oldest.seq >= record.seq;
}

const aHead = /* @__PURE__ */ mustBe('the { seq, hash } of an earlier check', (value) => {
  const { seq, hash } = Object(value);
  return Number.isInteger(seq) && seq > 0 && typeof hash === 'string';
});
const OPTIONS: Checks<VerifyOptions> = {
  scope: aString,
  head: aHead,
  auditWindowMs: /* @__PURE__ */ anInteger(1),
  now: anything,
};

/**
 * Checks a scope's audit chain, a page at a time, and names the first record that was altered, removed or reordered.
 * @throws If the store cannot be read, and `invalid_option` for options that are not valid.
 * @example
 * ```ts
 * import { type Store, verifyAudit } from 'countersign';
 *
 * declare const store: Store;
 * const chain = await verifyAudit(store, { scope: 'acme' });
 * // Keep the head somewhere else. Passing it to a later check shows a trail that was cut short or rewritten.
 * if (chain.ok) console.log(chain.count, chain.head);
 * ```
 */
export async function verifyAudit(store: Store, options: VerifyOptions = {}): Promise<IntactChain | BrokenChain> {
  checkOptions('verifyAudit', options, OPTIONS);
  const { scope = '', head: saved, auditWindowMs, now = Date.now() } = options;
  const isPastWindow = ({ at }: StoredRecord): boolean => auditWindowMs !== undefined && at <= now - auditWindowMs;
  let last: ChainHead | undefined;
  let count = 0;
  /** By conversation: its first erased record for which no later record has yet said that it was erased. */
  const unexplained = new Map<unknown, number>();
  for await (const page of pagesOf(store, scope)) {
    for (const record of page) {
      const seq = (last?.seq ?? 0) + 1;
      if (!record || !matchesItsHash(record) || record.scope !== scope) return broken('altered', seq, 'was altered');
      if (record.seq !== seq) {
        const mayBeDropped = record.seq > seq && (!store.durable || isPastWindow(record));
        if (!(mayBeDropped && (await isOldestKept(store, record)))) return explainGap(store, scope, seq);
        // Otherwise someone could rewrite the whole chain, and make it start after the saved head.
        if (store.durable && saved && saved.seq >= seq && saved.seq < record.seq - 1)
          return broken('removed', saved.seq, 'is the saved head, and is gone. Save a head more often than the window');
      } else if (record.previous !== (last?.hash ?? null)) {
        return broken(
          'altered',
          last?.seq ?? seq,
          'is not linked to its neighbour in the chain, so one of them was replaced',
        );
      }
      const atSaved = record.seq === saved?.seq ? record.hash : record.seq - 1 === saved?.seq && record.previous;
      if (saved && atSaved !== false && atSaved !== saved.hash)
        return broken('altered', saved.seq, 'is not the saved head, so the chain was rewritten there or earlier');
      if (record.type === 'erased') unexplained.delete(record.conversation);
      if (record.erased !== undefined && !isPastWindow(record) && !unexplained.has(record.conversation))
        unexplained.set(record.conversation, record.seq);
      last = record;
      count++;
    }
  }
  const length = last?.seq ?? 0;
  if (saved && length < saved.seq)
    return broken('truncated', length + 1, `is missing, and the saved head is ${saved.seq}`);
  const [blanked] = unexplained.values();
  if (blanked !== undefined) return broken('altered', blanked, 'has lost its title, but no erasure was recorded');
  return { ok: true, count, dropped: length - count, head: last && { seq: last.seq, hash: last.hash } };
}
