import { expect, vi } from 'vitest';
import { inAnotherProcess } from '../../src/gate/store/rows.fixture.js';
import { connect } from './gate.js';

/** Has another process wait in `run`, approves from this one, and gives what that process printed before it ended. */
export async function approveForAWaitingProcess(database) {
  const waiting = inAnotherProcess(`
    const { connect, payment } = await import('${new URL('./gate.ts', import.meta.url)}');
    const { gate, close } = connect(${JSON.stringify(database)});
    const result = await gate.conversation({ mode: 'work' }).run(payment(7), ({ input }) => input.invoice, { wait: true });
    console.log(JSON.stringify(result));
    await close();`);
  const { gate, close } = connect(database);
  const pending = async () => {
    const { proposals } = await gate.list({ status: 'pending' });
    expect(proposals).toHaveLength(1);
    return proposals[0];
  };
  const { id, digest } = await vi.waitFor(pending, { timeout: 30_000 });
  expect(await gate.approve(id, { digest, by: 'ada' })).toMatchObject({ ok: true });
  await close();
  return JSON.parse(await waiting);
}
