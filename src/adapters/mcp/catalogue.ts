import type { Fields } from './messages.js';

const MAX_PAGES = 100;

/** Knows which tools a server has, so that nobody is asked about one that does not exist. */
export class Catalogue {
  #names = new Set<string>();

  constructor(private readonly onTools?: (tools: readonly Fields[]) => void) {}

  /** Forgets the list, which has changed. */
  clear(): void {
    this.#names.clear();
  }

  /** Whether the server surely lacks a tool. `list` gives a page of its list, and is called only for a new name. */
  async lacks(name: string, list: (cursor: string | undefined) => Promise<Fields | undefined>): Promise<boolean> {
    if (this.#names.has(name)) return false;
    const tools: Fields[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const page = await list(cursor);
      if (!Array.isArray(page?.tools)) return false;
      tools.push(...page.tools);
      cursor = page.nextCursor;
      if (cursor) continue;
      this.onTools?.(tools);
      this.#names = new Set(tools.map((tool) => tool.name));
      return !this.#names.has(name);
    }
    return false;
  }
}
