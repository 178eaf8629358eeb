import { coveringPathPattern } from '../../policy/file/literal.js';
import type { NamedRule } from '../../policy/rule-set.js';
import type { Workspace } from '../../proposals/workspace/workspace.js';
import type { Store } from '../store/store.js';
import { failure } from './ledger.js';

async function rulesFor(file: string, workspace: Workspace | undefined): Promise<NamedRule[]> {
  const spelled = file.replaceAll('\\', '/');
  // Under a root that is reached through a link, effects name the file from the root.
  const real = await workspace?.locate(spelled);
  const names = [spelled, ...(real?.ok ? [real.path] : [])];
  const patterns = names.flatMap((name) =>
    ['', '-wal', '-shm', '-journal'].map((end) => coveringPathPattern(name + end)),
  );
  return [{ read: patterns }, { write: patterns }].map((target) => ({
    id: 'store',
    list: 'secret',
    rule: { verdict: 'ask', ...target },
  }));
}

/**
 * Gives the list entries that make a store's own file a secret one. Whoever writes it could answer their own requests,
 * and a program that is only seen to read it may well write it.
 */
export function guardStoreFile(
  store: Store,
  workspace: Workspace | undefined,
): (() => Promise<readonly NamedRule[]>) | undefined {
  if (store.file === undefined) return undefined;
  let rules: readonly NamedRule[] | undefined;
  return async () => {
    if (rules) return rules;
    const file = await store.file?.().catch(failure);
    rules = file ? await rulesFor(file, workspace) : [];
    return rules;
  };
}
