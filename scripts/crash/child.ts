// A process that commits on the parent's orders: endlessly until it is killed, or once for each race.
import { nodeWorkspace } from '../../src/proposals/workspace/disk.node.js';
import { MADE_FOLDERS, NEW, OLD, type Tree, writesBetween } from './trees.js';

export type Order = { readonly root: string } & ({ readonly from: Tree; readonly to: Tree } | { readonly flip: true });

process.on('disconnect', () => process.exit());
process.on('message', async (order: Order) => {
  const workspace = nodeWorkspace(order.root);
  if ('from' in order) {
    const done = await workspace.commit(writesBetween(order.from, order.to));
    process.send?.(done.ok ? 'ok' : done.code);
    return;
  }
  const [forth, back] = [writesBetween(OLD, NEW), writesBetween(NEW, OLD)];
  for (let round = 0; ; round++) {
    const started = performance.now();
    const results = [await workspace.commit(forth), await workspace.commit(back, { removeFolders: MADE_FOLDERS })];
    for (const result of results) if (!result.ok) throw new Error(result.message);
    // The parent spreads its kills over the time that one round takes.
    if (round === 0) process.send?.(performance.now() - started);
  }
});
process.send?.('ready');
