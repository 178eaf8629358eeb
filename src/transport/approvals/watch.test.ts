import { memoryStore } from 'countersign';
import { expect, onTestFinished, test } from 'vitest';
import { setup, tool } from '../../gate/gate.fixture.js';
import { watchProposals } from './watch.js';

test('where the store has forgotten what a slow reader missed, the watch starts afresh', async () => {
  const { gate, propose } = setup({ store: memoryStore({ history: 4 }) });
  const first = await propose(tool('first'), { callId: 'kept' });
  const updates = watchProposals({ gate, scope: undefined, signal: new AbortController().signal }, undefined);
  onTestFinished(() => updates.return());
  expect((await updates.next()).value).toMatchObject({ reset: true, reviews: [{ id: first.id }] });

  await gate.reject(first.id, { by: 'bo' });
  const later = [];
  for (const name of 'abcdefgh') later.push((await propose(tool(name))).id);
  const { reset, reviews } = (await updates.next()).value;
  const idsOf = (wanted) => reviews.flatMap(({ id, status }) => (status === wanted ? id : [])).sort();
  expect([reset, idsOf('pending'), idsOf('rejected')]).toEqual([true, later.sort(), [first.id]]);
});
