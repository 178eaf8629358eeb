// One of the racing processes. It approves and applies each proposal that it is sent, and answers with the outcome.
import { appendFileSync } from 'node:fs';
import { connect } from './gate.js';

const [database = '', log = ''] = process.argv.slice(2);
const { gate, close } = connect(database);

process.on('message', async ({ id, digest }: { id: string; digest: string }) => {
  await gate.approve(id, { digest, by: `process ${process.pid}` });
  // The log is the record of what ran that owes nothing to the store.
  const result = await gate.apply(id, () => appendFileSync(log, `${id}\n`));
  process.send?.(result.ok ? 'ok' : result.code);
});
process.on('disconnect', close);
process.send?.('ready');
