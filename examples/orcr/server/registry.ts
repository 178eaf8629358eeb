import { EventEmitter, once } from 'node:events';
import type { Row, Store } from 'countersign';
import type { Agent } from '../protocol.js';

const KIND = 'orcr-agent';

/** Every agent there has been. Each change is stored together with its record in the audit trail. */
export class Registry {
  readonly #rows = new Map<string, Row>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #writes: Promise<unknown> = Promise.resolve();

  constructor(private readonly store: Store) {}

  /** Processes die with their server, so whatever had not ended is lost for good. Gives those uuids. */
  async load(): Promise<string[]> {
    for (const row of await this.store.list({ kind: KIND, scope: '', limit: Number.MAX_SAFE_INTEGER }))
      this.#rows.set(row.id, row);
    const lost = this.all().flatMap(({ uuid, status }) => (status === 'ended' ? [] : [uuid]));
    for (const uuid of lost) await this.update(uuid, { status: 'ended', exit_reason: 'lost' });
    return lost;
  }

  /** Oldest first. */
  all(): Agent[] {
    return [...this.#rows.keys()].map((uuid) => this.get(uuid));
  }

  get(uuid: string): Agent {
    return this.#rows.get(uuid)?.data as Agent;
  }

  /** Adds or changes an agent. Changes take turns, and one that has ended stays as it is. */
  update(uuid: string, change: Partial<Agent>): Promise<void> {
    const written = this.#writes.then(async () => {
      const before = this.#rows.get(uuid);
      if (before?.status === 'ended') return;
      const data = JSON.parse(JSON.stringify({ ...this.get(uuid), blocked_kind: undefined, ...change }));
      const { path, status, exit_reason, blocked_kind } = data as Agent;
      const at = Date.now();
      const key = { kind: KIND, scope: '', id: uuid, version: (before?.version ?? 0) + 1 };
      const row = {
        ...key,
        status,
        data,
        created: before?.created ?? at,
        owner: '',
        tag: null,
        due: null,
        spare: false,
      };
      const entry = {
        type: 'agent',
        at,
        conversation: uuid,
        title: `${path}: ${exit_reason ?? blocked_kind ?? status}`,
      };
      if (!(await this.store.commit({ scope: '', put: [row], audit: [entry] })))
        throw new Error(`Something else changed ${path} in the store.`);
      this.#rows.set(uuid, row);
      this.#changes.emit('change');
    });
    this.#writes = written.catch(() => {});
    return written;
  }

  /** Gives the agents once all have ended or are blocked, or as they stand when the caller goes or time is up. */
  async settled(uuids: readonly string[], gone: AbortSignal, timeoutMs?: number): Promise<Agent[]> {
    const late = new AbortController();
    const timer = timeoutMs && setTimeout(() => late.abort(), timeoutMs);
    const signal = AbortSignal.any([gone, late.signal]);
    const current = (): Agent[] => uuids.map((uuid) => this.get(uuid));
    while (!signal.aborted && current().some(({ status }) => status === 'queued' || status === 'working'))
      await once(this.#changes, 'change', { signal }).catch(() => {});
    clearTimeout(timer);
    return current();
  }
}
