/** The listeners of a store's `watch`, by scope. */
export class Watchers {
  readonly #byScope = new Map<string, Set<() => void>>();

  /** Whether nobody listens. */
  get idle(): boolean {
    return this.#byScope.size === 0;
  }

  /** Adds a listener, and gives the function that removes it. */
  add(scope: string, listener: () => void): () => void {
    const listeners = this.#byScope.get(scope) ?? new Set();
    const call = (): void => {
      try {
        if (listeners.has(call)) listener();
      } catch {
        // A listener never decides an outcome, nor keeps the news from another.
      }
    };
    this.#byScope.set(scope, listeners.add(call));
    return () => {
      if (listeners.delete(call) && listeners.size === 0) this.#byScope.delete(scope);
    };
  }

  /** Calls a scope's listeners, once the current step is over. */
  wake(scope: string): void {
    const listeners = this.#byScope.get(scope);
    if (listeners) for (const call of listeners) queueMicrotask(call);
  }

  /** Calls every listener, for when there may be news and its scope is not known. */
  wakeAll(): void {
    for (const scope of this.#byScope.keys()) this.wake(scope);
  }
}
