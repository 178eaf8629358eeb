import { sha256 } from '../../core/digest.js';
import type { Amount } from '../../policy/history/amount.js';
import type { Count, Counter, History } from '../../policy/history/history.js';
import { EMPTY_TALLY, sumWithin, type Tally, withAmount } from '../../policy/history/window.js';
import { DAY } from '../time.js';
import { rowOwnedBy, type StoredConversation } from './conversations.js';
import { type Ledger, newRow, revise, type Stored, type Writes } from './ledger.js';
import { type QueuedTotal, QueuedTotals } from './queued-totals.js';

type StoredTally = Stored<Tally>;
type StoredFact = Stored<{ readonly fact: string }>;

/** The totals, in decimal, and the facts that a history gave, by their ids. `null` is a total that cannot be trusted. */
export type HistoryAnswers = Readonly<Record<string, string | boolean | null>>;

const CACHED_ROWS = 20_000;
const CACHED_IDS = 1000;
const CACHED_KEY_LENGTH = 500;

/** Shows that a call has been counted before it runs. It is good for one run, in the process that made it. */
export interface Reservation {
  /** Tells it from other objects. */
  readonly type: 'reservation';
}

interface Reserved {
  /** What it added to each total, and what stood there before, by the id of the total's row. */
  readonly added: Map<string, { readonly before: Amount | undefined; readonly amount: Amount }>;
  /** The next versions of those rows, with the totals as they were. */
  readonly undo: readonly StoredTally[];
}

function remember<Value>(cache: Map<string, Value>, key: string, value: Value): void {
  if (!cache.delete(key) && cache.size === CACHED_ROWS) cache.delete(cache.keys().next().value as string);
  cache.set(key, value);
}

/** The id of a row that belongs to a family of conversations, or to the scope. It gives no customer's name away. */
export const rowIdOf = (scope: string, owner: string, key: string): string =>
  sha256(JSON.stringify([scope, owner, key]));

/**
 * The totals and facts in a store. A gate judges by the copies that it last saw, so an ordinary call reads nothing. That
 * is safe: a total is written by version, so a claim on an outdated copy fails, and a fact holds until its conversation is
 * erased, which changes the conversation's row.
 */
export class HistoryStore {
  readonly tallies = new Map<string, StoredTally>();
  /** For each fact: how often its conversation had been erased when it was seen. */
  readonly facts = new Map<string, number>();
  readonly reservations = new WeakMap<Reservation, Reserved>();
  /** Absent where a store is too close for waiting to matter, or cannot check tags. Claims then take turns. */
  readonly queued: QueuedTotals | undefined;
  readonly #claims = new Map<string | Reservation, Promise<unknown>>();
  /** The latest id for each key. Calls that follow each other mostly ask for the same ones. */
  readonly #ids = new Map<string, { readonly scope: string; readonly owner: string; readonly id: string }>();

  constructor(readonly ledger: Ledger) {
    this.queued = ledger.checksTags && ledger.store.durable ? new QueuedTotals() : undefined;
  }

