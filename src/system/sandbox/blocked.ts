import type { Blocked } from '../../proposals/sandbox.js';

const MAX_ENTRIES = 20;
const LIMITS = {
  timeoutMs: (limit: number) => `it ran for more than ${limit / 1000} seconds. Run less at once`,
  maxProcesses: (limit: number) => `it had more than ${limit} processes at once. Run fewer jobs in parallel`,
  maxWriteBytes: (limit: number) => `it wrote more than ${limit} bytes. Write less at once`,
};

/** The sentence that tells the model how to ask for more. */
export function askFor(kind: 'read' | 'write' | 'net', target: string): string {
  return `If the command needs it, run it again with access: ${JSON.stringify({ [kind]: [target] })}.`;
}

/** Collects what the sandbox stopped during one command, with one entry for each target. */
export class BlockedList {
  readonly #entries = new Map<string, Blocked>();

  /** @returns The function that takes the entry back, if it was new. */
  add(kind: Blocked['kind'], target: string, message: string): () => void {
    const key = `${kind} ${target}`;
    if (this.#entries.has(key)) return () => {};
    // A limit explains why the command ended, so there is always room for it.
    if (this.#entries.size < MAX_ENTRIES || kind === 'limit') this.#entries.set(key, { kind, target, message });
    return () => this.#entries.delete(key);
  }

  addConnection(target: string, reason: string): () => void {
    return this.add('net', target, `The sandbox did not connect to ${target}. ${reason} ${askFor('net', target)}`);
  }

  addLimit(name: keyof typeof LIMITS, limit: number): void {
    this.add('limit', name, `The sandbox stopped the command because ${LIMITS[name](limit)}.`);
  }

  addUncovered(path: string): void {
    const cause = `${path} was replaced while it ran, and could no longer be hidden from it`;
    this.add('limit', path, `The sandbox stopped the command because ${cause}. Start it again.`);
  }

  list(): Blocked[] {
    return [...this.#entries.values()];
  }
}
