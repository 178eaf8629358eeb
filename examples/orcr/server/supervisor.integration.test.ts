import { expect, test } from 'vitest';
import { started } from '../support.fixture.js';

test('stops nesting at 8 segments, and at 8 generations of siblings', async () => {
  const { actor } = await started();
  let last = await actor('a/b/c/d/e/f/g/n1');
  await expect(actor('deeper/still', {}, last)).rejects.toMatchObject({ reason: 'path_too_deep' });
  for (let generation = 2; generation <= 8; generation++) last = await actor(`n${generation}`, {}, last);
  expect(last.agent.path).toBe('a/b/c/d/e/f/g/n8');
  await expect(actor('/fresh', {}, last)).rejects.toMatchObject({ reason: 'over_budget' });
});

test('lets a queued child outlive its parent', async () => {
  const { actor, cwd, kill, end } = await started({ maxConcurrent: 1 });
  const parent = await actor('parent');
  await parent.run('sleep 60', { name: 'first', provider: 'bash', cwd });
  const second = await parent.run('true', { name: 'second', provider: 'bash', cwd });
  await kill('parent');
  await kill('first');
  expect([second.status, (await end(second)).exit_reason]).toEqual(['queued', 'completed']);
});