  idOf(scope: string, owner: string, key: string): string {
    const known = this.#ids.get(key);
    if (known?.scope === scope && known.owner === owner) return known.id;
    const id = rowIdOf(scope, owner, key);
    if (this.#ids.size === CACHED_IDS) this.#ids.clear();
    if (key.length <= CACHED_KEY_LENGTH) this.#ids.set(key, { scope, owner, id });
    return id;
  }

  /** Undoes a reservation that was not used. If another call has added to one of its totals since, it stays counted. */
  async release(scope: string, reservation: Reservation): Promise<void> {
    const put = this.reservations.get(reservation)?.undo;
    this.reservations.delete(reservation);
    if (put && (await this.ledger.commit(scope, { put }))) for (const row of put) remember(this.tallies, row.id, row);
  }

  /** Runs the claims of a scope, or those that bring one reservation, one at a time. */
  inTurn<T>(key: string | Reservation, claim: () => Promise<T>): Promise<T> {
    const mine = this.#claims.get(key)?.then(claim) ?? claim();
    const release = (): void => void (this.#claims.get(key) === done && this.#claims.delete(key));
    const done = mine.then(release, release);
    this.#claims.set(key, done);
    return mine;
  }
}

/** The history of one family of conversations, for the duration of one step. It notes what it was asked. */
export class FamilyHistory implements History {
  /** The copy of each total that an answer was based on, by its row's id. `undefined` stands for a missing row. */
  readonly #used = new Map<string, StoredTally | undefined>();
  /** Those of the used totals that were still being written. */
  readonly #bases = new Map<string, QueuedTotal>();
  readonly #readTotals = new Set<string>();
  /** The facts that it did not know, each with whether the store has been asked since. */
  readonly #unknownFacts = new Map<string, boolean>();
  #answers: Record<string, string | boolean | null> | undefined;
  #writtenTotals: readonly StoredTally[] = [];
  /** The reservation that the call brings, if it has been counted already. */
  reservation: Reservation | undefined;
  readonly #erasures: number;

  /** @param family - The family's first conversation. */
  constructor(
    private readonly store: HistoryStore,
    private readonly family: StoredConversation,
    readonly marks: History['marks'],
  ) {
    this.#erasures = family.data.erasures ?? 0;
  }

  totalOf(count: Count): Amount | undefined {
    const total = this.#totalOf(count);
    this.#answers ??= {};
    this.#answers[this.#idOf(count)] = total?.toString() ?? null;
    return total;
  }

  knows(fact: string): boolean {
    const id = this.store.idOf(this.family.scope, this.family.id, fact);
    const isKnown = this.store.facts.get(id) === this.#erasures;
    if (!isKnown && !this.#unknownFacts.has(id)) this.#unknownFacts.set(id, false);
    this.#answers ??= {};
    this.#answers[id] = isKnown;
    return isKnown;
  }

  /** Its latest answers, if it has given any. Given earlier answers, it brings only their totals up to date. */
  answers(earlier?: HistoryAnswers): HistoryAnswers | undefined {
    const latest = this.#answers && { ...this.#answers };
    if (latest) for (const id in earlier) if (typeof earlier[id] === 'boolean') latest[id] = earlier[id];
    return latest;
  }

  /** Whether any answer so far might differ if the store were asked. */
  isUnconfirmed(withTotals: boolean): boolean {
    return (withTotals && this.#used.size > this.#readTotals.size) || [...this.#unknownFacts.values()].includes(false);
  }

  /** Reads from the store what was answered from memory alone. Gives whether any of it differs. */
  async confirm(withTotals: boolean): Promise<boolean> {
    const facts = [...this.#unknownFacts].filter(([, asked]) => !asked).map(([id]) => this.#readFact(id));
    const unread = withTotals ? [...this.#used.keys()].filter((id) => !this.#readTotals.has(id)) : [];
    return (await Promise.all([...facts, ...unread.map((id) => this.#readTotal(id))])).includes(true);
  }

  /** Reads every total again, after a claim has failed. Gives whether any of them had changed. */
  async rereadTotals(): Promise<boolean> {
    return (await Promise.all([...this.#used.keys()].map((id) => this.#readTotal(id)))).includes(true);
  }

  /** Takes up the totals that other calls of this process have written meanwhile. Gives whether there were any. */
  catchUp(): boolean {
    let changed = false;
    for (const [id, used] of this.#used) {
      const latest = this.#cached(id);
      if (latest === undefined || latest.version <= (used?.version ?? 0)) continue;
      this.#used.set(id, latest);
      changed = true;
    }
    return changed;
  }

  /** Takes up the queued versions of the totals that a call adds to. Gives whether there were any. */
  buildOnQueued(counts: readonly Count[]): boolean {
    for (const count of counts) {
      const queued = this.#reservedFor(count) ? undefined : this.store.queued?.newest(this.#idOf(count));
      if (queued === undefined || queued.row.version <= (this.#rowOf(queued.row.id)?.version ?? 0)) continue;
      this.#used.set(queued.row.id, queued.row);
      this.#bases.set(queued.row.id, queued);
    }
    return this.#bases.size > 0;
  }

  /** Resolves once the queued totals that it has taken up are written, or have failed. */
  async queuedSettled(): Promise<void> {
    for (const { settled } of this.#bases.values()) await settled;
  }

  /** Has `commit` write a call's amounts and other rows. It gives `undefined` if another writer got in first. */
  write<T>(
    counts: readonly Count[],
    { facts, marks }: { readonly facts: readonly StoredFact[]; readonly marks: readonly Stored<unknown>[] },
    commit: (writes: Writes) => Promise<T | undefined>,
  ): Promise<T | undefined> {
    const { queued } = this.store;
    const totals = this.rowsForCounts(counts);
    this.#writtenTotals = totals;
    // Even an empty list tells the store to keep this write in order with those that build on it.
    const usedTags =
      queued && Array.from(this.#bases.values(), ({ row }) => ({ kind: row.kind, tag: String(row.tag) }));
    const commitAndNote = async (): Promise<T | undefined> => {
      const written = await commit({ put: [...totals, ...facts, ...marks], usedTags });
      if (written !== undefined) this.noteWritten([...totals, ...facts]);
      return written;
    };
    if (queued === undefined) return commitAndNote();
    for (const row of totals) Object.assign(row, { tag: crypto.randomUUID() });
    return queued.write(totals, this.#bases, commitAndNote);
  }

  /** The rows that add a call's amounts. Writing them fails if a total is no longer as it was judged. */
  rowsForCounts(counts: readonly Count[]): StoredTally[] {
    const { ledger } = this.store;
    const now = ledger.clock.now();
    const unreserved = counts.filter((count) => !this.#reservedFor(count));
    return unreserved.map((count) => {
      const id = this.#idOf(count);
      const row = this.#rowOf(id);
      const data = withAmount(row?.data ?? EMPTY_TALLY, count.amount, count.withinMs, now);
      const base = { kind: 'total', id, status: 'kept', data };
      if (count.in === 'conversation') return row ? revise(row, { data }) : rowOwnedBy(ledger, this.family, base);
      // It is rounded up to a whole day, so that most writes leave the store's index of due rows as it is.
      const due =
        count.withinMs === undefined
          ? null
          : Math.max(row?.due ?? 0, Math.ceil((now + count.withinMs) / DAY + 1) * DAY);
      return row
        ? revise(row, { data, due })
        : newRow({ ...base, scope: this.family.scope, owner: '', created: now, due });
    });
  }

  /** The rows that record facts. Each has an id of its own, so writing one never conflicts. */
  rowsForFacts(facts: readonly string[], newId: () => string): StoredFact[] {
    const ids = new Set(facts.map((fact) => rowIdOf(this.family.scope, this.family.id, fact)));
    const fresh = [...ids].filter((id) => this.store.facts.get(id) !== this.#erasures);
    const prefix = fresh.length > 0 ? newId() : '';
    return fresh.map((fact, index) => {
      const row = { kind: 'fact', id: `${prefix} ${index}`, status: 'kept', data: { fact } };
      return Object.assign(rowOwnedBy(this.store.ledger, this.family, row), { tag: fact });
    });
  }

  /** A reservation for amounts that have just been written, on top of the totals that they were judged by. */
  reservationFor(counts: readonly Count[]): Reservation {
    const reservation = { type: 'reservation' } as const;
    const added = counts.map(
      (count) => [this.#idOf(count), { before: this.totalOf(count), amount: count.amount }] as const,
    );
    const undo = this.#writtenTotals.map((row) => revise(row, { data: this.#used.get(row.id)?.data ?? EMPTY_TALLY }));
    this.store.reservations.set(reservation, { added: new Map(added), undo });
    return reservation;
  }

  /** Notes rows that have been written. That uses up the call's reservation. */
  noteWritten(rows: readonly (StoredTally | StoredFact)[]): void {
    if (this.reservation) this.store.reservations.delete(this.reservation);
    for (const row of rows) {
      if ('fact' in row.data) remember(this.store.facts, row.data.fact, this.#erasures);
      else remember(this.store.tallies, row.id, row as StoredTally);
    }
  }

  #totalOf(count: Count): Amount | undefined {
    const reserved = this.#reservedFor(count);
    if (reserved) return reserved.before;
    const row = this.#rowOf(this.#idOf(count));
    if (row && !row.trusted) return undefined;
    return sumWithin(row?.data ?? EMPTY_TALLY, count.withinMs, this.store.ledger.clock.now());
  }

  /** An amendment may have raised the amount, and the call then counts as a new one. */
  #reservedFor(count: Count): { readonly before: Amount | undefined } | undefined {
    const reserved = this.reservation && this.store.reservations.get(this.reservation)?.added.get(this.#idOf(count));
    return reserved && count.amount <= reserved.amount ? reserved : undefined;
  }

  #idOf({ key, in: place }: Counter): string {
    return this.store.idOf(this.family.scope, place === 'scope' ? '' : this.family.id, key);
  }

  /**
   * Upkeep removes a total that is due, and its versions then start again. So a copy that may be that old is not used.
   * One that is not trusted only ever makes a call ask, and a call that was judged without it could never be claimed.
   */
  #cached(id: string): StoredTally | undefined {
    const row = this.store.tallies.get(id);
    const mayBeGone = row?.owner === '' && row.due !== null && !(this.store.ledger.clock.now() < row.due - DAY / 2);
    return mayBeGone && row.trusted ? undefined : row;
  }

  #rowOf(id: string): StoredTally | undefined {
    if (!this.#used.has(id)) this.#used.set(id, this.#cached(id));
    return this.#used.get(id);
  }

  async #readTotal(id: string): Promise<boolean> {
    const row = await this.store.ledger.get<StoredTally>('total', this.family.scope, id);
    const changed = row?.version !== this.#used.get(id)?.version;
    this.#used.set(id, row);
    this.#bases.delete(id);
    this.#readTotals.add(id);
    if (row) remember(this.store.tallies, id, row);
    else this.store.tallies.delete(id);
    return changed;
  }

  async #readFact(id: string): Promise<boolean> {
    const rows = await this.store.ledger.list<StoredFact>({
      kind: 'fact',
      scope: this.family.scope,
      tag: id,
      limit: 10,
    });
    this.#unknownFacts.set(id, true);
    // A row's signature covers its data, and not its tag.
    const found = rows.some(({ trusted, data }) => trusted && data.fact === id);
    if (found) remember(this.store.facts, id, this.#erasures);
    return found;
  }
}
